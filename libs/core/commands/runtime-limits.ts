import { type TaskRecord, countIndexes } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { App, Task } from '#core/cluster/entities';
import { hasFinished } from '#core/cluster/tasks';
import { isSameJson } from '#core/collections/same-json';
import { defaultRuntimeIn } from '#core/queues/default-runtime';
import { durationText } from '#core/queues/format-settings';
import type { QueueSettings } from '#core/queues/tree';

export function isPastMaxRuntime({ maxRuntime }: QueueSettings, seconds = Infinity): boolean {
  return maxRuntime > 0 && seconds > maxRuntime;
}

export function maxRuntimeText({ path, maxRuntime }: QueueSettings): string {
  return `the maxRuntime of ${path}, ${durationText(maxRuntime)}`;
}

function asksForMore({ count, retries = 0, resources }: TaskRecord, before: TaskRecord): boolean {
  return count > before.count || retries > (before.retries ?? 0) || !isSameJson(resources, before.resources);
}

/**
 * Holds a new record, which has the `maxRuntime` that was asked for or else the earlier one, to its queue's limits.
 * What an admin or an earlier configuration allowed a task stays, but only until the task asks for more.
 */
export function limitRuntime(
  record: TaskRecord,
  leaf: QueueSettings,
  isStated: boolean,
  field: string,
  before: TaskRecord | undefined,
): void {
  const { maxRuntime } = record;
  if (maxRuntime !== undefined && !isPastMaxRuntime(leaf, maxRuntime)) return;
  if (before && maxRuntime === before.maxRuntime && !asksForMore(record, before)) return;
  if (isStated) {
    const message = `${field}.maxRuntime: ${durationText(maxRuntime!)} is above ${maxRuntimeText(leaf)}; ask for less, or choose another queue.`;
    throw new Refusal('invalid', message);
  }
  record.maxRuntime = maxRuntime === undefined ? defaultRuntimeIn(leaf) : leaf.maxRuntime;
  record.runtimeByDefault = true;
}

/** A warning if a change of a task has brought it under its queue's limits. */
export function loweredRuntime(record: TaskRecord, before: TaskRecord | undefined, field: string): string[] {
  if (!before || !record.runtimeByDefault || record.maxRuntime === before.maxRuntime) return [];
  return [`${field}.maxRuntime: its queue gives new containers ${durationText(record.maxRuntime!)}.`];
}

/** A task has nothing pending while it waits for a gate, a pause, its master or another task. */
function mayRunMore(task: Task): boolean {
  const { record, done, failed, nextIndex, repeats } = task;
  return (
    Math.min(done + failed, nextIndex) < countIndexes(record) || repeats.length > 0 || !hasFinished(task)
  );
}

/** Why the work that an app has left may not go on in a queue as it is. */
export function runtimeProblemIn(leaf: QueueSettings, { tasks }: App): string | undefined {
  if (leaf.maxRuntime === 0) return undefined;
  for (const task of tasks) {
    const work = [...(task.runningContainers ?? []), ...(mayRunMore(task) ? [task.record] : [])];
    const long = work.find(({ maxRuntime }) => isPastMaxRuntime(leaf, maxRuntime));
    if (!long) continue;
    const length = long.maxRuntime === undefined ? 'without a limit' : `for ${durationText(long.maxRuntime)}`;
    return `task ${quote(task.record.name)} may run ${length}, which is above ${maxRuntimeText(leaf)}`;
  }
  return undefined;
}
