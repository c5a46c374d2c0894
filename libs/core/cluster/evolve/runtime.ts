import { withMaxRuntime } from '#contracts';
import type { Cluster } from '../cluster';
import type { App } from '../entities';
import { countTask } from './owners';
import { setPending } from './tasks';

/** Its tasks keep their holds and their turn. They have nothing pending until `recountPending` is called. */
export function setMaxRuntime(state: Cluster, app: App, seconds: number): void {
  for (const task of app.tasks) {
    setPending(task, 0);
    countTask(state, task, -1);
    task.record = withMaxRuntime(task.record, seconds);
    countTask(state, task, 1);
    for (const container of task.runningContainers ?? []) {
      if (container.maxRuntime === seconds) continue;
      container.maxRuntime = seconds;
      container.retimed = true;
      // No view of a container shows its limit, so `changed` stays, and no two containers share one.
      for (const watcher of state.watchers) watcher.containerChanged?.(container);
    }
  }
}
