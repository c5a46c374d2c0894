import type { PreemptionProposed, PreemptionReason } from '#contracts';
import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, QueueAccount, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { containerId } from '#core/cluster/lookup';
import { roomWantedBy, roomsOf } from '#core/cluster/reservations';
import { precedes } from '#core/collections/rank';
import { isAsking } from '#core/placement/diagnosis';
import { AskOrder } from '#core/placement/order';
import { taskRank } from '#core/placement/rules/app-order';
import { isOverdrawn } from '#core/placement/rules/budget';
import { quotaAgainst } from '#core/placement/rules/quota';
import { anyLimitHoldAgainst } from '#core/placement/rules/user-max-hold';
import { unitsAt } from '#core/resources/vector';
import { type StarvedAsk, askOfReservation, askOfTask, avoidingStuck, unclaimedOf } from './ask';
import { PreemptionBudget } from './budget';
import { FreeRoomCheck } from './free-room-check';
import { leavingHeldRoom } from './held-room';
import { NodeBoundsCache } from './node-bounds';
import { deadlineOf, policyFor, reasonsForTasks } from './policies/enabled';
import { PreemptionContext, type PreemptionPolicy } from './policies/policy';
import { Projection } from './projection';
import type { StarvationTimer } from './starvation-timer';
import { VictimFinder, type VictimPlan } from './victim-finder';
import { VictimIndexes } from './victim-indexes';
import { applyPlan, justificationOf } from './victims';

/** A round's progress through one leaf's pending tasks, which are in the leaf's order. */
interface LeafCursor {
  leaf: QueueAccount;
  tasks: Task[];
  /** The offset of the current task in `tasks`. `left` is how many of its containers have no claim yet. */
  place: number;
  left: number;
}

/**
 * A cheap test of whether any policy could apply to a leaf, so that a round costs little when nobody is owed
 * anything.
 */
function mayBeStarved({ config: { preemption } }: Cluster, leaf: QueueAccount): boolean {
  const { used, countedHolds, pending, queue } = leaf;
  if (!pending.some((units) => units > 0)) return false;
  if (preemption.withinQueue !== 'off' || preemption.balanceGrace > 0) return true;
  if (preemption.entitlement === 'guarantee')
    return entitlementOf(leaf).guaranteed.some(
      (units, kind) =>
        unitsAt(pending, kind) > 0 && unitsAt(used, kind) - unitsAt(countedHolds, kind) < units,
    );
  const { minShareTimeout, fairShareTimeout } = queue.settings;
  return preemption.queuePriorityWait > 0 || (minShareTimeout ?? fairShareTimeout) !== undefined;
}

function starvedLeavesIn(state: Cluster, nowMs: number): LeafCursor[] {
  if (!state.config.preemption.enabled) return [];
  return [...state.partitions.values()].flatMap((partition) => {
    const leaves = [...partition.accounts.values()].filter(
      (account) => account.queue.settings.leaf && mayBeStarved(state, account),
    );
    return leaves.map((leaf) => {
      const tasks = [...leaf.queue.runnable]
        .flatMap((app) => app.tasks.filter((task) => task.account!.leaf === leaf && isAsking(task)))
        .filter((task) => !quotaAgainst(state, task) && !isOverdrawn(task))
        .map((task) => ({ task, rank: taskRank(state, task, leaf, nowMs) }))
        .sort((a, b) => (precedes(a.rank, b.rank) ? -1 : 1))
        .map(({ task }) => task);
      return { leaf, tasks, place: -1, left: 0 };
    });
  });
}

/** One pass of planning: finds the starved asks, and proposes victims for each. It does not change the state. */
export class PreemptionRound {
  private readonly context: PreemptionContext;
  private readonly budget: PreemptionBudget;
  private readonly finders = new Map<string, VictimFinder>();
  private readonly boundsCache: NodeBoundsCache;
  private readonly freeRoom: FreeRoomCheck;
  private readonly claimsOn = new Map<Node, number>();
  private planned = 0;

