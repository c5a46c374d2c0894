import type { PreemptionReason } from '#contracts';
import { isWarned, leavesAtMs } from '#core/cluster/claims';
import type { Hold, Node, Task } from '#core/cluster/entities';
import { type Run, runsOf } from '#core/cluster/runs';
import type { AskOrder } from '#core/placement/order';
import { fitsGuarantee } from '#core/placement/rules/guarantee';
import { wholeAskOf } from '#core/placement/rules/limit-hold';
import { type ReadonlyVector, addTo, leftOf, sumOf, unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from './ask';

/**
 * Whether a preemption for a task may take the room that a hold has collected. Beyond the order, it may if it is
 * between queues and the holder would be borrowing: that room would be taken back as soon as it was granted.
 */
export function givesWay(order: AskOrder, hold: Hold, task: Task, reason: PreemptionReason): boolean {
  const { task: holder, account } = hold;
  if (holder === task || order.mayPass(task, holder)) return true;
  if (holder.app.queue === task.app.queue || reason === 'priority' || reason === 'user-limit') return false;
  const { used, countedHolds } = account.leaf;
  return !fitsGuarantee(order.state, account.leaf, leftOf(used, countedHolds), wholeAskOf(holder));
}

/** What some holds will have of their node, once all that is ending by a time has ended and claims have their part. */
function collectedBy(holds: Run<Hold>[], node: Node, byMs: number): ReadonlyVector {
  const free = node.room.total.map((_, kind) => node.room.free(kind));
  for (const { first, shape, count } of runsOf(node.holds))
    if (!first.claim) addTo(free, shape.vector, count);
  for (const container of node.containers)
    if ((isWarned(container) && container.state === 'running') || leavesAtMs(container) <= byMs)
      addTo(free, container.shape.vector);
  return sumOf(holds.map(({ shape, count }) => shape.vector.map((units) => units * count))).map(
    (units, kind) => Math.max(0, Math.min(units, unitsAt(free, kind))),
  );
}

const firstHolds = new WeakMap<AskOrder, Hold[]>();

/** One hold of each task that holds room in the partition other than by a claim. */
function firstHoldsOf(order: AskOrder): Hold[] {
  let holds = firstHolds.get(order);
  if (holds) return holds;
  const byTask = new Map<Task, Hold>();
  for (const hold of order.state.holds.values())
    if (!hold.claim && hold.node.partition === order.partition && !byTask.has(hold.task))
      byTask.set(hold.task, hold);
  firstHolds.set(order, (holds = [...byTask.values()]));
  return holds;
}

/** What the holds that are ahead of a task have collected on each node. */
export function heldRoomFor(
  order: AskOrder,
  task: Task,
  reason: PreemptionReason,
  deadlineMs: number,
): NonNullable<StarvedAsk['keptOn']> {
  const kept = new Map<Node, ReadonlyVector | undefined>();
  return (node) => {
    if (!kept.has(node)) {
      const ahead = runsOf(node.holds).filter(
        ({ first }) => !first.claim && !givesWay(order, first, task, reason),
      );
      kept.set(node, ahead.length > 0 ? collectedBy(ahead, node, deadlineMs) : undefined);
    }
    return kept.get(node);
  };
}

/** The same ask, but on a node that is held for one before it, it gets only what its own victims free. */
export function leavingHeldRoom(
  order: AskOrder,
  ask: StarvedAsk,
  reason: PreemptionReason,
  deadlineMs: number,
): StarvedAsk {
  const { task } = ask;
  if (!task || order.state.holds.size === 0) return ask;
  const holdersAhead = firstHoldsOf(order).filter((hold) => !givesWay(order, hold, task, reason));
  if (holdersAhead.length === 0) return ask;
  const keptOn = heldRoomFor(order, task, reason, deadlineMs);
  return { ...ask, key: `${ask.key} behind ${holdersAhead.map(({ seq }) => seq).join()}`, keptOn };
}
