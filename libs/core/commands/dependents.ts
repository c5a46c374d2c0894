import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { type Awaited, tasksToUnblock } from '#core/cluster/dependencies';
import type { Draft } from '#core/cluster/draft';
import type { App, Task } from '#core/cluster/entities';
import type { Watcher } from '#core/cluster/watcher';
import { failDependent } from './app-dependencies';
import { firstGate } from './apply-step';
import { endAppIfDone } from './end-app';

/**
 * Starts or fails what waited for an app or a task that has ended, a few in each commit. What is left follows from the
 * state, so a new leader carries on. Add it to the state's watchers.
 */
export class Dependents implements Watcher {
  /**
   * Ended apps, with their dependents that are yet to be looked at, and apps whose tasks may be ready. They take
   * turns, so that a short chain does not wait for a wide fan.
   */
  private readonly due = new Map<Awaited | App, Iterator<App, undefined> | undefined>();

  constructor(private readonly state: Cluster) {
    for (const awaited of state.awaited.values()) this.noteIfEnded(awaited);
    for (const app of state.apps.values()) if (tasksToUnblock(app).length > 0) this.due.set(app, undefined);
  }

  get nextAtMs(): number {
    return this.due.size > 0 ? 0 : Infinity;
  }

  appChanged({ id, endSeq }: App): void {
    if (endSeq === this.state.seq) this.noteIfEnded(this.state.awaited.get(id));
  }

  taskChanged({ app, pending }: Task): void {
    if (app.ordersTasks && pending === 0) this.due.set(app, undefined);
  }

  /** Takes at least one step, and leaves most of the commit to placing. */
  work(draft: Draft, isFull: () => boolean): void {
    const lastSeq = draft.state.seq + limits.dependentsAtOnce;
    for (const [next, dependents] of this.due) {
      this.due.delete(next);
      const dependent = dependents?.next().value;
      if (dependent) {
        this.due.set(next, dependents);
        settle(draft, dependent);
      } else if ('tasks' in next) unblockTasks(draft, next);
      if (draft.state.seq >= lastSeq || isFull()) return;
    }
  }

  private noteIfEnded(awaited: Awaited | undefined): void {
    if (awaited?.ending && !this.due.has(awaited)) this.due.set(awaited, awaited.dependents.values());
  }
}

function settle(draft: Draft, app: App): void {
  let cause = 0;
  for (const { app: id, ending } of app.awaits!) {
    if (ending && ending.state !== 'succeeded')
      return failDependent(draft, app, { app: id, state: ending.state }, ending.seq);
    cause = Math.max(cause, ending?.seq ?? Infinity);
  }
  if (cause === Infinity) return;
  const gate = firstGate(draft.state, app.queue!.settings, app.user, app.master !== undefined);
  endAppIfDone(draft, app, draft.emit({ type: 'app.admitted', cause, app: app.id, gate }));
}

function unblockTasks(draft: Draft, app: App): void {
  const [tasks, cause] = [tasksToUnblock(app), app.changed];
  for (const { record } of tasks) draft.emit({ type: 'task.ready', cause, app: app.id, task: record.name });
  if (tasks.length > 0) endAppIfDone(draft, app, app.changed);
}
