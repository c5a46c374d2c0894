import { allVictimsTaken } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Hold, Node, Partition } from '#core/cluster/entities';
import { nodesOf, runsOf } from '#core/cluster/runs';
import { type ReadonlyVector, leftOf } from '#core/resources/vector';
import { blockingLimitOf, isAsking } from '../diagnosis';
import { holdSetOf } from '../gangs';
import type { AskOrder } from '../order';
import { type Requirements, closesTooSoon, requirementsOf, roomOnceEmpty, trusts } from '../requirements';
import { takenAt } from '../rules/card-limit';
import { areHoldsOff } from '../rules/holding';
import { masterLimitOnPlacement } from '../rules/master-limit';
import { isClosedTo } from '../rules/one-per-node';
import { overMax, overfills } from '../rules/queue-max';
import { quotaAgainst } from '../rules/quota';
import { compareToLimit } from '../rules/reach';
import { grownUserLimitsIn, userLimitsIn } from '../rules/user-limit';
import { isHeldPastUserMax, overUserMaxToStart } from '../rules/user-max';
import { anyLimitHoldAgainst } from '../rules/user-max-hold';
import { spotsOn } from '../spots';
import { withoutCountedHolds } from './counted-hold';

export function countsOf(nodes: Node[]): Map<Node, number> {
  const counts = new Map<Node, number>();
  for (const node of nodes) counts.set(node, (counts.get(node) ?? 0) + 1);
  return counts;
}

/** What keeps a hold from being met though its room is there, for a while or for good. */
export class HoldBars {
  constructor(
    private readonly state: Cluster,
    private readonly orderIn: (partition: Partition) => AskOrder,
  ) {}

  /**
   * Whether a hold that has its room must wait for work elsewhere to end. That includes a partition past its total:
   * no limit keeps an ask from holding there, so a hold that ended would be placed again at once.
   */
  mustWait(hold: Hold, taken: ReadonlyVector): boolean {
    if (overfills(this.state, hold.node.partition, taken, 1)) return true;
    return hold.claim ? this.isCapped(hold, taken) : this.awaitsUserLimit(hold);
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
  isBarred(hold: Hold): boolean {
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
    if (areHoldsOff(state, leaf.partition)) return true;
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

  requirementsOf({ task, node }: Hold): Requirements {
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
