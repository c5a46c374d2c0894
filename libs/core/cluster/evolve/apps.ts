import type { AppAdmitted, AppEnded, AppPaused, AppResumed, AppSubmitted, AppUpdated } from '#contracts';
import { byChange } from '#core/collections/journal';
import { zeroVector } from '#core/resources/vector';
import { releasePartition, releaseUserAccount } from '../accounts';
import type { Cluster } from '../cluster';
import type { App, AppSubmission, Queue } from '../entities';
import { bytesOfApp } from '../footprint';
import { liveContainersOf } from '../lookup';
import type { Reservation } from '../reservations';
import { hasEnded } from '../tasks';
import { knownApp, touchApp } from './changes';
import { chargeAccounts, unchargeAccounts } from './charges';
import { beginAwaiting, noteEnding, stopAwaiting } from './dependencies';
import { makeRoomForKinds } from './free-kinds';
import { trimHolds } from './holds';
import { impossible } from './impossible';
import { dropLimitHolds } from './limit-holds';
import { addBytes, countClosed, ownerNamed } from './owners';
import { countRunnable, joinQueue, leaveQueue, updateAsking } from './queue-users';
import { knownReservation } from './reservations';
import { setMaxRuntime } from './runtime';
import { accountFor, addTask, recountPending, setPending } from './tasks';

function notifyAppChanged(state: Cluster, app: App, from: Queue): void {
  for (const watcher of state.watchers) watcher.appChanged?.(app, from);
}

export function addApp(
  state: Cluster,
  submission: AppSubmission,
  seq: number,
  submittedAtMs: number,
  queue: Queue | undefined,
): App {
  const app: App = {
    // What a grant reads comes first, so that it takes few cache lines.
    id: submission.app,
    changed: seq,
    retired: false,
    owner: ownerNamed(state, submission.by),
    queue: undefined,
    queueUser: undefined,
    priority: submission.priority,
    gate: submission.gate,
    reservation: undefined,
    asking: false,
    state: 'pending',
    startedAtMs: undefined,
    endedAtMs: undefined,
    pause: undefined,
    master: undefined,
    running: 0,
    pending: 0,
    tasks: [],
    containers: byChange(),
    used: zeroVector(),
    seq,
    submission,
    user: submission.by,
    queuePath: submission.queue,
    awaits: undefined,
    ordersTasks: false,
    holds: 0,
    failure: undefined,
    message: undefined,
    submittedAtMs,
    endSeq: undefined,
    closedAtMs: undefined,
    bytes: 0,
    kinds: undefined,
  };
  app.owner.appCount++;
  if (queue) joinQueue(app, queue);
  addBytes(state, app, bytesOfApp(submission));
  state.apps.set(app.id, app);
  state.appsByAge.add(seq, app);
  return app;
}

export function setReservation(app: App, reservation: Reservation | undefined): void {
  app.reservation?.apps.delete(app);
  app.reservation = reservation;
  reservation?.apps.add(app);
}

function knownLeaf(state: Cluster, path: string): Queue {
  const queue = state.queues.get(path);
  return queue?.settings.leaf ? queue : impossible(state, `${path} is no leaf`);
}

export function appSubmitted(state: Cluster, event: AppSubmitted): void {
  const { master, tasks } = event;
  const queue = knownLeaf(state, event.queue);
  if (state.apps.has(event.app)) impossible(state, `app ${event.app} exists`);
  makeRoomForKinds(state, master ? [master, ...tasks] : tasks);
  // The event itself serves as the submission: copying it without its tasks cost a tenth of a small app's time.
  const app = addApp(state, event, state.seq, state.atMs, queue);
  if (event.reservation !== undefined) setReservation(app, knownReservation(state, event.reservation));
  if (event.awaits) {
    const live = event.awaits.map((id) => knownApp(state, id));
    if (live.some(hasEnded)) impossible(state, `app ${app.id} waits for one that has ended`);
    beginAwaiting(
      state,
      app,
      live.map(({ id }) => ({ app: id, ending: undefined })),
    );
  }
  if (master) app.master = addTask(state, app, master, state.seq);
  for (const record of tasks) addTask(state, app, record, state.seq);
  for (const task of app.tasks) state.mix.learn(task);
  countRunnable(state, app, 1);
  for (const task of app.tasks) recountPending(state, task);
  touchApp(state, app);
  notifyAppChanged(state, app, queue);
}

