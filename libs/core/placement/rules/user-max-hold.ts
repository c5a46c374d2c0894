import type { Cluster } from '#core/cluster/cluster';
import type { LimitHold, Task } from '#core/cluster/entities';
import { precedes } from '#core/collections/rank';
import { unitsAt } from '#core/resources/vector';
import { type AskOrder, isSmaller } from '../order';
import { type TaskLimit, hasEarlierTurn, holdsLonger, limitHoldAgainst, wholeAskOf } from './limit-hold';
import { capsOf, overUserMaxToStart } from './user-max';

// A user's small asks could keep them at their `userMax` for ever. A hold under it works like one under any other
// limit, but only against that user's own asks, and in every queue and partition that the cap spans.

/**
 * Two asks of one leaf and partition go by the one order. Others are ordered by what other users do, which could keep
 * a gang behind for ever, so there the larger goes first if its priority or age says so.
 */
function goesFirst(order: AskOrder, task: Task, other: Task): boolean {
  if (task.account === other.account) return hasEarlierTurn(order, task, other);
  const rankOf = ({ app, ordinal }: Task): number[] => [-app.priority, app.seq, ordinal];
  return isSmaller(other, task) && precedes(rankOf(task), rankOf(other));
}

/** The kind of which a grant would leave an ask before it too little under the `userMax` of a queue, or -1. */
export function kindTakenFrom(order: AskOrder, { task, account }: TaskLimit, grantee: Task): number {
  if (task === grantee || task.app.owner !== grantee.app.owner || task.holds.some(({ claim }) => claim))
    return -1;
  const shared = capsOf(task.app).filter(
    (cap) => cap.path === account.queue.path && capsOf(grantee.app).includes(cap),
  );
  if (shared.length === 0 || !goesFirst(order, task, grantee)) return -1;
  const more = wholeAskOf(grantee);
  const both = wholeAskOf(task).map((units, kind) =>
    units > 0 && unitsAt(more, kind) > 0 ? units + more[kind]! : 0,
  );
  return overUserMaxToStart(order.state, task, both, shared)?.kind ?? -1;
}

/** The paths of the queues whose `userMax` holds for a task, the nearest first. */
export function cappingPathsOf({ app }: Task): Set<string> {
  return new Set(capsOf(app).map(({ path }) => path));
}

function holdsUnder({ partitions, queues }: Cluster, path: string): LimitHold[] {
  return [...partitions.values()].flatMap(
    ({ accounts }) => accounts.get(queues.get(path)!)?.limitHolds ?? [],
  );
}

/** The hold of the same user whose task would be left too little under a `userMax`, if this one were granted. */
function userMaxHoldAgainst(order: AskOrder, task: Task): LimitHold | undefined {
  if (capsOf(task.app).length === 0) return undefined;
  return [...cappingPathsOf(task)]
    .flatMap((path) => holdsUnder(order.state, path))
    .filter(
      (hold) => hold.limit === 'user-max' && holdsLonger(hold, task) && kindTakenFrom(order, hold, task) >= 0,
    )
    .sort((a, b) => a.seq - b.seq)[0];
}

/** The hold under any limit that a task must leave room for. Room in a shared partition counts only toward `userMax`. */
export function anyLimitHoldAgainst(order: AskOrder, task: Task, borrowing = false): LimitHold | undefined {
  if (order.state.limitHolds.size === 0) return undefined;
  return userMaxHoldAgainst(order, task) ?? (borrowing ? undefined : limitHoldAgainst(order, task));
}
