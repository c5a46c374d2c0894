import type { Body } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, Container } from '#core/cluster/entities';
import { findContainer, grantPosition } from '#core/cluster/lookup';
import { hasEnded, taskNamed } from '#core/cluster/tasks';
import { isSameJson } from '#core/collections/same-json';
import { admitTasks } from './admit-tasks';
import { endAppIfDone } from './end-app';
import { stopContainer } from './end-container';
import { loweredRuntime } from './runtime-limits';
import { checkTaskDependencies } from './task-dependencies';
import { type AskedTask, type HashedTask, nameOf, requireDistinctNames, taskRecord } from './task-record';
import { requireTasksFit, withoutRepeats } from './task-size';
import { requireChangesWithinUserMax } from './user-max';
import { requireRoomForKinds } from './waiting-kinds';

export interface Allocation {
  tasks: HashedTask[];
  release: NonNullable<Body<'app.allocate'>['release']>;
}

export function appHasEnded(app: { id: string; state: string }): Refusal {
  return new Refusal(
    'conflict',
    `App ${quote(app.id)} has ended as ${app.state} and takes no tasks; submit a new app.`,
  );
}

function changedTasks(state: Cluster, app: App, specs: HashedTask[]): AskedTask[] {
  // A closed app has no queue, so the root stands in. Anything but a repeat of its tasks is refused below.
  const leaf = (app.queue ?? state.root).settings;
  const asked = specs.map((spec, place): AskedTask => {
    const [name, field] = [nameOf(spec, place), `tasks[${place}]`];
    const before = taskNamed(app, name);
    if (before && before === app.master) {
      throw new Refusal(
        'invalid',
        `${field}.name: ${quote(name)} is the master, which cannot change; choose another name.`,
      );
    }
    const record = taskRecord(state, leaf, spec, name, field, before?.record);
    const regrouped =
      record.gang !== before?.record.gang || (record.gang && record.count !== before?.record.count);
    if (before && regrouped && (before.nextIndex > 0 || before.round)) {
      throw new Refusal(
        'conflict',
        `${field}: ${quote(name)} has started, so the members of its gang cannot change; add a task under another name.`,
      );
    }
    return { field, record };
  });
  requireDistinctNames(asked);
  const changed = asked.filter(({ record }) => !isSameJson(record, taskNamed(app, record.name)?.record));
  if (changed.length > 0 && hasEnded(app)) throw appHasEnded(app);
  const added = changed.filter(({ record }) => !taskNamed(app, record.name)).length;
  if (added > 0 && app.tasks.length + added > limits.tasksPerApp + Number(app.master !== undefined)) {
    throw new Refusal(
      'invalid',
      `tasks: an app has at most ${limits.tasksPerApp}; raise the count of one that it has.`,
    );
  }
  return checkTaskDependencies(changed, app.master?.record.name, app);
}

/** Undefined for a container that ended so long ago that it has left memory. */
function ownContainer(state: Cluster, app: App, id: string): Container | undefined {
  const container = findContainer(state, id);
  if (container ? container.task.app === app : grantPosition(id) <= state.retiredThrough) return container;
  throw new Refusal(
    'not-found',
    `release: app ${quote(app.id)} has no container ${quote(id)}; container.list shows its own.`,
  );
}

/** A command runs as the app's owner, so whoever else may change the app must not be able to start one. */
function requireNoNewCommands(app: App, changed: AskedTask[]): void {
  const added = changed.find(
    ({ record }) => record.command && record.count > (taskNamed(app, record.name)?.record.count ?? -1),
  );
  if (!added) return;
  throw new Refusal(
    'forbidden',
    `${added.field}: commands run as ${quote(app.user)}, so only they may add any to app ${quote(app.id)}.`,
  );
}

/**
 * Adds or changes tasks, and releases containers. It checks all of `release` but takes only the first `endsAtOnce`, so
 * the caller must come back with the rest. Returns warnings.
 */
export function allocate(draft: Draft, app: App, { tasks, release }: Allocation, user: string): string[] {
  const { state } = draft;
  const changed = changedTasks(state, app, tasks);
  if (user !== app.user) requireNoNewCommands(app, changed);
  requireTasksFit(
    app,
    changed.map(({ record }) => record),
  );
  requireChangesWithinUserMax(state, app, changed);
  const warnings = admitTasks(state, changed, { user: app.user, app, heapBytes: draft.heapBytes });
  const released = release.map(({ id, exitCode }) => ({ container: ownContainer(state, app, id), exitCode }));
  requireRoomForKinds(state, app.user, changed);

  const before = state.seq;
  for (const { record, field } of changed) {
    const earlier = taskNamed(app, record.name)?.record;
    if (record.runtimeByDefault) warnings.push(...loweredRuntime(record, earlier, field));
    draft.emit({
      type: earlier ? 'task.changed' : 'task.added',
      by: user,
      app: app.id,
      ...(earlier ? withoutRepeats(record, earlier) : { task: record }),
    });
  }
  for (const { container, exitCode } of released.slice(0, limits.endsAtOnce)) {
    if (container) stopContainer(draft, container, { reason: 'released', exitCode }, { by: user });
  }
  if (state.seq > before) endAppIfDone(draft, app, state.seq);
  return warnings;
}
