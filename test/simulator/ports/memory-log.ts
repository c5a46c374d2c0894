import { genesisHash } from '#runtime/replica/chain';
import { StorageError } from '#runtime/replica/errors';
import type { ArchivedApp, Batch, LockedTail, Log, Position, Tail } from '#runtime/replica/ports';
import type { LockHold, MemoryLock } from './memory-lock';
import { type Tables, copy } from './tables';

export type LogStep = 'read' | 'lock' | 'before-commit' | 'after-commit';

/** A failure that a test asked for. */
export class InjectedFailure extends StorageError {}

/** One process's connection to a MemoryDatabase. */
export class MemoryLog implements Log {
  /** The most commits in one tail. Lower it to make a reader page. */
  tailCommits = 1000;
  private hold: LockHold | undefined;
  private unreachable = false;
  private readonly faults: LogStep[] = [];
  private lastStep: LogStep | undefined;

  constructor(
    private readonly tables: Tables,
    private readonly logLock: MemoryLock,
    private readonly wallMs: () => number,
  ) {}

  /** While it is set every call fails. Setting it breaks the connection, and so frees the lock. */
  get down(): boolean {
    return this.unreachable;
  }

  set down(down: boolean) {
    this.unreachable = down;
    if (down) this.hold?.release();
  }

  /** Fails one coming call at that step. At `after-commit` the batch has been written. */
  failNext(step: LogStep): void {
    this.faults.push(step);
  }

  /** Goes down at that step and stays down, as for a process that dies there. */
  goDownAt(step: LogStep): void {
    this.lastStep = step;
    this.failNext(step);
  }

  read(from: Position): Promise<Tail> {
    return this.call(() => {
      this.pass('read');
      return this.tail(from);
    });
  }

  async lock(from: Position): Promise<LockedTail> {
    await this.call(() => {
      if (this.hold) throw new Error("The log's lock is already held.");
      this.pass('lock');
    });
    this.hold = await this.logLock.take();
    return this.call(() => ({
      ...this.tail(from),
      nowMs: this.wallMs(),
      leaderEpochs: { ...this.tables.leaderEpochs },
    }));
  }

  nowMs(): Promise<number> {
    return this.call(() => this.wallMs());
  }

  archivedApps(ids: string[]): Promise<ArchivedApp[]> {
    return this.call(() => copy([...new Set(ids)].flatMap((id) => this.tables.apps.get(id) ?? [])));
  }

  commit(batch: Batch): Promise<void> {
    return this.call(() => {
      this.insert(batch);
      this.release();
    });
  }

  commitKeepingLock(batch: Batch): Promise<{ othersWait: boolean }> {
    return this.call(() => {
      this.insert(batch);
      this.logLock.renew();
      return { othersWait: this.logLock.isWanted };
    });
  }

  unlock(): Promise<boolean> {
    const held = this.hold?.held === true;
    this.release();
    return Promise.resolve(held);
  }

  private async call<Result>(work: () => Result): Promise<Result> {
    // As over a network, nothing happens before the caller has yielded.
    await Promise.resolve();
    try {
      if (this.unreachable) throw new InjectedFailure('The database is down.');
      if (this.hold?.held === false) throw new Error("The session was ended while it held the log's lock.");
      return work();
    } catch (error) {
      this.release();
      throw error;
    }
  }

  private insert(batch: Batch): void {
    if (!this.hold) throw new Error("A commit needs the log's lock.");
    this.pass('before-commit');
    this.tables.insert(batch);
    this.pass('after-commit');
  }

  private pass(step: LogStep): void {
    const index = this.faults.indexOf(step);
    if (index < 0) return;
    this.faults.splice(index, 1);
    if (step === this.lastStep) [this.down, this.lastStep] = [true, undefined];
    throw new InjectedFailure(`The connection broke at the step "${step}".`);
  }

  private release(): void {
    this.hold?.release();
    this.hold = undefined;
  }

  private tail(from: Position): Tail {
    const { commits } = this.tables;
    const start = this.tables.indexOf(from.seq + 1);
    const before = commits[start - 1] ?? { lastSeq: 0, hash: genesisHash };
    if (before.lastSeq !== from.seq || before.hash !== from.hash) {
      return { onChain: false, commits: [], more: false };
    }
    const end = start + this.tailCommits;
    const page = commits.slice(start, end).map((commit) => ({ ...commit }));
    return { onChain: true, commits: page, more: end < commits.length };
  }
}
