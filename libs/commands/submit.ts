import { type App, type Cluster, type Draft, type Queue, listPaths, requireQueue } from '#lib/cluster';
import type { AppSpec } from '#lib/contracts';
import { Refusal, quote } from '#lib/wire';
import { admitTasks } from './admit-tasks';
import { endAppIfDone } from './end-app';
import { choosePriority, workflowOf } from './priority';
import { type AskedTask, type SealedTask, nameOf, requireDistinctNames, taskRecord } from './task-record';

export interface SealedApp extends Omit<AppSpec, 'master' | 'tasks'> {
  id: string;
  /** The keyed hash of the whole request. */
  fingerprint: string;
  master?: SealedTask;
  tasks: SealedTask[];
}

/** An id that is taken may be submitted again only by the same user with the same body. */
export function requireRepeat(
  spec: SealedApp,
  user: string,
  earlier: { user: string; fingerprint: string },
): void {
  if (earlier.user === user && earlier.fingerprint === spec.fingerprint) return;
  const how = earlier.user === user ? 'with another body' : 'by another user';
  throw new Refusal('conflict', `id: app ${quote(spec.id)} was submitted before, ${how}; choose another id.`);
}

function chooseQueue(state: Cluster, asked: string | undefined): Queue {
  const queue = requireQueue(state, asked ?? 'root.default');
  if (queue.settings.leaf) return queue;
  throw new Refusal(
    'invalid',
    `queue: ${queue.path} is a parent and holds no apps; choose among ${listPaths(queue.children)}.`,
  );
}

function askedMaster(state: Cluster, spec: SealedTask): AskedTask {
  if ((spec.count ?? 1) !== 1)
    throw new Refusal('invalid', 'master.count: an app has one master; leave the count out.');
  return { field: 'master', record: taskRecord(state, spec, spec.name ?? 'master', 'master') };
}

export function submit(draft: Draft, spec: SealedApp, user: string): { app: App; warnings: string[] } {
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

  const master = spec.master && askedMaster(state, spec.master);
  const tasks = spec.tasks.map((task, place): AskedTask => {
    const field = `tasks[${place}]`;
    return { field, record: taskRecord(state, task, nameOf(task, place), field) };
  });
  const all = master ? [master, ...tasks] : tasks;
  requireDistinctNames(all);
  const warnings = admitTasks(state, all);
  const queue = chooseQueue(state, spec.queue);
  const workflow = workflowOf(state.config, spec.tags);
  const { priority, rule } = choosePriority(state, queue, spec.priority, workflow);
  if (rule.capped) warnings.push(`priority: lowered to the configuration's maxPriority, ${priority}.`);

  const seq = draft.emit({
    type: 'app.submitted',
    by: user,
    app: spec.id,
    name: spec.name,
    askedQueue: spec.queue,
    queue: queue.path,
    askedPriority: spec.priority,
    priority,
    priorityRule: rule,
    configVersion: state.configVersion,
    tags: spec.tags,
    workflow,
    open: spec.open || undefined,
    fingerprint: spec.fingerprint,
    master: master?.record,
    tasks: tasks.map(({ record }) => record),
  });
  const app = state.apps.get(spec.id)!;
  endAppIfDone(draft, app, seq);
  return { app, warnings };
}
