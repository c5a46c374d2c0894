import type { WhyCode } from '#contracts';
import type { PreemptionClaim } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { LimitHold, Partition, Queue, QueueAccount, Task } from '#core/cluster/entities';
import type { Reservation } from '#core/cluster/reservations';
import { runsOf } from '#core/cluster/runs';
import { mayUsePartition } from '#core/queues/tree';
import type { ReadonlyVector } from '#core/resources/vector';
import { copiesOf } from './gangs';
import { holdsOver } from './holds/reserved-grant';
import { type MaintenanceObstacle, maintenanceInTheWay } from './maintenance-in-the-way';
import { AskOrder } from './order';
import {
  hasRoom,
  isLargeEnough,
  matches,
  requirementsKey,
  requirementsOf,
  withheldLargeEnough,
} from './requirements';
import { takenAt } from './rules/card-limit';
import { type LocalityRange, nodeFiltersOf, rangeOf } from './rules/locality';
import { maintenanceKeyOf } from './rules/maintenance';
import { type OverMasterLimit, masterLimitOnAdmission, masterLimitOnPlacement } from './rules/master-limit';
import { closesNodes, isClosedTo } from './rules/one-per-node';
import { queueAtParallelLimit } from './rules/parallel-limit';
import { type OverMax, overMax } from './rules/queue-max';
import { type OverQuota, quotaAgainst, quotaAtGate } from './rules/quota';
import { gangLimitOf, overUserLimit, userLimitsIn } from './rules/user-limit';
import { overUserMaxToStart } from './rules/user-max';
import { anyLimitHoldAgainst } from './rules/user-max-hold';
import { countOn, spotsOn, withoutHeldRoom } from './spots';

export type BlockingLimit =
  | ({ code: 'queue-max'; onFreeCards?: ReadonlyVector } & OverMax)
  | { code: 'user-limit'; leaf: QueueAccount; limit: ReadonlyVector }
  | (OverQuota & { onFreeCards?: ReadonlyVector })
  | { code: 'limit-held'; hold: LimitHold }
  | { code: 'master-limit'; over: OverMasterLimit | undefined };

export type Obstacle =
  | BlockingLimit
  | {
      code:
        'master-not-running' | 'max-running' | 'retry-delay' | 'no-matching-node' | 'no-node-large-enough';
    }
  | { code: 'one-per-node' }
  | MaintenanceObstacle
  /** `queue` is the one at its `maxParallelApps`. If it is undefined, the user's limit applies. */
  | { code: 'app-limit'; queue: Queue | undefined }
  | { code: 'reservation-not-started'; reservation: Reservation }
  | { code: 'preempting'; claims: PreemptionClaim[] }
  /** `fitting` members have room now. If `ever` is false, only that many would fit even on empty nodes. */
  | { code: 'gang'; fitting: number; ever: boolean }
  | { code: 'locality'; range: LocalityRange; untilMs: number }
  | { code: 'task-order'; earlier: Task }
  /** `kept`: a node has room, but an ask that comes earlier waits for it. */
  | { code: 'no-room'; kept: boolean };

/** The code under which users see an obstacle. A hold under a limit shows as that limit. */
export function codeOf(obstacle: Obstacle): WhyCode {
  if (obstacle.code !== 'limit-held') return obstacle.code;
  return (
    { max: 'queue-max', guarantee: 'no-room', 'user-limit': 'user-limit', 'user-max': 'user-max' } as const
  )[obstacle.hold.limit];
}

/** What in an admitted app itself keeps one of its tasks from asking for containers. */
function ownObstacle({
  app,
  record,
  running,
  ordinal,
}: Task): 'master-not-running' | 'max-running' | 'retry-delay' | undefined {
  if (app.pause) return 'retry-delay';
  if (app.master?.running === 0 && ordinal > 0) return 'master-not-running';
  return record.maxRunning !== undefined && running >= record.maxRunning ? 'max-running' : undefined;
}

/** A new configuration may close a partition to a queue whose apps still ask for it. */
function isAllowed({ app, record }: Task): boolean {
  return mayUsePartition(app.queue!.settings, record.partition ?? '');
}

export function isAsking(task: Task): boolean {
  return (
    task.pending > 0 &&
    task.app.gate === undefined &&
    task.app.reservation?.state !== 'booked' &&
    ownObstacle(task) === undefined &&
    isAllowed(task)
  );
}

