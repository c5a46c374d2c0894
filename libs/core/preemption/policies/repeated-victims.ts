import type { Attempt, Task } from '#core/cluster/entities';
import { lowestRepeat } from '#core/cluster/repeats';
import { fitsGuarantee } from '#core/placement/rules/guarantee';
import { wholeAskOf } from '#core/placement/rules/limit-hold';
import type { PreemptionContext } from './policy';

// Each policy keeps its own victims from taking their room back. Several policies, or three queues, can still go in a
// circle, which shows in how often in a row the same index is preempted.

const inARow = (attempt: Pick<Attempt, 'setbacks'> | undefined): number =>
  attempt?.setbacks?.preemptions ?? 0;

const nextOf = ({ repeats, round }: Task): Pick<Attempt, 'setbacks'> | undefined =>
  lowestRepeat(repeats) ?? round;

const [maxWithinQueue, maxUnderAnyPolicy] = [2, 3];

export const keepsBeingPreempted = (attempt: Pick<Attempt, 'setbacks'> | undefined): boolean =>
  inARow(attempt) >= maxWithinQueue;

/** The same for the index that a task would start next. */
export const nextKeepsBeingPreempted = (task: Task): boolean => keepsBeingPreempted(nextOf(task));

/** Whether a task keeps losing room that it would only borrow again. It then claims only what its leaf is owed. */
export function borrowsInVain({ state, projection }: PreemptionContext, task: Task): boolean {
  const { leaf } = task.account!;
  return (
    inARow(nextOf(task)) >= maxUnderAnyPolicy &&
    !fitsGuarantee(state, leaf, projection.usedBy(leaf), wholeAskOf(task))
  );
}
