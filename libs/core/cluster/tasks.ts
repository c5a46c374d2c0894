import { countIndexes } from '#contracts';
import type { App, Attempt, DelayedRetry, Task } from './entities';
import { countRepeatsBelow, lowestRepeat } from './repeats';

export function hasEnded(app: App): boolean {
  return app.endedAtMs !== undefined;
}

/** Whether it waits for its own dependencies, or for its app's. */
export function isBlocked({ app, record, ready }: Task): boolean {
  return app.gate === 'dependency' || (record.after !== undefined && !ready);
}

/** If the count was lowered, indexes at or above it are not pending, unless it is raised again. */
export function countPending(task: Task): number {
  const { app, record, nextIndex, repeats } = task;
  if (hasEnded(app) || isBlocked(task)) return 0;
  return Math.max(0, countIndexes(record) - nextIndex) + countRepeatsBelow(repeats, record.count);
}

/** The attempt for `nextIndex`. It is the first, except in a gang that has restarted. */
export function firstAttempt({ record, nextIndex, round }: Task): Attempt {
  const index = record.indexes === undefined ? nextIndex : record.indexes[nextIndex]!;
  return { index, attempt: round?.attempt ?? 1, failures: round?.failures ?? 0, setbacks: round?.setbacks };
}

/** The attempt that the task's next grant starts. The task must have something pending. */
export function nextAttempt(task: Task): Attempt {
  return lowestRepeat(task.repeats) ?? firstAttempt(task);
}

/** The retries that wait out their pause. If the count was lowered, those at or above it are no longer wanted. */
export function* delayedRetriesOf({ app, record, delayed }: Task): Generator<DelayedRetry> {
  if (hasEnded(app)) return;
  for (const retry of delayed?.values() ?? []) if (retry.index < record.count) yield retry;
}

export function countDelayed(task: Task): number {
  const { app, record, delayed, nextIndex } = task;
  if (!delayed || hasEnded(app)) return 0;
  if (nextIndex <= record.count) return delayed.size;
  let count = 0;
  for (const index of delayed.keys()) if (index < record.count) count++;
  return count;
}

/** Whether what the task runs is to be stopped: its app has ended, or it is a gang that has lost a member. */
export function mustStop({ app, record, round, failed, runningContainers }: Task): boolean {
  if (!runningContainers) return false;
  return hasEnded(app) || (record.gang === true && (round?.broken === true || failed > 0));
}

/** Whether every index of the task is done or out of retries. */
export function hasFinished(task: Task): boolean {
  return task.running + task.pending === 0 && (!task.delayed || delayedRetriesOf(task).next().done === true);
}

export function taskNamed(app: App, name: string): Task | undefined {
  for (const task of app.tasks) if (task.record.name === name) return task;
  return undefined;
}

/** A lifetime counts from the submission, so it includes time spent waiting. */
export function expiresAtMs({ submittedAtMs, submission: { lifetime } }: App): number | undefined {
  return lifetime === undefined ? undefined : submittedAtMs + lifetime * 1000;
}
