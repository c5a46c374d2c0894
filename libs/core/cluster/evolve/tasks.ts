import {
  type AppSubmitted,
  type TaskReady,
  type TaskRecord,
  type TaskSet,
  type TaskWaiting,
  taskAfter,
} from '#contracts';
import { isSameJson } from '#core/collections/same-json';
import { addPending, partitionNamed, releaseUserAccount, retainUserAccount } from '../accounts';
import type { Cluster } from '../cluster';
import type { App, Task, UserAccount } from '../entities';
import { countPending, hasEnded, isBlocked, taskNamed } from '../tasks';
import { countWaiting } from '../waiting-kinds';
import { knownApp, knownTask, touchApp } from './changes';
import { recountBlockedKind } from './dependencies';
import { makeRoomForKinds } from './free-kinds';
import { trimHolds } from './holds';
import { impossible } from './impossible';
import { dropLimitHolds } from './limit-holds';
import { countTask } from './owners';
import { updateAsking } from './queue-users';

export function accountFor(state: Cluster, app: App, record: TaskRecord): UserAccount | undefined {
  return app.queueUser && retainUserAccount(partitionNamed(state, record.partition ?? ''), app.queueUser);
}

export function setPending(task: Task, pending: number): void {
  const more = pending - task.pending;
  if (more === 0) return;
  addPending(task.account!, task.shape.vector, more);
  if (task.pending === 0 || pending === 0) countWaiting(task, pending > 0 ? 1 : -1);
  task.pending = pending;
  task.app.pending += more;
}

/** Recomputes a task's pending count, and updates the sums and holds that depend on it. */
export function recountPending(state: Cluster, task: Task): void {
  setPending(task, countPending(task));
  if (task.blockedKind !== undefined || isBlocked(task)) recountBlockedKind(task);
  trimHolds(state, task.holds, task.pending);
  updateAsking(state, task.app);
  if (task.pending > 0) {
    task.waitingSinceMs ??= state.atMs;
  } else {
    task.waitingSinceMs = undefined;
    task.waitingReason = undefined;
    if (task.limitHolds) dropLimitHolds(state, task);
  }
  for (const watcher of state.watchers) watcher.taskChanged?.(task);
}

/** The new task has nothing pending until `recountPending` is called. */
export function addTask(state: Cluster, app: App, record: TaskRecord, setAt: number): Task {
  const task: Task = {
    // What a grant reads comes first, so that it takes few cache lines.
    app,
    ordinal: app.tasks.length,
    record,
    setAt,
    shape: state.shapeOf(record.resources, record.devices),
    account: accountFor(state, app, record),
    blockedKind: undefined,
    nextIndex: 0,
    repeats: [],
    pending: 0,
    running: 0,
    runningContainers: undefined,
    waitingSinceMs: undefined,
    holds: [],
    limitHolds: undefined,
    round: undefined,
    ready: undefined,
    stoppingContainers: undefined,
    done: 0,
    failed: 0,
    waitingReason: undefined,
    noHoldUntilMs: undefined,
    stalls: undefined,
    delayed: undefined,
    failedIndexes: undefined,
    wasPreempted: undefined,
  };
  // Most apps have one task, and `push` would make room for 17.
  if (task.ordinal === 0) app.tasks = [task];
  else app.tasks.push(task);
  if (record.after) app.ordersTasks = true;
  countTask(state, task, 1);
  if (record.command) state.uids.assign(app.user);
  return task;
}

export function taskAdded(state: Cluster, event: TaskSet): void {
  const app = knownApp(state, event.app);
  if (hasEnded(app) || taskNamed(app, event.task.name))
    impossible(state, `${event.task.name} cannot be added`);
  makeRoomForKinds(state, [event.task]);
  const task = addTask(state, app, event.task, state.seq);
  state.mix.learn(task);
  recountPending(state, task);
  touchApp(state, app);
}

/** The event that serves as the submission would keep the tasks' first records in memory. */
function dropFirstRecords(app: App): void {
  if (!('tasks' in app.submission)) return;
  const { master: _master, tasks: _tasks, ...submission } = app.submission as AppSubmitted;
  app.submission = submission;
}

export function taskChanged(state: Cluster, event: TaskSet): void {
  const task = knownTask(state, event.app, event.task.name);
  const record = taskAfter(event, task.record);
  if (hasEnded(task.app)) impossible(state, `app ${event.app} has ended`);
  makeRoomForKinds(state, [record]);
  dropFirstRecords(task.app);
  const asksForOther =
    JSON.stringify({ ...record, count: 0 }) !== JSON.stringify({ ...task.record, count: 0 });
  if (asksForOther || record.gang) {
    trimHolds(state, task.holds, 0);
    dropLimitHolds(state, task);
  }
  const pendingBefore = asksForOther ? 0 : task.pending;
  setPending(task, 0);
  const before = task.account!;
  task.account = accountFor(state, task.app, record);
  releaseUserAccount(state, before);
  countTask(state, task, -1);
  if (record.after) task.app.ordersTasks = true;
  if (task.ready && !isSameJson(record.after, task.record.after)) task.ready = undefined;
  task.record = record;
  task.setAt = state.seq;
  task.shape = state.shapeOf(record.resources, record.devices);
  countTask(state, task, 1);
  recountPending(state, task);
  state.mix.learn(task, task.pending - pendingBefore);
  touchApp(state, task.app);
}

export function taskReady(state: Cluster, event: TaskReady): void {
  const task = knownTask(state, event.app, event.task);
  if (hasEnded(task.app) || !task.record.after || task.ready)
    impossible(state, `task ${event.task} waits for no other`);
  task.ready = true;
  recountPending(state, task);
  touchApp(state, task.app);
}

export function taskWaiting(state: Cluster, event: TaskWaiting): void {
  const task = knownTask(state, event.app, event.task);
  if (task.pending === 0) impossible(state, `task ${event.task} does not wait`);
  task.waitingReason = event.reason;
}
