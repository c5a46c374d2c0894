import type { HoldEnding } from '#contracts';
import { allVictimsTaken } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Hold, Node, Partition } from '#core/cluster/entities';
import { nodesOf, runsOf } from '#core/cluster/runs';
import { DeadlineQueue } from '#core/collections/deadline-queue';
import { type ReadonlyVector, leftOf } from '#core/resources/vector';
import { blockingLimitOf, isAsking } from '../diagnosis';
import { grantsOn, holdSetOf } from '../gangs';
import type { AskOrder } from '../order';
import { type Requirements, closesTooSoon, requirementsOf, roomOnceEmpty, trusts } from '../requirements';
import { allowanceOf, allowedSpots, takenAt } from '../rules/card-limit';
import { lapseMsOf } from '../rules/holding';
import { masterLimitOnPlacement } from '../rules/master-limit';
import { isClosedTo } from '../rules/one-per-node';
import { overMax, overfills } from '../rules/queue-max';
import { quotaAgainst } from '../rules/quota';
import { compareToLimit } from '../rules/reach';
import { grownUserLimitsIn, userLimitsIn } from '../rules/user-limit';
import { isHeldPastUserMax, overUserMaxToStart } from '../rules/user-max';
import { anyLimitHoldAgainst } from '../rules/user-max-hold';
import { type Spot, fitAt, spotsOn, withoutHeldRoom } from '../spots';
import type { SchedulingStep } from '../step';
import { withoutCountedHolds } from './counted-hold';

/**
 * The holds on the same node that this one need not leave room for: newer ones, and claims that still have victims. A
 * claim whose victims are gone comes before every ordinary hold.
 */
function holdsItMayPass({ node, seq, claim }: Hold): Hold[] {
  if (claim && claim.victims.size > 0) return [];
  return node.holds.filter((other) =>
    other.claim ? other.claim.victims.size > 0 || (claim && other.seq > seq) : claim || other.seq > seq,
  );
}

/** The same for a set of holds. On each node, its oldest may pass whatever its others may. */
function holdsTheyMayPass(holds: Hold[]): Hold[] {
  const oldest = new Map<Node, Hold>();
  for (const { node, first } of runsOf(holds)) if (!oldest.has(node)) oldest.set(node, first);
  const { task } = holds[0]!;
  const passed = [...oldest.values()].flatMap(holdsItMayPass);
  return task.record.gang ? passed.filter((other) => other.task !== task) : passed;
}

function countsOf(nodes: Node[]): Map<Node, number> {
  const counts = new Map<Node, number>();
  for (const node of nodes) counts.set(node, (counts.get(node) ?? 0) + 1);
  return counts;
}

/** Turns each hold into a grant once its node has the room, or ends it. */
export class HoldTracker {
  /** Holds whose node has gained room since they were last looked at, oldest first. */
  private readonly toCheck = new DeadlineQueue<Hold>();
  /** Nodes that have gained room, and whose holds are not in `toCheck` yet. */
  private readonly gained = new Set<Node>();
  /** Holds that have room on their node, but are over a limit until victims or their user's work elsewhere have ended. */
  private readonly capped = new Set<Hold>();

  constructor(
    private readonly state: Cluster,
    private readonly isEligible: (node: Node) => boolean,
    private readonly orderIn: (partition: Partition) => AskOrder,
  ) {
    for (const { node } of state.holds.values()) this.roomGained(node);
  }

  roomGained(node: Node): void {
    if (node.holds.length > 0) this.gained.add(node);
  }

  limitsChanged(): void {
    if (this.capped.size === 0) return;
    for (const hold of this.capped) this.toCheck.set(hold, 0, [hold.seq, 0]);
    this.capped.clear();
  }

  /** The step for the oldest hold whose room is now free: a grant, or its end if a limit now forbids it. */
  nextFulfilled(): SchedulingStep | undefined {
    if (this.gained.size > 0) this.queueGained();
    for (let hold = this.toCheck.first; hold; hold = this.toCheck.first) {
      const holds = this.state.holds.has(hold.seq) && this.isEligible(hold.node) ? holdSetOf(hold) : [];
      const spots = holds.length > 0 ? this.spotsFor(holds) : undefined;
      const taken = spots && takenAt(hold.task.shape, spots);
      const overfull = taken && overfills(this.state, hold.node.partition, taken, 1);
      if (spots && (this.isBarred(hold) || (overfull && !hold.claim)))
        return { kind: 'end-holds', endings: holds.map((one) => ({ hold: one, reason: 'barred' })) };
      if (spots && !overfull && !(hold.claim ? this.isCapped(hold, taken!) : this.awaitsUserLimit(hold)))
        return this.grantOrYield(holds, spots);
      if (spots) this.capped.add(hold);
      this.toCheck.remove(hold);
      for (const { first } of runsOf(holds)) this.toCheck.remove(first);
    }
    return undefined;
  }