/** The limit that the task's user is past, or would be before the last member of a gang. */
function passedUserLimit(state: Cluster, task: Task, leaf: QueueAccount): ReadonlyVector | undefined {
  const limit = userLimitsIn(state, leaf, leaf !== task.account!.leaf)?.(task.app.queueUser!);
  if (!limit) return undefined;
  return overUserLimit(state, leaf, task.app.queueUser!, limit) ? limit : gangLimitOf(state, task, leaf);
}

/**
 * The limit, if any, that forbids a task's next container. `leaf` is its queue's account in the partition being
 * tried. Of several it gives a queue's maximum before a user's limit, unless the `nearest` is wanted.
 */
export function blockingLimitOf(
  order: AskOrder,
  task: Task,
  leaf: QueueAccount,
  which: 'any' | 'nearest' = 'any',
): BlockingLimit | undefined {
  const { state } = order;
  const borrowing = leaf !== task.account!.leaf;
  const quota = quotaAgainst(state, task);
  if (quota) return quota;
  const over = masterLimitOnPlacement(state, task);
  if (over) return { code: 'master-limit', over };
  const atMax = borrowing ? undefined : overMax(state, leaf, task.shape.vector, copiesOf(task));
  const limit = atMax && which === 'any' ? undefined : passedUserLimit(state, task, leaf);
  if (limit) return { code: 'user-limit', leaf, limit };
  if (atMax) return { code: 'queue-max', ...atMax };
  const hold = anyLimitHoldAgainst(order, task, borrowing);
  return hold && { code: 'limit-held', hold };
}

/** What a partition's nodes can offer a task, from worst to best. */
const availabilities = [
  'no-matching-node',
  'no-node-large-enough',
  'no-room',
  'room-out-of-range',
  'room',
] as const;
type Availability = (typeof availabilities)[number];

function availabilityOf(state: Cluster, task: Task, range: LocalityRange, nowMs: number): Availability {
  const requirements = requirementsOf(state, task, nowMs);
  const { nodes } = task.account!.leaf.partition;
  const now = nodeFiltersOf(task, range, state.nodes.values());
  const ever = nodeFiltersOf(task, rangeOf(state.config, task, Number.MAX_VALUE).range, state.nodes.values());
  let best = 0;
  for (const node of nodes) {
    if (!matches(requirements, node) || !ever.some((isInRange) => isInRange(node))) continue;
    if (hasRoom(requirements, node)) best = Math.max(best, now.some((isInRange) => isInRange(node)) ? 4 : 3);
    else if (best < 2) best = node.room.emptied().fits(requirements.shape, requirements.counted) ? 2 : 1;
    if (best === 4) break;
  }
  return availabilities[best]!;
}

/**
 * Works out why tasks wait, once nothing more can be placed. It caches, so make a new one after any change of
 * state.
 */
export class Diagnosis {
  private readonly availabilities = new Map<string, Availability>();
  private readonly windows = new Map<string, MaintenanceObstacle | undefined>();
  private readonly orders = new Map<Partition, AskOrder>();

  constructor(
    private readonly state: Cluster,
    private readonly nowMs: number,
  ) {}

  obstacleOf(task: Task): Obstacle {
    const { state } = this;
    const { app } = task;
    if (app.reservation?.state === 'booked')
      return { code: 'reservation-not-started', reservation: app.reservation };
    const atGate = app.gate && (app.gate === 'app-limit' || app.master === task) && quotaAtGate(state, app);
    if (atGate) return atGate;
    if (app.gate === 'app-limit') return { code: 'app-limit', queue: queueAtParallelLimit(app.queue!) };
    const code = ownObstacle(task);
    if (code) return { code };
    if (app.gate) return { code: 'master-limit', over: masterLimitOnAdmission(state, app) };
    if (!isAllowed(task)) return { code: 'no-matching-node' };
    const claims = [...new Set(task.holds.flatMap(({ claim }) => claim ?? []))];
    if (claims.length > 0) return { code: 'preempting', claims };

    const { range, untilMs } = rangeOf(state.config, task, this.nowMs);
    const key = `${task.record.partition ?? ''} ${range} ${requirementsKey(task)}${maintenanceKeyOf(state, task, this.nowMs)}`;
    const maintenance = this.maintenanceOf(task, key);
    if (maintenance?.isOnlyPlace) return maintenance;
    if (!this.availabilities.has(key))
      this.availabilities.set(key, toldAvailabilityOf(state, task, range, this.nowMs));
    const availability = this.availabilities.get(key)!;
    if (availability === 'no-matching-node' || availability === 'no-node-large-enough')
      return { code: runsOnSuitableNode(state, task) ? 'one-per-node' : availability };
    const limit = this.bindingLimit(task, availability);
    if (limit) return limit;
    if (maintenance) return maintenance;
    if (task.record.gang && availability !== 'room-out-of-range') return this.gangObstacle(task, range);
    if (availability === 'room-out-of-range') return { code: 'locality', range, untilMs };
    const earlier = availability === 'room' ? this.earlierTask(task) : undefined;
    return earlier ? { code: 'task-order', earlier } : { code: 'no-room', kept: availability === 'room' };
  }

