import { type AppResultState, countIndexes } from '#contracts';
import type { App, Task } from './entities';
import { hasEnded, hasFinished, isBlocked } from './tasks';

/** An app that others wait for. They share this, so its end costs the same however many they are, and outlasts its archiving. */
export interface Awaited {
  readonly app: string;
  ending: { state: AppResultState; seq: number } | undefined;
  /** Oldest first. */
  readonly dependents: Set<App>;
}

export type AwaitedFacts = Omit<Awaited, 'dependents'>;

/** The containers that a task will ask for once its dependencies, and its app's, have succeeded. */
export function countBlocked(task: Task): number {
  return isBlocked(task) && !hasEnded(task.app) ? countIndexes(task.record) : 0;
}

export function hasFailed({ failed, record }: Task): boolean {
  return failed > (record.maxFailures ?? 0);
}

/** The names of an app's tasks that have succeeded. */
export function succeededTasksOf({ tasks }: App): Set<string> {
  const succeeded = tasks.filter((task) => !isBlocked(task) && hasFinished(task) && !hasFailed(task));
  return new Set(succeeded.map(({ record }) => record.name));
}

/** The blocked tasks that have nothing more to wait for. */
export function tasksToUnblock(app: App): Task[] {
  if (!app.ordersTasks || app.gate === 'dependency' || hasEnded(app)) return [];
  const blocked = app.tasks.filter(isBlocked);
  if (blocked.length === 0) return [];
  const succeeded = succeededTasksOf(app);
  return blocked.filter(({ record }) => record.after!.every((name) => succeeded.has(name)));
}

/** Whether the app has work to come that it does not ask for yet, so that its containers do not decide its result. */
export function hasWorkToCome(app: App): boolean {
  return app.gate === 'dependency' || tasksToUnblock(app).length > 0;
}
