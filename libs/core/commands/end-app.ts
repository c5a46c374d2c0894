import type { AppEnded, Origin } from '#contracts';
import { quote } from '#contracts/wire';
import { hasWorkToCome } from '#core/cluster/dependencies';
import type { Draft } from '#core/cluster/draft';
import type { App, Container, Task } from '#core/cluster/entities';
import { hasEnded, hasFinished, isBlocked, mustStop } from '#core/cluster/tasks';
import { maxNodeDeaths, stopContainer } from './end-container';
import { endsAllowed, firstOf } from './steps';

export type AppResult = Pick<AppEnded, 'state' | 'message' | 'reason' | 'exitCode'>;

/** Stops up to `max` containers of an ended app or of its broken gangs. */
export function stopUnwanted(draft: Draft, app: App, cause: number, max = endsAllowed(draft)): void {
  if (!app.tasks.some(mustStop)) return;
  const unwanted: Container[] = [];
  for (const task of app.tasks.filter(mustStop))
    for (const container of firstOf(task.runningContainers!, max - unwanted.length)) unwanted.push(container);
  for (const container of unwanted.sort((a, b) => a.seq - b.seq))
    stopContainer(draft, container, { reason: 'killed' }, { cause: app.endSeq ?? cause });
}

/** Ends an app, and stops what it still runs. An app that has ended stays as it is. */
export function endApp(draft: Draft, app: App, result: AppResult, origin: Origin): void {
  const { state, message, reason, exitCode } = result;
  if (hasEnded(app)) return;
  const cause = draft.emit({ type: 'app.ended', ...origin, app: app.id, state, message, reason, exitCode });
  stopUnwanted(draft, app, cause);
}

function howItFailed({ reason, exitCode, error }: Container): string {
  if (reason === 'timeout') return 'ran past its maxRuntime';
  if (reason === 'idle-gpu') return "left its GPUs idle for the queue's idleGpuTimeout";
  if (reason === 'node-lost') return `had its node die under it ${maxNodeDeaths} times in a row`;
  return error === undefined ? `ended with exit code ${exitCode}` : `failed: ${error}`;
}

function failureOf(task: Task): AppResult {
  const { failed, failedIndexes = [] } = task;
  const last = task.app.containers.findLast(
    (container) => container.task === task && container.index === failedIndexes.at(-1),
  );
  const how = last ? `: index ${last.index} ${howItFailed(last)}` : '';
  const listed =
    failedIndexes.toSorted((a, b) => a - b).join(', ') + (failed > failedIndexes.length ? ', ...' : '');
  const dependent = task.app.tasks.find(
    (other) => isBlocked(other) && other.record.after?.includes(task.record.name),
  );
  const skipped = dependent ? `; task ${quote(dependent.record.name)} depends on it, and did not run` : '';
  return {
    state: 'failed',
    reason: last?.reason,
    exitCode: last?.exitCode,
    message: `Task ${quote(task.record.name)} has ${failed} index(es) out of retries${failed > 1 ? ` (${listed})` : ''}${how}${skipped}`,
  };
}

function resultOf(app: App): AppResult | undefined {
  const { master } = app;
  if (master) {
    if (master.failed > 0) return failureOf(master);
    return master.done > 0 ? { state: 'succeeded' } : undefined;
  }
  if (app.submission.open) return undefined;
  const failed = app.tasks.filter((task) => task.failed > (task.record.maxFailures ?? 0));
  if (failed.length === 0)
    return app.running + app.pending === 0 && app.tasks.every(hasFinished)
      ? { state: 'succeeded' }
      : undefined;
  const fatal = failed.find(({ record }) => !record.keepGoing);
  if (fatal) return failureOf(fatal);
  return app.tasks.every((task) => !task.record.keepGoing || hasFinished(task))
    ? failureOf(failed[0]!)
    : undefined;
}

/** Ends the app if its containers' results now decide its own. `cause` is the position of the event that did so. */
export function endAppIfDone(draft: Draft, app: App, cause: number): void {
  if (hasEnded(app)) return;
  stopUnwanted(draft, app, cause);
  const verdict = resultOf(app);
  if (verdict && !hasWorkToCome(app)) endApp(draft, app, verdict, { cause });
}

/**
 * Call once after ending several containers. If their app ended in between, it would kill those whose results are
 * already known.
 */
export function endAppsIfDone(draft: Draft, ended: Container[]): void {
  for (const app of new Set(ended.map(({ task }) => task.app))) endAppIfDone(draft, app, app.changed);
}
