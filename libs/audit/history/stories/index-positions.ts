import { limits } from '#contracts/wire';
import type { History } from '../history';
import { keyOf } from '../indexer';
import type { SubjectKind } from '../keys';
import { unpackPositions } from '../positions';

const rowsAtOnce = 250;
/** Fetching a row takes about as long as unpacking this many positions. */
const rowCostPositions = 20;

export interface Positions {
  seqs: number[];
  /** The key has more than a story reads. These are its first. */
  cut: boolean;
}

/** The positions under one key, from the index alone: a story counts by them, and fetches only those that it tells. */
export async function positionsOf(history: History, kind: SubjectKind, name: string): Promise<Positions> {
  const seqs: number[] = [];
  for (let [fromSeq, spent] = [1, 0]; ;) {
    const rows = await history.ports.catalog.indexRows(keyOf(kind, name), fromSeq, rowsAtOnce);
    for (const { lastSeq, positions } of rows) {
      if (spent + seqs.length > limits.storyPositions) return { seqs, cut: true };
      for (const seq of unpackPositions(lastSeq, positions)) if (seq <= history.present.seq) seqs.push(seq);
      spent += rowCostPositions;
      fromSeq = lastSeq + 1;
    }
    if (rows.length < rowsAtOnce) return { seqs, cut: false };
  }
}