  /**
   * `failedSearches` has the keys of searches that found nothing. They are not repeated, since no later plan gives
   * them more to take. `indexes` may be those of earlier rounds.
   */
  constructor(
    private readonly state: Cluster,
    private readonly nowMs: number,
    private readonly starvation: StarvationTimer,
    private readonly failedSearches = new Set<string>(),
    private readonly indexes = new VictimIndexes(),
  ) {
    indexes.startRound();
    this.context = new PreemptionContext(Projection.ofClaims(state), nowMs);
    this.budget = new PreemptionBudget(this.context);
    this.boundsCache = new NodeBoundsCache(this.context, indexes);
    this.freeRoom = new FreeRoomCheck(this.context.projection);
  }

  /** Reservations first, then one ask at a time, in the order as it would be after the plans so far. */
  *proposals(): Generator<PreemptionProposed> {
    for (const step of this.steps()) if (step) yield step;
  }

  /**
   * The proposals, with undefined after each failed search and each slice of indexing, so that a caller that is out
   * of time can stop there.
   */
  *steps(): Generator<PreemptionProposed | undefined> {
    const cursors = starvedLeavesIn(this.state, this.nowMs);
    this.starvation.update(
      this.context,
      cursors.flatMap(({ tasks }) => tasks),
    );
    yield* this.forReservations();
    for (const partition of new Set(
      cursors.map(({ leaf }) => leaf.partition).sort((a, b) => (a.name < b.name ? -1 : 1)),
    ))
      yield* this.forLeaves(
        partition,
        cursors.filter(({ leaf }) => leaf.partition === partition),
      );
  }

  private *forLeaves(partition: Partition, cursors: LeafCursor[]): Generator<PreemptionProposed | undefined> {
    const { projection } = this.context;
    // Who may pass a hold is decided on the real state, as the scheduler will.
    const order = new AskOrder(this.state, partition, this.nowMs);
    const putFirstLast = (): void => {
      const projected = new AskOrder(this.state, partition, this.nowMs, (account) =>
        projection.usedBy(account),
      );
      cursors.sort((a, b) => (projected.leafComesBefore(a.leaf, b.leaf) ? 1 : -1));
    };
    putFirstLast();
    for (let cursor = cursors.at(-1); cursor; cursor = cursors.at(-1)) {
      const failedBefore = this.failedSearches.size;
      const proposal = yield* this.nextFor(cursor, order);
      if (proposal || this.failedSearches.size > failedBefore) yield proposal;
      if (cursor.place >= cursor.tasks.length) cursors.pop();
      if (proposal) putFirstLast();
    }
  }

  private *forReservations(): Generator<PreemptionProposed | undefined> {
    const { state } = this;
    for (const reservation of state.reservations.values()) {
      for (const { shape, count } of roomWantedBy(state, reservation, this.nowMs).counts.values()) {
        for (let missing = count - roomsOf(reservation, shape).length; missing > 0; missing--) {
          const ask = askOfReservation(this.context.projection, reservation, shape, this.context.nowMs);
          const proposal = yield* this.propose(ask, 'reservation');
          if (!proposal || proposal === 'placeable') break;
          yield proposal;
        }
      }
    }
  }

  private *nextFor(
    cursor: LeafCursor,
    order: AskOrder,
  ): Generator<undefined, PreemptionProposed | undefined> {
    if (cursor.left <= 0) {
      const next = cursor.tasks[++cursor.place];
      cursor.left = next ? unclaimedOf(next) : 0;
      const { running = 0, record, holds = [] } = next ?? {};
      if (record?.maxRunning) cursor.left = Math.min(cursor.left, record.maxRunning - running - holds.length);
      return undefined;
    }
    const task = cursor.tasks[cursor.place]!;
    const ask = askOfTask(this.context.projection, task, this.nowMs);
    const isPassedOver =
      cursor.left < ask.copies || anyLimitHoldAgainst(order, task) || this.freeRoom.has(ask);
    for (const reason of isPassedOver ? [] : reasonsForTasks) {
      const proposal = this.starvation.hasTimedOut(reason, task, cursor.leaf, this.nowMs)
        ? yield* this.propose(ask, reason, order)
        : undefined;
      if (proposal === 'placeable') break;
      if (!proposal) continue;
      cursor.left -= ask.copies;
      return proposal;
    }
    cursor.left = 0;
    return undefined;
  }

