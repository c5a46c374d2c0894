import type { Catalog } from '#audit/history/ports';
import type { Clock, Commit, LeaderLocks, Store } from '#runtime/replica/ports';
import { MemoryCatalog } from './memory-catalog';
import { MemoryLeaderLocks } from './memory-leader-locks';
import { MemoryLock } from './memory-lock';
import { MemoryLog } from './memory-log';
import { MemoryStore } from './memory-store';
import { Tables } from './tables';
import { originMs } from './virtual-clock';

export { originMs };

/** A Postgres for tests in virtual time. The same contract tests run against it and against the real one. */
export class MemoryDatabase {
  /** How wrong its clock is. A test steps the clock by changing this. */
  clockErrorMs = 0;
  readonly tables = new Tables();
  readonly logLock: MemoryLock;
  private readonly sharedLeaderLocks: MemoryLeaderLocks;

  constructor(private readonly clock: Clock) {
    this.logLock = new MemoryLock(clock);
    this.sharedLeaderLocks = new MemoryLeaderLocks(this.tables, this.logLock);
  }

  /** The rows themselves, so a test may also tamper with them. */
  get commits(): Commit[] {
    return this.tables.commits;
  }

  /** The true time. */
  wallMs(): number {
    return originMs + Math.floor(this.clock.now());
  }

  /** A new connection: one for each process. */
  log(): MemoryLog {
    return new MemoryLog(this.tables, this.logLock, () => this.wallMs() + this.clockErrorMs);
  }

  store(): Store {
    return new MemoryStore(this.tables);
  }

  catalog(): Catalog {
    return new MemoryCatalog(this.tables, () => this.wallMs() + this.clockErrorMs);
  }

  leaderLocks(): LeaderLocks {
    return this.sharedLeaderLocks;
  }
}
