import type { AppUpdated, TaskRecord } from '#contracts';
import { tallyOf } from '../ends/app-results';
import type { AuditedApp } from '../grants/entries';
import type { TaskTerms } from './task-terms';

const secondsText = (seconds: number): string => (seconds < Infinity ? `${seconds} s` : 'none');

/** A task that asks for no more than before may keep its limit, whatever its queue's is now. */
export function runtimeBreach(
  { maxRuntime: most, defaultRuntime }: TaskTerms,
  { maxRuntime = Infinity, runtimeByDefault }: TaskRecord,
  before: TaskRecord | undefined,
  asksNoMore: boolean,
): string | undefined {
  const earlier = before?.maxRuntime ?? Infinity;
  if (asksNoMore && maxRuntime === earlier) return undefined;
  if (maxRuntime > most) return `its maxRuntime, ${secondsText(maxRuntime)}, is above the queue's, ${most} s`;
  if (!runtimeByDefault && maxRuntime < Infinity) return undefined;
  const due = earlier < Infinity ? Math.min(earlier, most) : defaultRuntime;
  return maxRuntime === due
    ? undefined
    : `its queue gives it a maxRuntime of ${secondsText(due)}, not ${secondsText(maxRuntime)}`;
}

export function updatedRuntimeBreach(
  { maxRuntime: most }: TaskTerms,
  { by, queue, maxRuntime }: AppUpdated,
  app: AuditedApp,
  isAdmin: boolean,
  atMs: number,
): string | undefined {
  const running = app.containers.filter(({ stoppedAs }) => !stoppedAs);
  if (maxRuntime !== undefined) {
    if (
      running.some(
        ({ task, startedAtMs }) => task.maxRuntime !== maxRuntime && startedAtMs + maxRuntime * 1000 < atMs,
      )
    )
      return `a container had run for more than ${maxRuntime} s already`;
    return isAdmin || maxRuntime <= most ? undefined : `${by} could give it at most ${most} s`;
  }
  if (isAdmin || most === Infinity || queue === app.queues.at(-1)) return undefined;
  const isUnfinished = ({ name }: TaskRecord): boolean =>
    tallyOf(app, name).settled < tallyOf(app, name).leastCount;
  const waiting = [...app.tasks.values()].map(({ record }) => record).filter(isUnfinished);
  const long = [...running.map(({ task }) => task), ...waiting].find(
    (task) => (task.maxRuntime ?? Infinity) > most,
  );
  return long && `task ${long.name} may run for longer than the ${most} s of ${queue}`;
}
