import type { AppEnded, Configuration, EndReason, TaskRecord } from '#contracts';
import type { Booking } from './booking-access';
import type { WatchedNode } from './node-access';
import type { Owned } from './rights';

// An end that has a `cause` in place of `by` is Allot's own doing, and needs a ground that the log shows.

export interface WatchedTask {
  record: TaskRecord;
  /** The lowest `count` that it has had. */
  leastCount: number;
  running: number;
  /** Indexes that will not run again, and those of them that are out of retries. */
  settled: number;
  failed: number;
  /** A container has ended without success since the last grant, which stops a gang. */
  broken: boolean;
}

export interface WatchedApp extends Owned {
  seq: number;
  sinceMs: number;
  lifetime: number | undefined;
  open: boolean;
  ended: boolean;
  running: number;
  occurrence: Booking['occurrence'] | undefined;
  master: WatchedTask | undefined;
  tasks: Map<string, WatchedTask>;
}

export interface WatchedContainer {
  seq: number;
  sinceMs: number;
  maxRuntime: number | undefined;
  stopping: boolean;
  app: WatchedApp;
  task: WatchedTask;
  node: WatchedNode;
}

const isOver = (sinceMs: number, seconds: number | undefined, atMs: number): boolean =>
  atMs >= sinceMs + (seconds ?? Infinity) * 1000;

export function hasGroundToEnd(
  app: WatchedApp,
  { state, cause }: AppEnded,
  { appExpiry }: Configuration,
  atMs: number,
): boolean {
  if (state === 'killed') {
    if (cause === app.seq) return isOver(app.sinceMs, app.lifetime, atMs);
    return cause !== undefined && cause === app.occurrence?.killsAt;
  }
  const { master, open } = app;
  const tasks = [...app.tasks.values()];
  if (state === 'succeeded') {
    if (master) return master.settled > master.failed;
    return !open && app.running === 0 && tasks.every((task) => task.settled >= task.leastCount);
  }
  if (appExpiry > 0 && tasks.some(({ running, record }) => running > 0 && !record.command)) return true;
  if (master) return master.failed > 0;
  return !open && tasks.some(({ failed, record }) => failed > (record.maxFailures ?? 0));
}

export function hasGroundToStop(container: WatchedContainer, reason: EndReason, atMs: number): boolean {
  const { app, task, node } = container;
  // Preemption has an audit of its own.
  if (container.stopping || reason === 'preempted') return true;
  if (reason === 'killed') return app.ended || (task.broken && task.record.gang === true);
  if (reason === 'timeout') return isOver(container.sinceMs, container.maxRuntime, atMs);
  return reason === 'node-lost' && (node.downAt > container.seq || node.drain?.timed === true);
}