function releaseAccounts(state: Cluster, app: App): void {
  for (const task of app.tasks) {
    releaseUserAccount(state, task.account!);
    task.account = undefined;
  }
}

export function closeIfOver(state: Cluster, app: App): void {
  if (!hasEnded(app) || app.running > 0) return;
  const queue = app.queue!;
  releaseAccounts(state, app);
  leaveQueue(state, app);
  setReservation(app, undefined);
  countClosed(state, app);
  app.closedAtMs = state.atMs;
  state.closedApps.push(app);
  notifyAppChanged(state, app, queue);
}

/** Changes an app that has not ended, and keeps the counts of its queue and user right. */
function change(state: Cluster, id: string, how: (app: App) => void): App {
  const app = knownApp(state, id);
  if (hasEnded(app)) impossible(state, `app ${id} has ended already`);
  const from = app.queue!;
  countRunnable(state, app, -1);
  how(app);
  countRunnable(state, app, 1);
  for (const task of app.tasks) recountPending(state, task);
  touchApp(state, app);
  notifyAppChanged(state, app, from);
  return app;
}

export function appAdmitted(state: Cluster, { app: id, gate }: AppAdmitted): void {
  change(state, id, (app) => {
    if (!app.gate) impossible(state, `app ${id} waits at no gate`);
    app.gate = gate;
    stopAwaiting(state, app);
  });
}

/**
 * Moves an app to another leaf. Its containers keep running and are charged to the new leaf. It leaves its
 * reservation.
 */
function move(state: Cluster, app: App, leaf: Queue): void {
  const live = liveContainersOf(app);
  for (const task of app.tasks) {
    trimHolds(state, task.holds, 0);
    dropLimitHolds(state, task);
    setPending(task, 0);
  }
  updateAsking(state, app);
  // Keep its partitions referenced meanwhile. One that only this app uses would be removed and created anew, while
  // watchers still hold the old object.
  const partitions = app.tasks.map(({ account }) => account!.leaf.partition);
  for (const partition of partitions) partition.references++;
  for (const container of live) unchargeAccounts(state, container);
  releaseAccounts(state, app);
  leaveQueue(state, app);
  setReservation(app, undefined);
  joinQueue(app, leaf);
  for (const task of app.tasks) task.account = accountFor(state, app, task.record);
  for (const container of live) chargeAccounts(state, container);
  for (const partition of partitions) releasePartition(state, partition);
}

export function appUpdated(state: Cluster, { app: id, queue: path, priority, maxRuntime }: AppUpdated): void {
  change(state, id, (app) => {
    if (path !== app.queuePath) move(state, app, knownLeaf(state, path));
    app.priority = priority;
    if (maxRuntime !== undefined) setMaxRuntime(state, app, maxRuntime);
  });
}

export function appPaused(state: Cluster, { app: id, seconds }: AppPaused): void {
  change(state, id, (app) => {
    app.pause = { seq: state.seq, untilMs: state.atMs + seconds * 1000 };
  });
}

export function appResumed(state: Cluster, { app: id }: AppResumed): void {
  change(state, id, (app) => {
    if (!app.pause) impossible(state, `app ${id} is not paused`);
    app.pause = undefined;
  });
}

export function appEnded(state: Cluster, event: AppEnded): void {
  const ended = change(state, event.app, (app) => {
    app.state = event.state;
    app.message = event.message;
    if (event.reason) app.failure = { reason: event.reason, exitCode: event.exitCode };
    app.endedAtMs = state.atMs;
    app.endSeq = state.seq;
    stopAwaiting(state, app);
    noteEnding(state, event);
    app.pause = undefined;
  });
  closeIfOver(state, ended);
}
