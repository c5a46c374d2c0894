import type { Cluster } from '#core/cluster/cluster';
import type { Hold, Node, Partition } from '#core/cluster/entities';
import { runsOf } from '#core/cluster/runs';
import { DeadlineQueue } from '#core/collections/deadline-queue';
import { grantsOn, holdSetOf } from '../gangs';
import type { AskOrder } from '../order';
import type { Requirements } from '../requirements';
import { allowanceOf, allowedSpots, takenAt } from '../rules/card-limit';
import { type Spot, fitAt, spotsOn, withoutHeldRoom } from '../spots';
import type { SchedulingStep } from '../step';
import { withoutCountedHolds } from './counted-hold';
import { HoldBars, countsOf } from './hold-bars';
import { HoldLapses } from './hold-lapses';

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

/** Turns each hold into a grant once its node has the room, or ends it. */
export class HoldTracker {
  /** Holds whose node has gained room since they were last looked at, oldest first. */
  private readonly toCheck = new DeadlineQueue<Hold>();
  /** Nodes that have gained room, and whose holds are not in `toCheck` yet. */
  private readonly gained = new Set<Node>();
  /** Holds that have room on their node, but are over a limit until victims or other work elsewhere have ended. */
  private readonly capped = new Set<Hold>();
  private readonly bars: HoldBars;
  readonly lapses: HoldLapses;

  constructor(
    private readonly state: Cluster,
    private readonly isEligible: (node: Node) => boolean,
    private readonly orderIn: (partition: Partition) => AskOrder,
  ) {
    this.bars = new HoldBars(state, orderIn);
    this.lapses = new HoldLapses(state, isEligible, this.bars);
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
      if (spots && this.bars.isBarred(hold))
        return { kind: 'end-holds', endings: holds.map((one) => ({ hold: one, reason: 'barred' })) };
      if (spots && !this.bars.mustWait(hold, takenAt(hold.task.shape, spots)))
        return this.grantOrYield(holds, spots);
      if (spots) this.capped.add(hold);
      this.toCheck.remove(hold);
      for (const { first } of runsOf(holds)) this.toCheck.remove(first);
    }
    return undefined;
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
    const requirements = this.bars.requirementsOf(holds[0]!);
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
}
