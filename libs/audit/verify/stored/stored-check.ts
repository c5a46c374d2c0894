import type { Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Session } from '#runtime/postgres/session';
import type { Position, Store } from '#runtime/replica/ports';

export interface BadRow {
  table: string;
  /** Its primary key, in words. */
  row: string;
  /** Ends a sentence that begins with the row, such as "is missing". */
  problem: string;
  /** The position in the log that it concerns. */
  seq: number;
}

/** In a repair, `failed` tells of what has been put right, unless it is `lasting`: the log cannot mend that. */
export type Finding =
  | { table: string; status: 'checked'; rows: number; note?: string; positions?: number[] }
  | { table: string; status: 'skipped'; reason: string }
  | { table: string; status: 'unreadable'; tables: string[]; grant: string }
  | ({ status: 'failed'; badRows: number; advice?: string; lasting?: true } & BadRow);

export interface ReplayEnd {
  position: Position;
  state: Cluster;
  /** False if the replay stopped before the log's end, so that later rows cannot be judged. */
  whole: boolean;
}

/** Compares stored data with the log while it is replayed. Calls never overlap. */
export interface StoredCheck {
  /** Before the state evolves by the event. */
  take?(event: Event, state: Cluster): void;
  /** At position 0, and at the end of every commit. */
  reach?(position: Position, state: Cluster): Promise<void> | undefined;
  finish(end: ReplayEnd): Promise<Finding>;
  /** Only in a repair, after every check has finished. It may move `end` on. */
  conclude?(end: ReplayEnd): Promise<void>;
}

/** What a repair writes with. Both see the database as it is now. */
export interface Repairer {
  session: Session;
  store: Store;
  /** For what the operator must know even if the repair is interrupted. */
  warn(message: string): void;
}

export interface StoredData {
  table: string;
  /** The tables of schema `allot` that its check selects from. */
  reads: string[];
  /** `view` is the read-only transaction in which the log is read. With a repairer, the check mends what it finds. */
  open(view: Session, repairer?: Repairer): Promise<StoredCheck>;
}

export function concluded(finding: Finding): StoredCheck {
  return { finish: () => Promise.resolve(finding) };
}

/** Counts bad rows, and keeps the first. */
export class BadRows {
  count = 0;
  private first: BadRow | undefined;

  add(row: BadRow): void {
    this.first ??= row;
    this.count++;
  }

  finding(advice?: string): Finding | undefined {
    return this.first && { status: 'failed', ...this.first, badRows: this.count, advice };
  }
}
