import type { Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { ArchiveStore, Commit, Log, Logger, Position, StateStore, Store } from '#runtime/replica/ports';

/** The positions of the events under one key, in one run of commits. */
export interface IndexRow {
  key: string;
  lastSeq: number;
  positions: Uint8Array;
}

export interface IndexHead extends Position {
  format: number;
}

/** What the audit service reads and keeps beside the log. */
export interface Catalog {
  /** The database's time. */
  nowMs(): Promise<number>;
  /** The end of the last commit at or before a time, of those from a position on; 0 if there is none. */
  seqAt(atMs: number, fromSeq?: number): Promise<number>;
  /** The commits that hold these positions, each once and in order. Bounded in size, so the last may be left out. */
  commitsHolding(seqs: number[]): Promise<Commit[]>;
  indexHead(): Promise<IndexHead | undefined>;
  /** Adds rows and moves the head, all or nothing. False, with nothing written, unless the head was at `from`. */
  extendIndex(from: number, to: IndexHead, rows: IndexRow[]): Promise<boolean>;
  clearIndex(): Promise<void>;
  /** The first `limit` rows of a key that end at or after a position. */
  indexRows(key: string, fromSeq: number, limit: number): Promise<IndexRow[]>;
}

/** All that questions need. The database gives it, and so does an export. */
export interface QuestionPorts {
  log: Pick<Log, 'read' | 'archivedApps'>;
  /** An export has no payloads, and no archive to search. */
  store: StateStore & Partial<Pick<Store, 'secret' | 'payloads'>> & Partial<ArchiveStore>;
  catalog: Catalog;
  logger: Logger;
  /** Called for each event that is indexed, with the state just before it. */
  beforeIndexing?: (state: Cluster, event: Event) => void;
}

export interface HistoryPorts extends QuestionPorts {
  log: Log;
  store: Store;
}
