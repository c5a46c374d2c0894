import type { Catalog, IndexHead, IndexRow } from '#audit/history/ports';
import type { Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { dueForRetirement } from '#core/cluster/evolve/retirement';
import { snapshotFormat, snapshotOf } from '#core/cluster/snapshot';
import { appView } from '#core/views/apps';
import type { ArchivedApp, Commit, Position, SnapshotHead, StateStore, Tail } from '#runtime/replica/ports';
import { CommitFile } from './commit-file';
import { KeyedFile, type KeyedRecord } from './keyed-file';

/** A snapshot is due once the log has grown by this many times the size of the last, which bounds their cost. */
const logPerSnapshot = 4;

/** What the database holds for the audit service, derived from an export and kept in working files. */
export class ExportTables implements Catalog, StateStore {
  private readonly commits = new CommitFile();
  private readonly derived = new KeyedFile();
  private readonly snapshotHeads: SnapshotHead[] = [];
  private head: IndexHead | undefined;
  private lastAtMs = 0;
  private logBytes = 0;
  private logEvents = 0;
  private snapshotDueSeq = 0;

  /** The caller has checked that it follows the last one. */
  addCommit(commit: Commit): void {
    this.commits.add(commit);
    [this.lastAtMs, this.logEvents] = [commit.atMs, commit.lastSeq];
    this.logBytes += commit.events.length;
  }

  /** Given the state just before each event, it archives the apps that the scheduler archived then. */
  archive(state: Cluster, event: Event): void {
    if (event.type !== 'history.retired') return;
    for (const app of dueForRetirement(state, event.cause).apps) {
      const entry: ArchivedApp = { app: appView(state, app), fingerprint: app.submission.fingerprint };
      this.derived.add(`archive ${app.id}`, state.seq, Buffer.from(JSON.stringify(entry)));
    }
  }

  /** The state must be that at the index's head. */
  snapshotIfDue(state: Cluster): void {
    if (!this.head || state.seq < this.snapshotDueSeq) return;
    const { seq, hash } = this.head;
    let [parts, bytes] = [0, 0];
    for (const part of snapshotOf(state)) {
      this.derived.add(`snapshot ${seq} ${parts++}`, seq, Buffer.from(part));
      bytes += part.length;
    }
    this.snapshotHeads.unshift({ seq, hash, parts, format: snapshotFormat });
    this.snapshotDueSeq = seq + (logPerSnapshot * bytes * this.logEvents) / this.logBytes;
  }

  close(): void {
    this.commits.close();
    this.derived.close();
  }

  /** An export never changes, so every position that was read from it is on its chain. */
  read({ seq }: Position): Promise<Tail> {
    return Promise.resolve({ onChain: true, ...this.commits.pageAfter(seq) });
  }

  archivedApps(ids: string[]): Promise<ArchivedApp[]> {
    const texts = ids.flatMap((id) => this.derived.textOf(`archive ${id}`) ?? []);
    return Promise.resolve(texts.map((text) => JSON.parse(text) as ArchivedApp));
  }

  commitAt(seq: number): Promise<Commit | undefined> {
    return Promise.resolve(this.commits.holding(seq));
  }

  snapshots(): Promise<SnapshotHead[]> {
    return Promise.resolve([...this.snapshotHeads]);
  }

  snapshotPart({ seq }: SnapshotHead, index: number): Promise<string | undefined> {
    return Promise.resolve(this.derived.textOf(`snapshot ${seq} ${index}`));
  }

  markDamaged({ seq }: SnapshotHead): Promise<void> {
    return Promise.reject(new Error(`The snapshot that was made at position ${seq} does not load`));
  }

  nowMs(): Promise<number> {
    return Promise.resolve(this.lastAtMs);
  }

  seqAt(atMs: number, fromSeq = 0): Promise<number> {
    return Promise.resolve(this.commits.seqAt(atMs, fromSeq));
  }

  commitsHolding(seqs: number[]): Promise<Commit[]> {
    return Promise.resolve(this.commits.pageHolding(seqs));
  }

  indexHead(): Promise<IndexHead | undefined> {
    return Promise.resolve(this.head);
  }

  extendIndex(from: number, to: IndexHead, rows: IndexRow[]): Promise<boolean> {
    if (from !== (this.head?.seq ?? 0)) return Promise.resolve(false);
    for (const { key, lastSeq, positions } of rows) this.derived.add(`index ${key}`, lastSeq, positions);
    this.head = to;
    return Promise.resolve(true);
  }

  clearIndex(): Promise<void> {
    return Promise.reject(new Error("An export's index is built once, and cannot be out of date"));
  }

  indexRows(key: string, fromSeq: number, limit: number): Promise<IndexRow[]> {
    const first: KeyedRecord[] = [];
    for (const record of this.derived.recordsOf(`index ${key}`)) {
      if (record.seq < fromSeq) break;
      if (first.unshift(record) > limit) first.pop();
    }
    return Promise.resolve(first.map((record) => ({ key, lastSeq: record.seq, positions: record.value() })));
  }
}
