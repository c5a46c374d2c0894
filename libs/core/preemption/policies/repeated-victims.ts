import type { Attempt, Task } from '#core/cluster/entities';
import { lowestRepeat } from '#core/cluster/repeats';

/** Once a container or a waiting index has been preempted so often in a row, it may be part of a circle. */
const maxPreemptions = 2;

export const keepsBeingPreempted = (attempt: Pick<Attempt, 'setbacks'> | undefined): boolean =>
  (attempt?.setbacks?.preemptions ?? 0) >= maxPreemptions;

/** The same for the index that a task would start next. */
export const nextKeepsBeingPreempted = ({ repeats, round }: Task): boolean =>
  keepsBeingPreempted(lowestRepeat(repeats) ?? round);
