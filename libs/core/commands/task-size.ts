import type { TaskRecord, TaskSet } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import type { App } from '#core/cluster/entities';
import { isSameJson } from '#core/collections/same-json';

/** A shorter field is repeated in each change of its task, which keeps the usual event whole. */
const maxRepeatedBytes = 4096;
const listFields = ['nodes', 'racks', 'avoid', 'attributes', 'indexes'] as const;

const sizes = new WeakMap<TaskRecord, number>();

function sizeOf(record: TaskRecord): number {
  let size = sizes.get(record);
  if (size === undefined) sizes.set(record, (size = Buffer.byteLength(JSON.stringify(record))));
  return size;
}

/** Requests add up in an app's tasks, and what a later one costs grows with them. */
export function requireTasksFit({ tasks }: App, changed: TaskRecord[]): void {
  if (changed.length === 0) return;
  const names = new Set(changed.map(({ name }) => name));
  let bytes = changed.reduce((sum, record) => sum + sizeOf(record), 0);
  for (const { record } of tasks) if (!names.has(record.name)) bytes += sizeOf(record);
  if (bytes <= limits.appTaskBytes) return;
  if (bytes <= tasks.reduce((sum, { record }) => sum + sizeOf(record), 0)) return;
  throw new Refusal(
    'invalid',
    `tasks: an app's tasks may take ${limits.appTaskBytes} bytes together; list fewer nodes, racks or attributes, or use another app.`,
  );
}

/** A changed task as its event has it: without the long fields that stay as they were. */
export function withoutRepeats(record: TaskRecord, before: TaskRecord): Pick<TaskSet, 'task' | 'kept'> {
  const kept = listFields.filter(
    (field) =>
      record[field] &&
      JSON.stringify(record[field]).length > maxRepeatedBytes &&
      isSameJson(record[field], before[field]),
  );
  if (kept.length === 0) return { task: record };
  const emptied = Object.fromEntries(kept.map((field) => [field, field === 'attributes' ? {} : []]));
  return { task: { ...record, ...emptied }, kept };
}
