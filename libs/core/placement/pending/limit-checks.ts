import { userAccountIn } from '#core/cluster/accounts';
import type { Hold, QueueAccount, Task } from '#core/cluster/entities';
import { type ReadonlyVector, type Vector, unitsAt } from '#core/resources/vector';
import { type Allowance, allowanceOf } from '../rules/card-limit';
import { overMax, overTotal } from '../rules/queue-max';
import { overUserLimit, weighted } from '../rules/user-limit';
import { mayHoldUnderUserMax } from '../rules/user-max';
import type { AskGroup, QueueAsks } from './queue-asks';
import { type Verdict, type Walk, park } from './walk';

// What the limits of queues and users say to the ask that a walk has come to.

export const minus = (a: ReadonlyVector, b: ReadonlyVector, times = 1): Vector =>
  a.map((units, kind) => units - unitsAt(b, kind) * times);

/**
 * The verdict if a queue's maximum or the partition's total blocks the ask. Room borrowed in a shared partition
 * is exempt from maxima.
 */
export function verdictAtMax(
  walk: Walk,
  group: AskGroup,
  { shape, holds }: Task,
  copies: number,
  reach: ReadonlyVector | undefined,
  takes: boolean,
): Verdict | undefined {
  const { state, borrowing } = walk.askIndex;
  const beside = holds.some(({ claim }) => claim) && copies > 0 ? 'containers' : 'all';
  const over = borrowing ? undefined : overMax(state, group.queueAsks.account, shape.vector, copies, beside);
  if (over && reach) return 'withhold';
  if (over) {
    let queueAsks = group.queueAsks;
    while (queueAsks.account !== over.account) queueAsks = queueAsks.parent!;
    return park(walk, group, queueAsks.atMax);
  }
  if (!takes || !overTotal(state, walk.askIndex.root.account, shape.vector, copies)) return undefined;
  return reach ? 'stop' : 'pass';
}

/** How many containers a grant adds to its leaf's usage: none if it replaces a hold that already counts there. */
export function copiesAdded(walk: Walk, hold: Hold | undefined, leaf: QueueAccount): number {
  return hold?.counted && (hold.account.leaf === leaf || walk.askIndex.borrowing) ? 0 : 1;
}

export function isPast(
  walk: Walk,
  reach: ReadonlyVector,
  { used }: QueueAccount,
  { shape }: Task,
  held: ReadonlyVector,
): boolean {
  return walk.askIndex.state.calculator.shortKind(shape.vector, minus(used, held), reach) >= 0;
}

/** The limit of the task's user, if the user is over it. */
export function passedUserLimit(walk: Walk, queueAsks: QueueAsks, { app }: Task): ReadonlyVector | undefined {
  if (!queueAsks.account.queue.settings.userLimit) return undefined;
  const { state } = walk.askIndex;
  const limit = weighted(state, walk.askIndex.userLimitIn(queueAsks), app.queueUser!);
  return overUserLimit(state, queueAsks.account, app.queueUser!, limit) ? limit : undefined;
}

/** Whether giving up a hold lets its task's next container fit the leaf, and brings its user under the limit. */
export function makesRoom(
  walk: Walk,
  { task, shape }: Hold,
  leaf: QueueAccount,
  reach: ReadonlyVector | undefined,
  userLimit: ReadonlyVector | undefined,
): boolean {
  if (reach && isPast(walk, reach, leaf, task, shape.vector)) return false;
  return (
    !userLimit ||
    walk.askIndex.state.calculator.shortKind(
      minus(userAccountIn(leaf, task.app.queueUser!)!.used, shape.vector),
      [],
      userLimit,
    ) < 0
  );
}

export function allowanceToGrant(walk: Walk, { queueAsks }: AskGroup, task: Task): Allowance {
  const { state, borrowing } = walk.askIndex;
  const beside = task.holds.some(({ claim }) => claim) ? 'containers' : 'all';
  return allowanceOf(state, task, queueAsks.account, borrowing ? 'borrowed' : beside);
}

export function allowanceToHold(walk: Walk, { queueAsks }: AskGroup, task: Task): Allowance {
  const { state, borrowing } = walk.askIndex;
  return (more) =>
    (borrowing || !overMax(state, queueAsks.account, more)) && mayHoldUnderUserMax(state, task, more);
}
