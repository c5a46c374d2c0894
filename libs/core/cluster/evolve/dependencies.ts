import type { AppEnded } from '#contracts';
import type { Cluster } from '../cluster';
import { type AwaitedFacts, countBlocked } from '../dependencies';
import type { App, Task } from '../entities';
import { countKind, kindOfAsk } from '../waiting-kinds';

export function beginAwaiting(state: Cluster, app: App, dependencies: AwaitedFacts[]): void {
  app.awaits = dependencies.map(({ app: id, ending }) => {
    let awaited = state.awaited.get(id);
    if (!awaited) state.awaited.set(id, (awaited = { app: id, ending, dependents: new Set() }));
    awaited.dependents.add(app);
    return awaited;
  });
}

export function stopAwaiting(state: Cluster, app: App): void {
  if (!app.awaits) return;
  for (const { app: id, dependents } of app.awaits) {
    dependents.delete(app);
    if (dependents.size === 0) state.awaited.delete(id);
  }
  app.awaits = undefined;
}

export function noteEnding(state: Cluster, event: AppEnded): void {
  const awaited = state.awaited.get(event.app);
  if (awaited) awaited.ending = { state: event.state, seq: state.seq };
}

/** A blocked task counts among its user's kinds of waiting task, since nothing can refuse it when it begins to ask. */
export function recountBlockedKind(task: Task): void {
  const { app, shape, record, blockedKind } = task;
  if (blockedKind !== undefined) countKind(app.owner, blockedKind, -1);
  task.blockedKind = countBlocked(task) > 0 ? kindOfAsk(shape.key, record) : undefined;
  if (task.blockedKind !== undefined) countKind(app.owner, task.blockedKind, 1);
}
