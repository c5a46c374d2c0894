import type { Cluster } from '#core/cluster/cluster';
import type { Container, Node, Task } from '#core/cluster/entities';
import { covers, hasStarted, startMsOf } from '#core/cluster/maintenance';
import { secondsPastRuntime } from '#core/cluster/stop-times';
import type { Shape } from '#core/resources/shape';

// Before a node's maintenance, only work that ends in time starts there. What a task could outlast is given as one time:
// the latest start of a window, on any node, that comes before its end. Tasks with the same such time are kept from the
// same nodes and instances, whatever their `maxRuntime`, and so share a search until that time changes.

/** The most that a node gets to stop a process at its `maxRuntime`. A lease ends at once. */
const graceMsOf = (state: Cluster, { record }: Task): number =>
  record.command ? secondsPastRuntime(state) * 1000 : 0;

/** For how long a container of the task may keep its room. */
export function longestStayMsOf(state: Cluster, task: Task): number {
  return (task.record.maxRuntime ?? Infinity) * 1000 + graceMsOf(state, task);
}

/** How many of some times, which are in order, are before a time. */
function countBefore(times: readonly number[], atMs: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle]! < atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The latest start of a planned window before a time. */
export function lastWindowBefore({ maintenance: { startsMs } }: Cluster, endMs: number): number | undefined {
  return startsMs.length === 0 ? undefined : startsMs[countBefore(startsMs, endMs) - 1];
}

/** The latest start of a window that a container of the task could outlast, were it granted at `startMs`. */
export function outlastedBy(state: Cluster, task: Task, startMs: number): number | undefined {
  if (state.maintenance.nodes.size === 0) return undefined;
  const lastMs = lastWindowBefore(state, startMs + longestStayMsOf(state, task));
  // One without a `maxRuntime` outlasts every window, so one more need not change its key.
  return lastMs !== undefined && task.record.maxRuntime === undefined ? Number.MAX_SAFE_INTEGER : lastMs;
}

/** When a task that still waits will no longer end before one more window. */
export function outlastsMoreAtMs(state: Cluster, task: Task, nowMs: number): number {
  const { maintenance } = state;
  if (maintenance.nodes.size === 0) return Infinity;
  const [{ startsMs }, stayMs] = [maintenance, longestStayMsOf(state, task)];
  const nextMs = startsMs[countBefore(startsMs, nowMs + stayMs)];
  return nextMs === undefined ? Infinity : Math.floor(Math.max(nowMs, nextMs - stayMs)) + 1;
}

/** The part of a key that keeps apart tasks which could outlast different windows. */
export function maintenanceKeyOf(state: Cluster, task: Task, startMs: number): string {
  const outlastsMs = outlastedBy(state, task, startMs);
  return outlastsMs === undefined ? '' : `<${outlastsMs}>`;
}

/** When the whole of a node next goes into maintenance. */
export function closesAtMs({ maintenance }: Node): number {
  let atMs = Infinity;
  for (const window of maintenance ?? [])
    if (!window.devices && !hasStarted(window)) atMs = Math.min(atMs, startMsOf(window));
  return atMs;
}

/** The same ask, for only those instances whose maintenance starts after a time. */
export function onInstancesOpenAfter(shape: Shape, outlastsMs: number): Shape {
  if (shape.devices.length === 0) return shape;
  return { ...shape, devices: shape.devices.map((ask) => ({ ...ask, outlastsMs })) };
}

/** The same nodes in the same order, but with those last that have a maintenance window. */
export function maintainedLast(nodes: Node[]): Node[] {
  const last = nodes.filter(({ maintenance }) => maintenance);
  return last.length === 0 ? nodes : [...nodes.filter(({ maintenance }) => !maintenance), ...last];
}

/**
 * The latest time at which a live container's `maxRuntime` may run out, so that it is gone before maintenance of its
 * node or of one of its devices. It is Infinity if none is planned, and past if one has started.
 */
export function mayRunUntilMs(state: Cluster, { node, binding, task }: Container): number {
  const starts = (node?.maintenance ?? []).filter((window) => covers(window, binding)).map(startMsOf);
  return Math.min(...starts) - graceMsOf(state, task);
}
