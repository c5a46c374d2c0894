import type { LoggedEvent } from '#contracts';
import { keyOf } from './indexer';
import { type SubjectKind, subjectKinds } from './keys';
import { readerOf } from './logged';
import type { Catalog, IndexRow } from './ports';
import { unpackPositions } from './positions';

/** An event must be about each subject that is given, and about one of a list. Queues are full paths. */
export type Subjects = Partial<Record<SubjectKind, string | string[]>>;

/** A row takes up to about 100 kB, and eight times that once unpacked. */
const maxRowsAtOnce = 64;
const positionsAtOnce = 5000;

/** Gives the first position at or after one, or Infinity. Calls must not go backwards. */
export type Seek = (seq: number) => Promise<number>;

/** Seeks within one key's index rows. Only the current row is unpacked; rows that a seek skips never are. */
export function seekIn(catalog: Catalog, key: string, toSeq: number): Seek {
  let [rows, rowsAtOnce, exhausted] = [new Array<IndexRow>(), 2, false];
  let [seqs, place] = [new Array<number>(), 0];
  return async (seq) => {
    if (seq > toSeq) return Infinity;
    if ((seqs.at(-1) ?? -1) < seq) {
      rows = rows.filter(({ lastSeq }) => lastSeq >= seq);
      if (rows.length === 0 && !exhausted) {
        rowsAtOnce = Math.min(2 * rowsAtOnce, maxRowsAtOnce);
        rows = await catalog.indexRows(key, seq, rowsAtOnce);
        exhausted = rows.length < rowsAtOnce;
      }
      [seqs, place] = [rows[0] ? unpackPositions(rows[0].lastSeq, rows[0].positions) : [], 0];
    }
    while (seqs[place]! < seq) place++;
    return seqs[place] ?? Infinity;
  };
}

export function anyOf(seeks: Seek[]): Seek {
  return seeks.length === 1
    ? seeks[0]!
    : async (seq): Promise<number> => Math.min(...(await Promise.all(seeks.map((seek) => seek(seq)))));
}

/** Intersects sorted lists of positions: each seeks to the furthest position of the others, until all agree. */
function allOf(seeks: Seek[]): Seek {
  return async (from) => {
    let seq = from;
    for (let agreed = 0, turn = 0; agreed < seeks.length && seq < Infinity; turn++) {
      const found = await seeks[turn % seeks.length]!(seq);
      [agreed, seq] = [found === seq ? agreed + 1 : 1, found];
    }
    return seq;
  };
}

export async function* eventsAt(catalog: Catalog, seqs: number[]): AsyncGenerator<LoggedEvent> {
  for (let place = 0; place < seqs.length;) {
    const commits = await catalog.commitsHolding(seqs.slice(place));
    if (commits.length === 0) return;
    for (const commit of commits) {
      const read = readerOf(commit);
      for (; seqs[place]! <= commit.lastSeq; place++) yield read(seqs[place]!);
    }
  }
}

/** The events between two positions, both included, in order. The index must reach `toSeq`. */
export async function* search(
  catalog: Catalog,
  subjects: Subjects,
  fromSeq: number,
  toSeq: number,
): AsyncGenerator<LoggedEvent> {
  const given = subjectKinds.filter(
    (kind) => subjects[kind] !== undefined && !(kind === 'queue' && subjects.queue === 'root'),
  );
  const seek = allOf(
    given.map((kind) =>
      anyOf([subjects[kind]!].flat().map((name) => seekIn(catalog, keyOf(kind, name), toSeq))),
    ),
  );
  // Most callers stop after a page, so the first batches are small.
  for (
    let [seq, batchSize] = [await seek(fromSeq), 128];
    seq <= toSeq;
    batchSize = Math.min(4 * batchSize, positionsAtOnce)
  ) {
    const seqs: number[] = [];
    for (; seq <= toSeq && seqs.length < batchSize; seq = await seek(seq + 1)) seqs.push(seq);
    yield* eventsAt(catalog, seqs);
  }
}
