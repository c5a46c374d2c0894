import type { TaskRecord } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { isSameJson } from '#core/collections/same-json';

/** A task's progress is a place in its list of indexes, so neither the list nor the count may change under it. */
export function checkIndexes(record: TaskRecord, before: TaskRecord | undefined, field: string): void {
  const { name, count, indexes = [], gang } = record;
  if (before && (before.count !== count || !isSameJson(before.indexes, indexes))) {
    const message = `${field}: a task with indexes keeps them and its count, and one without gets none; add a task under another name than ${quote(name)}.`;
    throw new Refusal('conflict', message);
  }
  if (gang) throw new Refusal('invalid', `${field}.indexes: a gang runs all its members; leave indexes out.`);
  const highest = indexes.at(-1) ?? -1;
  if (highest >= count) {
    const message = `${field}.indexes: ${highest} is not below the count, ${count}; raise the count.`;
    throw new Refusal('invalid', message);
  }
}
