import type { Logger } from '#runtime/replica/ports';
import { DatabaseFailure } from './failure';
import { holderOf, lockSpace, logKey } from './locks';
import type { Session } from './session';

const attemptMs = 200;
const maxBlockedMs = 2000;
const lockNotAvailable = '55P03';

const takeLock = `
  BEGIN;
  SET LOCAL lock_timeout = ${attemptMs};
  SELECT pg_advisory_xact_lock(${lockSpace}, ${logKey});
  SET LOCAL lock_timeout = 0;`;
const takeLockStatements = 4;

/**
 * Commits, and begins the next transaction with the lock. The session holds it in between, which Postgres grants to a
 * holder ahead of any waiter. A holder that freezes is thus always inside one transaction, where `LogLock` finds it.
 */
export const commitKeepingLockSql = `
  SELECT pg_advisory_lock(${lockSpace}, ${logKey});
  COMMIT;
  BEGIN;
  SELECT pg_advisory_xact_lock(${lockSpace}, ${logKey});
  SELECT pg_advisory_unlock(${lockSpace}, ${logKey});`;

interface Holder {
  pid: number;
  virtualtransaction: string;
}

/**
 * Takes the log's lock in short attempts, so that the same connection can look at the holder in between.
 * No timeout of Postgres frees a frozen session that is inside a large read or write: a waiter must end it.
 */
export class LogLock {
  private blocker: string | undefined;
  /** Counts attempts, not elapsed time, so that a pause of ours or of the server is not held against anyone. */
  private waitedMs = 0;

  constructor(
    private readonly session: Session,
    private readonly logger: Logger,
  ) {}

  /**
   * Begins a transaction, takes the lock, runs `statements` and gives the rows of each. If the lock is still
   * taken after a short wait, gives undefined and leaves no transaction open.
   */
  async attempt(statements: string): Promise<unknown[][] | undefined> {
    try {
      const results = await this.session.script(takeLock + statements);
      this.blocker = undefined;
      return results.slice(takeLockStatements);
    } catch (error) {
      if (!(error instanceof DatabaseFailure) || error.code !== lockNotAvailable) throw error;
    }
    const [, holders] = await this.session.script(`ROLLBACK; SELECT * FROM ${holderOf(logKey)} holder`);
    await this.watch(holders?.[0] as Holder | undefined);
    return undefined;
  }

  private async watch(holder: Holder | undefined): Promise<void> {
    const blocker = holder && `${holder.pid} ${holder.virtualtransaction}`;
    this.waitedMs = blocker === this.blocker ? this.waitedMs + attemptMs : 0;
    this.blocker = blocker;
    if (!holder || this.waitedMs < maxBlockedMs) return;
    // Ending a commit that waits for a synchronous standby would show it before the standby has it.
    const ended = await this.session.rows({
      text: `
        SELECT pg_terminate_backend(pid) FROM ${holderOf(logKey)} holder JOIN pg_stat_activity USING (pid)
        WHERE pid = $1 AND virtualtransaction = $2 AND wait_event IS DISTINCT FROM 'SyncRep'`,
      values: [holder.pid, holder.virtualtransaction],
    });
    if (ended.length > 0) {
      this.logger.warn({ backend: holder.pid }, "Ended a session that kept the log's lock for 2 s");
    }
  }
}
