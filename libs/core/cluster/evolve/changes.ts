import type { Cluster } from '../cluster';
import type { App, Container, Task } from '../entities';
import { findContainer } from '../lookup';
import { taskNamed } from '../tasks';
import { impossible } from './impossible';

export function knownApp(state: Cluster, id: string): App {
  const { expectedApp } = state;
  if (expectedApp?.id === id && !expectedApp.retired) return expectedApp;
  return state.apps.get(id) ?? impossible(state, `there is no app ${id}`);
}

export function knownTask(state: Cluster, appId: string, name: string): Task {
  return taskNamed(knownApp(state, appId), name) ?? impossible(state, `app ${appId} has no task ${name}`);
}

export function liveContainer(state: Cluster, id: string): Container {
  const container = findContainer(state, id);
  return container?.node ? container : impossible(state, `container ${id} is not live`);
}

/** Marks an app as changed by the current event, so that `app.watch` reports it. */
export function touchApp(state: Cluster, app: App): void {
  app.changed = state.seq;
  app.owner.apps.append(state.seq, app);
}

export function touchContainer(state: Cluster, container: Container): void {
  const { app } = container.task;
  container.changed = state.seq;
  if (container.seq === state.seq) {
    app.containers.add(state.seq, container);
    app.owner.containers.add(state.seq, container);
  } else {
    app.containers.append(state.seq, container);
    app.owner.containers.append(state.seq, container);
  }
  touchApp(state, app);
  for (const watcher of state.watchers) watcher.containerChanged?.(container);
}
