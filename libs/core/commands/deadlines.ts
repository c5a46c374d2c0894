import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, AutoCreatedQueue, Container, DelayedRetry, Queue, Task } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import { secondsToStop } from '#core/cluster/stop-times';
import { expiresAtMs, hasEnded } from '#core/cluster/tasks';
import type { Watcher } from '#core/cluster/watcher';
import { DeadlineQueue } from '#core/collections/deadline-queue';
import { type Diagnosis, codeOf } from '#core/placement/diagnosis';
import { endApp, endAppIfDone } from './end-app';
import { stopContainer } from './end-container';

/**
 * The scheduler's timers: containers' `maxRuntime` and stops, pauses before retries, apps' lifetimes, empty auto-created queues, and checks of why
 * tasks wait. Add it to the state's watchers.
 */
export class Deadlines implements Watcher {
  private readonly runtimes = new DeadlineQueue<Container>();
  private readonly stops = new DeadlineQueue<Container>();
  private readonly retries = new DeadlineQueue<{ task: Task; retry: DelayedRetry }>();
  private readonly waitChecks = new DeadlineQueue<Task>();
  private readonly lifetimes = new DeadlineQueue<App>();
  private emptyQueues = new DeadlineQueue<AutoCreatedQueue>();

  /** No decision depends on `task.waiting` events, so what-if saves their cost with `logsWaitReasons` false. */
  constructor(
    private readonly state: Cluster,
    private readonly logsWaitReasons = true,
  ) {
    this.configured();
    for (const app of state.apps.values()) {
      if (app.queue) this.appChanged(app, app.queue);
      for (const task of app.tasks) {
        this.taskChanged(task);
        for (const retry of task.delayed?.values() ?? []) this.scheduleRetry(task, retry);
      }
    }
    for (const node of state.nodes.values())
      for (const container of node.containers) this.containerChanged(container);
  }

  get nextAtMs(): number {
    return Math.min(
      this.runtimes.nextAtMs,
      this.stops.nextAtMs,
      this.retries.nextAtMs,
      this.waitChecks.nextAtMs,
      this.lifetimes.nextAtMs,
      this.emptyQueues.nextAtMs,
    );
  }

  configured(): void {
    this.emptyQueues = new DeadlineQueue();
    for (const path of this.state.autoCreated.keys()) this.scheduleRemoval(this.state.queues.get(path)!);
  }

  appChanged(app: App, from: Queue): void {
    const atMs = expiresAtMs(app);
    if (hasEnded(app)) this.lifetimes.remove(app);
    else if (atMs !== undefined) this.lifetimes.set(app, atMs, [app.seq, 0]);
    for (const queue of [from, app.queue]) if (queue?.settings.autoCreated) this.scheduleRemoval(queue);
  }

  taskChanged(task: Task): void {
    if (task.pending === 0) this.waitChecks.remove(task);
    else if (this.logsWaitReasons && !this.waitChecks.has(task))
      this.scheduleWaitCheck(task, this.state.atMs);
  }

  containerChanged(container: Container): void {
    const { maxRuntime, startedAtMs, seq, task } = container;
    const retry = task.delayed?.get(container.index);
    if (retry?.cause === this.state.seq) this.scheduleRetry(task, retry);
    if (container.state === 'stopping' && container.stuckAtMs === undefined) {
      if (!this.stops.has(container))
        this.stops.set(container, container.stopByMs ?? this.state.atMs + secondsToStop(this.state) * 1000, [
          seq,
          0,
        ]);
    } else if (container.state !== 'running') this.stops.remove(container);
    if (maxRuntime === undefined) return;
    if (container.state === 'running')
      this.runtimes.set(container, startedAtMs + maxRuntime * 1000, [seq, 0]);
    else this.runtimes.remove(container);
  }

  /** Ends one app, container, pause or queue whose time is up. Returns false if there is none. */
  endOverdue(draft: Draft): boolean {
    return (
      this.endApp(draft) ||
      this.stopContainer(draft) ||
      this.markStuck(draft) ||
      this.askAgain(draft) ||
      this.removeQueue(draft)
    );
  }

  private endApp(draft: Draft): boolean {
    const app = this.lifetimes.takeDue(draft.nowMs);
    if (!app) return false;
    const message = `The app passed its lifetime of ${app.submission.lifetime} s.`;
    endApp(draft, app, { state: 'killed', message }, { cause: app.seq });
    return true;
  }

  private scheduleRetry(task: Task, retry: DelayedRetry): void {
    this.retries.set({ task, retry }, retry.dueAtMs, [retry.cause, 0]);
  }

  private askAgain(draft: Draft): boolean {
    const due = this.retries.takeDue(draft.nowMs);
    if (!due) return false;
    const [{ app, record }, { cause, index }] = [due.task, due.retry];
    // Another leader may have ended this pause meanwhile.
    const waits = !hasEnded(app) && due.task.delayed?.get(index) === due.retry;
    if (waits) draft.emit({ type: 'retry.due', cause, app: app.id, task: record.name, index });
    return true;
  }

  private removeQueue(draft: Draft): boolean {
    const created = this.emptyQueues.takeDue(draft.nowMs);
    if (created) draft.emit({ type: 'queue.removed', cause: created.seq, queue: created.path });
    return created !== undefined;
  }

  private scheduleRemoval({ path, apps, children, parent }: Queue): void {
    const created = this.state.autoCreated.get(path)!;
    const { expiry } = parent!.settings.written.autoCreate!;
    if (apps > 0 || children.length > 0 || expiry === 0) this.emptyQueues.remove(created);
    else this.emptyQueues.set(created, created.emptySinceMs + expiry * 1000, [created.seq, 0]);
  }

  private stopContainer(draft: Draft): boolean {
    const container = this.runtimes.takeDue(draft.nowMs);
    if (!container) return false;
    stopContainer(draft, container, { reason: 'timeout' }, { cause: container.seq });
    endAppIfDone(draft, container.task.app, container.changed);
    return true;
  }

  private markStuck(draft: Draft): boolean {
    const container = this.stops.takeDue(draft.nowMs);
    if (!container) return false;
    const { changed: cause, task, nodeId: node } = container;
    draft.emit({ type: 'container.stuck', cause, container: containerId(container), app: task.app.id, node });
    return true;
  }

  /** Checks why one task waits, and logs the reason if it has changed. Returns false if no check is due. */
  checkWaitingTask(draft: Draft, diagnosis: Diagnosis): boolean {
    const task = this.waitChecks.takeDue(draft.nowMs);
    if (!task) return false;
    this.scheduleWaitCheck(task, draft.nowMs);
    const reason = codeOf(diagnosis.obstacleOf(task));
    if (reason !== task.waitingReason) {
      draft.emit({
        type: 'task.waiting',
        cause: task.setAt,
        app: task.app.id,
        task: task.record.name,
        reason,
      });
    }
    return true;
  }

  /** A task is checked after waiting 1, 2, 4, ... seconds, so a long wait costs few events. */
  private scheduleWaitCheck(task: Task, afterMs: number): void {
    const sinceMs = task.waitingSinceMs!;
    let ageMs = 1000;
    while (sinceMs + ageMs <= afterMs) ageMs *= 2;
    this.waitChecks.set(task, sinceMs + ageMs, [task.app.seq, task.ordinal]);
  }
}
