import type { TaskRecord } from '#contracts';
import type { Owner, Task } from './entities';
import { restrictionKeyOf } from './restrictions';

/** Waiting tasks of one kind share the scheduler's searches. Each further kind adds to the cost of every release. */
export function kindOfAsk(shapeKey: string, record: TaskRecord): string {
  const variant = record.gang ? `x${record.count}` : record.maxRuntime;
  return variant === undefined
    ? shapeKey + restrictionKeyOf(record)
    : `${shapeKey}${restrictionKeyOf(record)} ${variant}`;
}

/** Call when a task begins (1) or ceases (-1) to have anything pending. */
export function countWaiting({ app, shape, record }: Task, sign: 1 | -1): void {
  countKind(app.owner, kindOfAsk(shape.key, record), sign);
}

export function countKind({ waitingKinds }: Owner, kind: string, sign: 1 | -1): void {
  const count = (waitingKinds.get(kind) ?? 0) + sign;
  if (count === 0) waitingKinds.delete(kind);
  else waitingKinds.set(kind, count);
}
