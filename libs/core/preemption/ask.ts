import { accountOf } from '#core/cluster/accounts';
import type { Node, QueueAccount, Task } from '#core/cluster/entities';
import { type Reservation, nextSlotEndMsOf } from '#core/cluster/reservations';
import {
  type Requirements,
  outlasting,
  requirementsFor,
  requirementsKey,
  requirementsOf,
} from '#core/placement/requirements';
import { onAllowedCards } from '#core/placement/rules/card-limit';
import { nodeFiltersOf, rangeOf } from '#core/placement/rules/locality';
import { lastWindowBefore, maintenanceKeyOf } from '#core/placement/rules/maintenance';
import { ownKeyOf } from '#core/placement/rules/one-per-node';
import { withImplied } from '#core/resources/cards';
import type { Shape } from '#core/resources/shape';
import type { ReadonlyVector } from '#core/resources/vector';
import type { Projection } from './projection';

/** What a preemption is to make room for: one container of a task or a reservation, or a whole gang. */
export interface StarvedAsk {
  /** Asks with the same key fit on the same nodes. */
  key: string;
  task?: Task;
  reservation?: Reservation;
  leaf: QueueAccount;
  requirements: Requirements;
  /** How many containers must fit at once: more than one only for a gang. */
  copies: number;
  isInRange: (node: Node) => boolean;
  pastUserLimit?: boolean;
  /** What holds have collected on a node, which this ask must leave to them. */
  keptOn?: (node: Node) => ReadonlyVector | undefined;
}

/**
 * Where cards differ in size, nobody is preempted for a card that the ask's queue may not have beside its earlier
 * claims. If it may have none, room under its maximum is made for the most that the ask could take.
 */
function withinMaxima(projection: Projection, ask: StarvedAsk): StarvedAsk {
  const { requirements, leaf, copies } = ask;
  const { shape } = requirements;
  if (!shape.most) return ask;
  const allowed = onAllowedCards(
    requirements,
    copies,
    (more) => !projection.maxPassedBy(leaf, more) && !projection.passesUserMax(ask, more),
  );
  if (!allowed) return { ...ask, requirements: { ...requirements, shape: { ...shape, vector: shape.most } } };
  const cards = JSON.stringify(allowed.shape.devices.map(({ byCard }) => byCard?.cards));
  return { ...ask, key: ask.key + cards, requirements: allowed };
}

/** For victims to be gone once their grace is over. */
const takingMs = 5000;

/** The latest time at which an ask starts, if its victims are warned now. */
function latestStartMs({ state: { config } }: Projection, nowMs: number): number {
  return nowMs + Math.max(config.preemption.grace, config.preemption.balanceGrace) * 1000 + takingMs;
}

/** Nobody is preempted for an ask that, from `startMs`, would not end before maintenance. */
export function askOfTask(
  projection: Projection,
  task: Task,
  nowMs: number,
  startMs = latestStartMs(projection, nowMs),
): StarvedAsk {
  const { state } = projection;
  const { range } = rangeOf(state.config, task, nowMs);
  const filters = nodeFiltersOf(task, range, state.nodes.values());
  const { leaf } = task.account!;
  return withinMaxima(projection, {
    key:
      requirementsKey(task) +
      maintenanceKeyOf(state, task, startMs) +
      range +
      (projection.hasGivenNodesTo(task) ? ownKeyOf(task) : ''),
    task,
    leaf,
    requirements: requirementsOf(state, task, startMs),
    copies: task.record.gang ? task.pending : 1,
    isInRange: (node) => node.partition === leaf.partition && filters.some((isInRange) => isInRange(node)),
  });
}

export function askOfReservation(
  projection: Projection,
  reservation: Reservation,
  shape: Shape,
  nowMs: number,
): StarvedAsk {
  const { state } = projection;
  const outlastsMs = lastWindowBefore(state, nextSlotEndMsOf(state, reservation, nowMs));
  const leaf = accountOf(state.partitions.get('')!, state.queues.get(reservation.queuePath)!);
  const isInRange = (node: Node): boolean => node.partition === leaf.partition;
  return withinMaxima(projection, {
    key: outlastsMs === undefined ? shape.key : `${shape.key}<${outlastsMs}>`,
    reservation,
    leaf,
    requirements: outlasting(
      requirementsFor(state, withImplied(shape, state.cardSizes, state.kinds)),
      outlastsMs,
    ),
    copies: 1,
    isInRange,
  });
}

/** The same ask, for the nodes on which nothing is stuck. */
export function avoidingStuck(ask: StarvedAsk): StarvedAsk {
  return {
    ...ask,
    key: `${ask.key} unstuck`,
    isInRange: (node) => node.stuck.length === 0 && ask.isInRange(node),
  };
}

/** How many of a task's pending containers have no accepted preemption yet. */
export function unclaimedOf({ pending, holds }: Task): number {
  return pending - holds.filter(({ claim }) => claim).length;
}
