import type { AppSpec, AppSubmitted } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App } from '#core/cluster/entities';
import { bytesOfApp } from '#core/cluster/footprint';
import type { QueueSettings } from '#core/queues/tree';
import { admitTasks } from './admit-tasks';
import { type ArchivedState, dependenciesOf, failDependent } from './app-dependencies';
import { lifetimeIn, requireQueueAccepts, requireRoomForUser } from './app-limits';
import { firstGate } from './apply-step';
import { endAppIfDone } from './end-app';
import { chooseQueue } from './mappings';
import { choosePriority, workflowOf } from './priority';
import { type QueueTarget, createMissingQueues, requireQueueTarget } from './queue-target';
import { requireUsable } from './reservation-access';
import { checkTaskDependencies } from './task-dependencies';
import { type AskedTask, type HashedTask, nameOf, requireDistinctNames, taskRecord } from './task-record';
import { requireWithinUserMax } from './user-max';
import { requireRoomForKinds } from './waiting-kinds';

export interface HashedApp extends Omit<AppSpec, 'master' | 'tasks'> {
  id: string;
  /** The keyed hash of the whole request. */
  fingerprint: string;
  master?: HashedTask;
  tasks: HashedTask[];
}

/** An id that is taken may be submitted again only by the same user with the same body. */
export function requireRepeat(
  spec: HashedApp,
  user: string,
  earlier: { user: string; fingerprint: string },
): void {
  if (earlier.user === user && earlier.fingerprint === spec.fingerprint) return;
  const how = earlier.user === user ? 'with another body' : 'by another user';
  throw new Refusal('conflict', `id: app ${quote(spec.id)} was submitted before, ${how}; choose another id.`);
}

/** An app in a reservation goes to the reservation's queue, whatever the mappings say. */
function targetOf(
  state: Cluster,
  { name, queue, reservation }: HashedApp,
  user: string,
): QueueTarget & { mapping?: number } {
  if (reservation === undefined) return chooseQueue(state, { user, appName: name, askedQueue: queue });
  const { queuePath } = requireUsable(state, user, reservation);
  const target = requireQueueTarget(state, queue ?? queuePath, user, 0);
  if (target.settings.path === queuePath) return target;
  throw new Refusal(
    'invalid',
    `queue: reservation ${quote(reservation)} is in ${queuePath}; name that queue, or none.`,
  );
}

function askedMaster(state: Cluster, leaf: QueueSettings, spec: HashedTask): AskedTask {
  if ((spec.count ?? 1) !== 1)
    throw new Refusal('invalid', 'master.count: an app has one master; leave the count out.');
  if (spec.indexes) throw new Refusal('invalid', 'master.indexes: an app has one master; leave them out.');
  return { field: 'master', record: taskRecord(state, leaf, spec, spec.name ?? 'master', 'master') };
}

export function submit(
  draft: Draft,
  spec: HashedApp,
  user: string,
  archived?: ArchivedState,
): { app: App; warnings: string[] } {
  const { state } = draft;
  const earlier = state.apps.get(spec.id);
  if (earlier) {
    requireRepeat(spec, user, { user: earlier.user, fingerprint: earlier.submission.fingerprint });
    return { app: earlier, warnings: [] };
  }
  if (spec.tasks.length === 0 && !spec.master && !spec.open) {
    throw new Refusal(
      'invalid',
      'tasks: the app asks for nothing; give it tasks or a master, or set open: true.',
    );
  }

  const target = targetOf(state, spec, user);
  const leaf = target.settings;
  const master = spec.master && askedMaster(state, leaf, spec.master);
  const tasks = spec.tasks.map((task, place): AskedTask => {
    const field = `tasks[${place}]`;
    return { field, record: taskRecord(state, leaf, task, nameOf(task, place), field) };
  });
  const all = master ? [master, ...tasks] : tasks;
  requireDistinctNames(all);
  requireWithinUserMax(state, leaf, all, master?.record);
  checkTaskDependencies(all, master?.record.name);
  const { after, awaits, unmet } = spec.after?.length ? dependenciesOf(state, spec.after, archived) : {};
  const appBytes = bytesOfApp({
    app: spec.id,
    name: spec.name,
    askedQueue: spec.queue,
    tags: spec.tags,
    after,
  });
  const warnings = admitTasks(state, all, { user, appBytes, heapBytes: draft.heapBytes });
  requireQueueAccepts(state, target, user, user);
  requireRoomForUser(state, user);
  requireRoomForKinds(state, user, all);
  const workflow = workflowOf(state.config, spec.tags);
  const { priority, rule } = choosePriority(state, leaf, { user, asked: spec.priority, workflow });
  if (rule.capped) warnings.push(`priority: lowered to the configuration's maxPriority, ${priority}.`);
  const lifetime = lifetimeIn(leaf, spec.lifetime);
  if (spec.lifetime !== undefined && lifetime !== spec.lifetime) {
    warnings.push(`lifetime: lowered to the maxLifetime of ${leaf.path}, ${lifetime} s.`);
  }
  if (unmet) warnings.push(`after: ${quote(unmet.app)} did not succeed, so this app fails without running.`);

  draft.accepted?.({ queue: leaf.path, priority, warnings });
  createMissingQueues(draft, target, user);
  const seq = draft.emit({
    type: 'app.submitted',
    by: user,
    app: spec.id,
    name: spec.name,
    askedQueue: spec.queue,
    queue: leaf.path,
    mapping: target.mapping,
    gate: (awaits ?? unmet) ? 'dependency' : firstGate(state, leaf, user, master !== undefined),
    reservation: spec.reservation,
    askedLifetime: spec.lifetime,
    lifetime,
    askedPriority: spec.priority,
    priority,
    priorityRule: rule,
    configVersion: state.configVersion,
    tags: spec.tags,
    workflow,
    open: spec.open || undefined,
    after,
    awaits,
    unmet,
    fingerprint: spec.fingerprint,
    master: master?.record,
    tasks: tasks.map(({ record }) => record),
  } satisfies AppSubmitted & Record<keyof AppSubmitted, unknown>);
  const app = state.apps.get(spec.id)!;
  if (unmet) failDependent(draft, app, unmet, seq);
  endAppIfDone(draft, app, seq);
  return { app, warnings };
}