  /** When the first hold lapses, if its node gains no room until then. */
  get nextStallMs(): number {
    return [...this.stalls().values()].reduce((first, atMs) => Math.min(first, atMs), Infinity);
  }

  /** The holds whose ask may no longer run, or that have gained no room for too long. */
  nextLapsed(nowMs: number): SchedulingStep | undefined {
    const endings: { hold: Hold; reason: HoldEnding }[] = [];
    for (const [first, stallsAtMs] of this.stalls()) {
      const reason = stallsAtMs <= nowMs ? 'stalled' : this.isBarred(first) ? 'barred' : undefined;
      if (!reason) continue;
      for (const hold of holdSetOf(first)) endings.push({ hold, reason });
      // Ending a counted hold may bring the others back under their limit, so look again before ending more.
      if (reason === 'barred' && first.counted) break;
    }
    return endings.length > 0 ? { kind: 'end-holds', endings } : undefined;
  }

  /** A gang's holds are checked together, so one of each run stands for the others. */
  private queueGained(): void {
    const queue = (hold: Hold): void => {
      if (!this.toCheck.has(hold)) this.toCheck.set(hold, 0, [hold.seq, 0]);
    };
    for (const { holds } of this.gained) {
      let previous: Hold | undefined;
      for (const hold of holds) {
        if (!hold.task.record.gang || hold.task !== previous?.task) queue(hold);
        previous = hold;
      }
    }
    this.gained.clear();
  }

  /** When each set of holds lapses, keyed by its first hold. */
  private stalls(): Map<Hold, number> {
    const stalls = new Map<Hold, number>();
    let [first, lapseMs, lastMs]: [Hold | undefined, number, number] = [undefined, 0, 0];
    for (const hold of this.state.holds.values()) {
      if (!this.isEligible(hold.node)) continue;
      if (!hold.task.record.gang || hold.task !== first?.task) {
        first = holdSetOf(hold)[0]!;
        lapseMs = lapseMsOf(this.state, hold.claim ? 0 : hold.stalls);
        lastMs = stalls.get(first) ?? -Infinity;
      }
      const atMs = Math.max(hold.gainedAtMs, hold.claim?.deadlineMs ?? 0) + lapseMs;
      if (atMs > lastMs) stalls.set(first, (lastMs = atMs));
    }
    return stalls;
  }

  /** Holds that have their room are met, unless that room is also held for an ask that outranks theirs. */
  private grantOrYield(holds: Hold[], spots: Spot[]): SchedulingStep {
    const { task, node, claim } = holds[0]!;
    const order = this.orderIn(node.partition);
    const isAhead = (other: Hold): boolean => !other.claim && order.outranks(other.task, task);
    const leaving = claim || !holdsTheyMayPass(holds).some(isAhead) ? spots : this.spotsFor(holds, isAhead);
    return leaving
      ? grantsOn(task, leaving, holds)
      : { kind: 'end-holds', endings: holds.map((hold) => ({ hold, reason: 'yielded' })) };
  }

  /**
   * Where the holds can be granted now: on the device instances that they held or, if that takes nothing from a
   * claim, on others.
   */
  private spotsFor(holds: Hold[], isAhead: (hold: Hold) => boolean = () => false): Spot[] | undefined {
    const { state } = this;
    const { task, claim, account } = holds[0]!;
    const requirements = this.requirementsOf(holds[0]!);
    const spots = this.roomFor(holds, requirements, isAhead);
    if (
      claim ||
      !task.shape.most ||
      !spots ||
      spots.every(({ binding }, at) => binding === holds[at]!.binding)
    )
      return spots;
    const allows = allowanceOf(state, task, account.leaf, account === task.account ? 'all' : 'borrowed');
    const allowed = withoutCountedHolds(holds, () =>
      allowedSpots(requirements, allows, (asked) => this.roomFor(holds, asked, isAhead)),
    );
    return allowed.length > 0 ? allowed : undefined;
  }

  private roomFor(
    holds: Hold[],
    requirements: Requirements,
    isAhead: (hold: Hold) => boolean,
  ): Spot[] | undefined {
    const { task, claim } = holds[0]!;
    const passed = [...holds, ...holdsTheyMayPass(holds).filter((hold) => !isAhead(hold))];
    if (withoutHeldRoom(passed, () => fitAt(requirements, runsOf(holds))))
      return holds.map(({ node, binding }) => ({ node, binding }));
    if (task.shape.devices.length === 0) return undefined;
    const nodes = holds.map(({ node }) => node);
    // A gang may pass newer holds on a node only with as many members as it held there.
    const spots = claim
      ? withoutHeldRoom(
          passed.filter((hold) => hold.claim === claim || !hold.claim),
          () => spotsOn(requirements, nodes, holds.length),
        )
      : withoutHeldRoom(passed, () =>
          [...countsOf(nodes)].flatMap(([node, count]) => spotsOn(requirements, [node], count)),
        );
    return spots.length === holds.length ? spots : undefined;
  }

