import type { AppView, ContainerView } from '#contracts';
import type { ServiceName, Writer } from '#contracts/wire';
import type { AppQuery } from '#core/views/app-order';

// What the services need of the world outside. The ports are abstract classes, so that Nest can inject them by
// type; Postgres and NATS implement them in a real process, and memory does in the simulator.

/** The end of a commit. The empty log is at position 0, with `genesisHash`. */
export interface Position {
  seq: number;
  hash: string;
}

/** One row of the log. */
export interface Commit {
  firstSeq: number;
  lastSeq: number;
  atMs: number;
  writer: Writer;
  /** A JSON array, exactly as stored and hashed. */
  events: string;
  hash: string;
}

export interface Tail {
  /** False when the log has no commit that ends at the asked position with the asked hash. */
  onChain: boolean;
  /** The next commits, in order. Bounded in number and size. */
  commits: Commit[];
  /** Whether there may be commits beyond these. */
  more: boolean;
}

export interface LockedTail extends Tail {
  /** The database's time. */
  nowMs: number;
  leaderEpochs: Partial<Record<ServiceName, number>>;
}

/** A task's command, variables, folders and data, which never enter the log. */
export interface PayloadRow {
  hash: string;
  app: string;
  /** JSON text. */
  body: string;
}

export interface ArchivedApp {
  app: AppView;
  /** Tells a repeat of the submission from another one under the same id. */
  fingerprint: string;
}

/** What one transaction writes. */
export interface Batch {
  commits: Commit[];
  /** A hash that is already stored is left as it is. */
  payloads: PayloadRow[];
  apps: ArchivedApp[];
  /** In order of `seq`, above that of every container archived before. */
  containers: ContainerView[];
  /** The apps whose payloads go. */
  erased?: string[];
}

/**
 * The commit loop's own connection: one call at a time. A call that fails leaves no transaction open, and
 * the next one reconnects.
 */
export abstract class Log {
  /** Takes no lock. Sees every commit that was acknowledged before the call. */
  abstract read(from: Position): Promise<Tail>;
  /** Begins a transaction, takes the log's lock, and only then reads. */
  abstract lock(from: Position): Promise<LockedTail>;
  /** The database's clock, which may step. Takes no lock. */
  abstract nowMs(): Promise<number>;
  /** With or without the lock. */
  abstract archivedApps(ids: string[]): Promise<ArchivedApp[]>;
  /** Writes the batch and frees the lock. After a failure the outcome is unknown. */
  abstract commit(batch: Batch): Promise<void>;
  /** Likewise, but goes on as after `lock`, with no moment at which another could write. A failure frees the lock. */
  abstract commitKeepingLock(batch: Batch): Promise<{ othersWait: boolean }>;
  /**
   * Frees the lock and writes nothing. False if it had been lost, so that others may have written since `lock`, or
   * if what `lock` read is not known to be durable.
   */
  abstract unlock(): Promise<boolean>;
}

export interface SnapshotHead extends Position {
  format: number;
  parts: number;
}

/** Where a listing of the archive goes on: past the `seq` in `from`, or else from one end. */
export interface ArchiveRange {
  user?: string;
  from?: number;
  newestFirst: boolean;
}

/** A sorted page of the archived apps whose `seq` is above one position, and at most another. */
export interface ArchiveSearch extends AppQuery {
  above: number;
  through: number;
}