  private maintenanceOf(task: Task, likeTasks: string): MaintenanceObstacle | undefined {
    const { state, windows, nowMs } = this;
    if (state.maintenance.nodes.size === 0) return undefined;
    const key = `${copiesOf(task)} ${likeTasks}`;
    if (!windows.has(key)) windows.set(key, maintenanceInTheWay(state, task, nowMs));
    return windows.get(key);
  }

  private gangObstacle(task: Task, range: LocalityRange): Obstacle {
    const { state } = this;
    const filters = nodeFiltersOf(task, range, state.nodes.values());
    const nodes = [...task.account!.leaf.partition.nodes].filter((node) =>
      filters.some((isInRange) => isInRange(node)),
    );
    const requirements = requirementsOf(state, task, this.nowMs);
    const ever = countOn(requirements, nodes, task.pending, ({ room }) => room.emptied());
    if (ever < task.pending) return { code: 'gang', fitting: ever, ever: false };
    const rooms = task.app.reservation?.rooms ?? [];
    const own = [...runsOf(task.holds), ...runsOf(rooms), ...holdsOver(rooms, task)];
    return {
      code: 'gang',
      fitting: withoutHeldRoom(own, () => countOn(requirements, nodes, task.pending)),
      ever: true,
    };
  }

  /** A task that holds a node and lacks room is waiting for that room, even if its hold takes it to a limit. */
  private bindingLimit(task: Task, availability: Availability): BlockingLimit | undefined {
    if (availability === 'no-room' && task.holds.length > 0) return quotaAgainst(this.state, task);
    return blockingLimitOf(this.orderOf(task), task, task.account!.leaf) ?? this.maxOnFreeCards(task);
  }

  /** The maximum that a task would pass on the cards that have room, though not on others. */
  private maxOnFreeCards(task: Task): BlockingLimit | undefined {
    if (!task.shape.most) return undefined;
    const [{ state }, { leaf }, copies] = [this, task.account!, copiesOf(task)];
    const spots = spotsOn(requirementsOf(state, task), leaf.partition.nodes, copies);
    const onFreeCards = takenAt(task.shape, spots);
    if (spots.length < copies) return undefined;
    const overCap = overUserMaxToStart(state, task, onFreeCards);
    if (overCap) return { code: 'user-max', onFreeCards, ...overCap };
    const over = overMax(state, leaf, onFreeCards);
    return over && { code: 'queue-max', onFreeCards, ...over };
  }

  orderOf({ account }: Task): AskOrder {
    const { partition } = account!.leaf;
    if (!this.orders.has(partition))
      this.orders.set(partition, new AskOrder(this.state, partition, this.nowMs));
    return this.orders.get(partition)!;
  }

  private earlierTask({ app, ordinal, account }: Task): Task | undefined {
    if (this.state.config.taskOrder === 'any') return undefined;
    return app.tasks.slice(0, ordinal).find((earlier) => earlier.account === account && isAsking(earlier));
  }
}

/** Whether a node could run the task's next container, but for `onePerNode`. */
function runsOnSuitableNode(state: Cluster, task: Task): boolean {
  if (!closesNodes(task)) return false;
  const requirements = { ...requirementsOf(state, task), apart: undefined };
  return [...task.account!.leaf.partition.nodes].some(
    (node) => isClosedTo(task, node) && isLargeEnough(requirements, node),
  );
}

/** Size is not what keeps a task waiting while a node that is large enough takes no work. */
function toldAvailabilityOf(
  ...[state, task, range, nowMs]: Parameters<typeof availabilityOf>
): ReturnType<typeof availabilityOf> {
  const availability = availabilityOf(state, task, range, nowMs);
  if (availability !== 'no-node-large-enough') return availability;
  const withheld = withheldLargeEnough(requirementsOf(state, task), task.account!.leaf.partition.nodes);
  return withheld.length > 0 ? 'no-matching-node' : availability;
}
