import type { ContainerView } from '#lib/contracts';
import type { IndexHead, IndexRow } from '#lib/history';
import type { ArchivedApp, Batch, Commit, SnapshotHead } from '#lib/replica';
import type { ServiceName } from '#lib/wire';

/** As a trip through the database would: nothing is shared with the caller, and undefined fields go. */
export function copy<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}

/** What Postgres would hold. */
export class Tables {
  readonly commits: Commit[] = [];
  readonly payloads = new Map<string, string>();
  readonly apps = new Map<string, ArchivedApp>();
  readonly containers: ContainerView[] = [];
  readonly seatEpochs: Partial<Record<ServiceName, number>> = {};
  index: { head?: IndexHead; rows: IndexRow[] } = { rows: [] };
  snapshots: { head: SnapshotHead; parts: string[] }[] = [];

  /** The index of the first commit that ends at or after a position. */
  indexOf(seq: number): number {
    let low = 0;
    let high = this.commits.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.commits[middle]?.lastSeq ?? Infinity) < seq) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Writes all of the batch or none of it. */
  insert(batch: Batch): void {
    let head = this.commits.at(-1)?.lastSeq ?? 0;
    for (const { firstSeq, lastSeq } of batch.commits) {
      if (firstSeq !== head + 1 || lastSeq < firstSeq) {
        throw new Error(`A commit of ${firstSeq} to ${lastSeq} cannot follow position ${head}.`);
      }
      head = lastSeq;
    }
    for (const commit of batch.commits) this.commits.push({ ...commit });
    for (const { hash, body } of batch.payloads) if (!this.payloads.has(hash)) this.payloads.set(hash, body);
    for (const row of copy(batch.apps)) if (!this.apps.has(row.app.id)) this.apps.set(row.app.id, row);
    for (const container of copy(batch.containers)) this.containers.push(container);
  }
}
