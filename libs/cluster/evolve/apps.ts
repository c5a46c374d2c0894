import type { AppEnded, AppSubmitted } from '#lib/contracts';
import { zeroVector } from '#lib/resources';
import { releaseUserAccount } from '../accounts';
import type { Cluster } from '../cluster';
import type { App, Owner, Queue, Submission } from '../entities';
import { byChange } from '../journal';
import { hasEnded } from '../tasks';
import { knownApp, touchApp } from './changes';
import { impossible } from './impossible';
import { addTask, recount } from './tasks';

function ownerNamed(state: Cluster, user: string): Owner {
  let owner = state.owners.get(user);
  if (!owner) state.owners.set(user, (owner = { apps: byChange(), containers: byChange(), appCount: 0 }));
  return owner;
}

function countApp(leaf: Queue | undefined, more: number): void {
  for (let queue = leaf; queue; queue = queue.parent) queue.apps += more;
}

export function addApp(
  state: Cluster,
  submission: Submission,
  seq: number,
  submittedAtMs: number,
  queue: Queue | undefined,
): App {
  const app: App = {
    id: submission.app,
    seq,
    changed: seq,
    submission,
    user: submission.by,
    owner: ownerNamed(state, submission.by),
    queuePath: submission.queue,
    queue,
    priority: submission.priority,
    state: 'pending',
    message: undefined,
    submittedAtMs,
    startedAtMs: undefined,
    endedAtMs: undefined,
    closedAtMs: undefined,
    master: undefined,
    tasks: [],
    containers: byChange(),
    used: zeroVector(),
    running: 0,
    pending: 0,
    retired: false,
  };
  app.owner.appCount++;
  countApp(queue, 1);
  state.apps.set(app.id, app);
  state.appsByAge.append(seq, app);
  return app;
}

export function appSubmitted(state: Cluster, event: AppSubmitted): void {
  const { type, master, tasks, ...submission } = event;
  const queue = state.queues.get(event.queue);
  if (!queue?.settings.leaf) impossible(state, `${type} names ${event.queue}, which is no leaf`);
  if (state.apps.has(event.app)) impossible(state, `app ${event.app} exists`);
  const app = addApp(state, submission, state.seq, state.atMs, queue);
  if (master) app.master = addTask(state, app, master, state.seq);
  for (const record of tasks) addTask(state, app, record, state.seq);
  for (const task of app.tasks) recount(state, task);
  touchApp(state, app);
}

export function closeIfOver(state: Cluster, app: App): void {
  if (!hasEnded(app) || app.running > 0) return;
  for (const task of app.tasks) {
    releaseUserAccount(state, task.account!);
    task.account = undefined;
  }
  countApp(app.queue, -1);
  app.queue = undefined;
  app.closedAtMs = state.atMs;
  state.closedApps.push(app);
}

export function appEnded(state: Cluster, event: AppEnded): void {
  const app = knownApp(state, event.app);
  if (hasEnded(app)) impossible(state, `app ${app.id} has ended already`);
  app.state = event.state;
  app.message = event.message;
  app.endedAtMs = state.atMs;
  for (const task of app.tasks) recount(state, task);
  touchApp(state, app);
  closeIfOver(state, app);
}