  /** Returns `placeable` if the ask fits already, so that the scheduler will place it without preemption. */
  private *propose(
    asked: StarvedAsk,
    reason: PreemptionReason,
    order?: AskOrder,
  ): Generator<undefined, PreemptionProposed | 'placeable' | undefined> {
    const { context } = this;
    const { projection } = context;
    const deadlineMs = deadlineOf(context, asked, reason);
    const policy = policyFor(context, asked, reason, deadlineMs);
    if (!policy) return undefined;
    yield* this.indexes.catchUp(asked.leaf.partition);
    const ask = order ? leavingHeldRoom(order, asked, reason, deadlineMs) : asked;
    const budgeted = this.budget.restrict(policy);
    const plan =
      this.bestPlan(ask, budgeted ?? policy, deadlineMs) ??
      (budgeted && this.planned === 0 ? this.bestPlan(ask, policy, deadlineMs) : undefined);
    if (!plan) return undefined;
    const { spots, victims } = plan;
    const { shape, counted } = ask.requirements;
    if (victims.length === 0 && ask.copies === 1 && spots[0]!.node.room.fits(shape, counted))
      return 'placeable';
    if (victims.length === 0 && policy.mayClaimOn?.(spots.map(({ node }) => node)) === false)
      return undefined;
    if (ask.task && !this.countClaim(spots)) return undefined;

    const justification = justificationOf(projection, policy, victims);
    applyPlan(projection, ask, spots, victims);
    this.freeRoom.forget();
    this.planned++;
    const { task, reservation } = ask;
    return {
      type: 'preemption.proposed',
      ...(task
        ? { cause: task.app.seq, app: task.app.id, task: task.record.name }
        : { cause: reservation!.seq, reservation: reservation!.id, resources: shape.amounts }),
      nodes: spots.map(({ node }) => node.id),
      victims: victims.flat().map(containerId),
      ...justification,
    };
  }

  /** False if one of the nodes has `limits.nodeClaims` already. Whatever ends on a node is weighed against each of them. */
  private countClaim(spots: VictimPlan['spots']): boolean {
    const nodes = [...new Set(spots.map(({ node }) => node))];
    const counts = nodes.map(
      (node) => this.claimsOn.get(node) ?? new Set(node.holds.flatMap(({ claim }) => claim ?? [])).size,
    );
    if (counts.some((count) => count >= limits.nodeClaims)) return false;
    nodes.forEach((node, place) => this.claimsOn.set(node, counts[place]! + 1));
    return true;
  }

  /** What keeps one container from stopping often holds the node's others too, so such a node loses a tie. */
  private bestPlan(ask: StarvedAsk, policy: PreemptionPolicy, deadlineMs: number): VictimPlan | undefined {
    const plan = this.search(ask, policy, deadlineMs);
    if (!plan?.victims.flat().some(({ node }) => node!.stuck.length > 0)) return plan;
    const other = this.search(avoidingStuck(ask), policy, deadlineMs);
    return other && other.victims.flat().length <= plan.victims.flat().length ? other : plan;
  }

  private search(ask: StarvedAsk, policy: PreemptionPolicy, deadlineMs: number): VictimPlan | undefined {
    const { leaf } = ask;
    // A task may use the room that it holds itself, so it shares no search with those that may not.
    const holder = ask.task?.holds.find(({ claim }) => !claim)?.seq;
    const key = [leaf.partition.name, leaf.queue.path, policy.reason, policy.key, ask.key, holder].join(' ');
    const attempt = `${key} ${ask.copies} ${ask.task?.app.user}`;
    if (this.failedSearches.has(attempt)) return undefined;
    if (!this.finders.has(key))
      this.finders.set(key, new VictimFinder(this.context.projection, this.boundsCache, deadlineMs));
    const plan = this.finders.get(key)!.find(ask, policy);
    if (!plan) this.failedSearches.add(attempt);
    return plan;
  }
}
