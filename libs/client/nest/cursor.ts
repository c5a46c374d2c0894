import { inspect } from 'node:util';
import { Refusal } from '#contracts/wire';

/** Every event up to `after` has been handled. With `epoch`, a restore that took that position back is noticed. */
export interface Cursor {
  after: number;
  epoch?: number;
}

export interface CursorStore {
  /** The cursor that was saved last, or nothing at the first start. */
  load(): Cursor | null | undefined | Promise<Cursor | null | undefined>;
  /** Calls never overlap. A promise is awaited. */
  save(cursor: Required<Cursor>): unknown;
}

const isAtLeast = (least: number, value: number): boolean => Number.isSafeInteger(value) && value >= least;

/** A wrong cursor must not pass for a missing one, which would skip everything up to now. */
export function checkedCursor(given: Cursor, source: string): Cursor {
  const [after, epoch] = [given?.after, given?.epoch ?? undefined];
  if (isAtLeast(0, after) && (epoch === undefined || isAtLeast(1, epoch))) return { after, epoch };
  throw new Refusal(
    'invalid',
    `${source} gave ${inspect(given)}, but a cursor has whole numbers, as in { after: 120, epoch: 1 }.`,
  );
}

export async function loadCursor(store: CursorStore): Promise<Cursor | undefined> {
  const saved = (await store.load()) ?? undefined;
  return saved === undefined ? undefined : checkedCursor(saved, "The cursor store's load()");
}