/** What is kept beside the log. Calls may overlap, and are never awaited under the log's lock. */
export abstract class Store {
  /** The cluster's key for hashing payloads. It is kept with them, away from the log's readers. */
  abstract secret(): Promise<string>;
  /** Bodies by hash; a payload that is gone is left out. */
  abstract payloads(hashes: string[]): Promise<Map<string, string>>;
  abstract keepsPayloadsOf(app: string): Promise<boolean>;
  /** Those of these apps, and up to `limit` of archived apps that had ended by a time. Gives how many went. */
  abstract erasePayloads(apps: string[], archived: { endedByMs: number; limit: number }): Promise<number>;
  /** The first `limit` of a user's archived apps with `seq` above `after`, in that order. */
  abstract archivedAppsOf(user: string, after: number, limit: number): Promise<AppView[]>;
  /** The same for the archived containers of a user or of an app. */
  abstract archivedContainersOf(
    owner: { user: string } | { app: string },
    after: number,
    limit: number,
  ): Promise<ContainerView[]>;
  /** The first `limit` archived apps of a range, by their `seq`. */
  abstract archivedAppsFrom(range: ArchiveRange, limit: number): Promise<AppView[]>;
  /** Counts `rows` archived apps back from a position, and gives the `seq` of the one before them, or 0. */
  abstract archiveEdge(from: { user?: string; through: number }, rows: number): Promise<number>;
  abstract searchArchive(search: ArchiveSearch): Promise<AppView[]>;
  /** The commit that holds a position. */
  abstract commitAt(seq: number): Promise<Commit | undefined>;
  /** The complete snapshots of one format, newest first, without those marked as damaged. */
  abstract snapshots(format: number): Promise<SnapshotHead[]>;
  /** Those marked as damaged, oldest first. Saving one again clears its mark. */
  abstract damagedSnapshots(format: number): Promise<SnapshotHead[]>;
  abstract markDamaged(head: SnapshotHead): Promise<void>;
  /** Part `index` (from 0), or undefined if it is gone. Throws `DamagedSnapshot` if it is not what was saved there. */
  abstract snapshotPart(head: SnapshotHead, index: number): Promise<string | undefined>;
  /** Stores all parts or none, replacing a snapshot of that position and format. */
  abstract saveSnapshot(at: Position, format: number, parts: Iterable<string>): Promise<void>;
  abstract dropSnapshot(head: SnapshotHead): Promise<void>;
  /** Drops all snapshots of formats below this one. */
  abstract dropOlderSnapshots(format: number): Promise<void>;
}

/** The part of the store that loading a state needs. */
export type StateStore = Pick<Store, 'commitAt' | 'snapshots' | 'snapshotPart' | 'markDamaged'>;

/** What lists need of the archive. */
export type ArchiveStore = Pick<Store, 'archiveEdge' | 'searchArchive' | 'archivedContainersOf' | 'commitAt'>;

export interface LeadershipListener {
  /** This copy is now the leader. The epoch was raised under the log's lock. */
  gained(epoch: number): void;
  lost(): void;
}

export interface Candidacy {
  /** Gives up the leadership, calls `lost` at once if this copy had it, and goes on as a standby. */
  resign(): void;
  stop(): Promise<void>;
}

/** Picks the leader of each service: the one copy that serves. */
export abstract class LeaderLocks {
  abstract campaign(service: ServiceName, listener: LeadershipListener): Candidacy;
}

export abstract class Bus {
  /** The largest message, in bytes. */
  abstract readonly maxPayload: number;
  /** Never throws: a message may be lost. */
  abstract publish(subject: string, text: string): void;
  /** Never rejects. Undefined if nobody answers in time. */
  abstract request(subject: string, text: string, timeoutMs: number): Promise<string | undefined>;
  /** Resolves once the server has answered, and so everything that it sent before has arrived. */
  abstract roundTrip(): Promise<void>;
}

export abstract class Clock {
  /** Milliseconds from any origin, with fractions. Never goes back. */
  abstract now(): number;
  /** This host's wall clock, which may be wrong and may step. */
  abstract wallMs(): number;
  /** Gives a function that cancels the timer. */
  abstract after(delayMs: number, action: () => void): () => void;
  /** Lets the messages that have arrived be handled. */
  abstract yieldToEventLoop(): Promise<void>;
}

export abstract class Metrics {
  /** Called before the lock is asked for. What it gives is called only if events were then committed. */
  abstract startCommit(): () => void;
  abstract countInternalError(): void;
  abstract countReplacedSnapshots(count: number): void;
  /** The database's clock less the log's time. */
  abstract setClockOffset(seconds: number): void;
}

/** The part of pino's interface that the loop and the services use. */
export abstract class Logger {
  abstract info(facts: object, message: string): void;
  abstract warn(facts: object, message: string): void;
  abstract error(facts: object, message: string): void;
}