  /** Whether a limit still blocks a claim. Only containers count toward it, since other holds give way to a claim. */
  private isCapped(hold: Hold, taken: ReadonlyVector): boolean {
    const { state } = this;
    const { account, claim } = hold;
    const { leaf, queueUser, used, countedHolds } = account;
    const limit = allVictimsTaken(claim!) ? undefined : userLimitsIn(state, leaf)?.(queueUser);
    return (
      overMax(state, leaf, taken, 1, 'containers') !== undefined ||
      overUserMaxToStart(state, hold.task, taken) !== undefined ||
      this.isOverMasterLimit(hold) ||
      (limit !== undefined && compareToLimit(state, leftOf(used, countedHolds), limit, leaf.partition) > 0)
    );
  }

  /**
   * Whether a hold must end because its ask may no longer run. A counted hold passed the user limit when it was
   * placed, so only the maxima and the master limit are checked again.
   */
  private isBarred(hold: Hold): boolean {
    const { state } = this;
    const { task, counted, claim, shape } = hold;
    const { leaf } = hold.account;
    if (!isAsking(task) || (task.record.gang && task.holds.length < task.pending)) return true;
    if (isClosedTo(task, hold.node) || this.meetsMaintenance(hold)) return true;
    // Any change of a node ends its holds, but a user may cease to be an admin without one.
    const user = task.record.command && requirementsOf(state, task).user;
    if (user && !nodesOf(holdSetOf(hold)).every((node) => trusts(node.description, user))) return true;
    if (quotaAgainst(state, task)) return true;
    if (claim) return false;
    if (isHeldPastUserMax(state, hold) || this.needsStuckRoom(hold)) return true;
    const borrowed = leaf !== task.account!.leaf;
    if (borrowed && !state.config.sharedPartitions.includes(leaf.partition.name)) return true;
    if (!borrowed && task.shape.devices.length > 0 && this.isPastMaxOnItsCards(hold)) return true;
    if (!counted)
      return (
        blockingLimitOf(this.orderIn(leaf.partition), task, leaf) !== undefined && !this.awaitsUserLimit(hold)
      );
    if (
      state.limitHolds.size > 0 &&
      withoutCountedHolds([hold], () => anyLimitHoldAgainst(this.orderIn(leaf.partition), task, borrowed))
    )
      return true;
    return this.isOverMasterLimit(hold) || (!borrowed && overMax(state, leaf, shape.vector, 0) !== undefined);
  }

  /**
   * Whether a task that also holds under its user's limit is past that only because the held room is idle. The limit
   * falls with the leaf's use, so ending the hold would refill the room, raise the limit, and start all over.
   */
  private awaitsUserLimit({ task, account, counted, shape }: Hold): boolean {
    if (!task.limitHolds?.some(({ limit }) => limit === 'user-limit')) return false;
    if (counted || task.record.gang || account !== task.account) return false;
    const { state } = this;
    const { leaf, used, queueUser } = account;
    const order = this.orderIn(leaf.partition);
    if (blockingLimitOf(order, task, leaf)?.code !== 'user-limit' || anyLimitHoldAgainst(order, task))
      return false;
    const limit = grownUserLimitsIn(state, leaf, shape.vector)(queueUser);
    return compareToLimit(state, used, limit, leaf.partition) <= 0;
  }

  private requirementsOf({ task, node }: Hold): Requirements {
    const { state } = this;
    return requirementsOf(
      state,
      task,
      state.maintenance.nodes.size > 0 ? this.orderIn(node.partition).nowMs : undefined,
    );
  }

  /** Whether its ask has waited so long that it would no longer end before maintenance of what it holds. */
  private meetsMaintenance(hold: Hold): boolean {
    if (this.state.maintenance.nodes.size === 0) return false;
    const requirements = this.requirementsOf(hold);
    return runsOf(holdSetOf(hold)).some(
      ({ node, binding }) =>
        closesTooSoon(requirements, node) || node.room.closesAny(requirements.shape, binding),
    );
  }

  private isPastMaxOnItsCards(hold: Hold): boolean {
    const [holds, { shape }] = [holdSetOf(hold), hold.task];
    return (
      shape.asked !== undefined &&
      withoutCountedHolds(holds, () => overMax(this.state, hold.account.leaf, takenAt(shape, holds))) !==
        undefined
    );
  }

  private needsStuckRoom(hold: Hold): boolean {
    if (this.state.stuck.size === 0) return false;
    const nodes = holdSetOf(hold).flatMap(({ node }) => (node.stuck.length > 0 ? node : []));
    return [...countsOf(nodes)].some(
      ([node, count]) =>
        spotsOn(requirementsOf(this.state, hold.task), [node], count, roomOnceEmpty).length < count,
    );
  }

  /**
   * The master limit can depend on free room. If a master's own hold counted, it could be ended and placed again
   * for ever.
   */
  private isOverMasterLimit(hold: Hold): boolean {
    return withoutCountedHolds([hold], () => masterLimitOnPlacement(this.state, hold.task) !== undefined);
  }
}
