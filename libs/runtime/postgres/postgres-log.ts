import type { AppView } from '#contracts';
import type { ArchivedApp, Batch, LockedTail, Log, Logger, Position, Tail } from '#runtime/replica/ports';
import { batchStatement } from './batch-statement';
import { type PageRow, pageSql, tailOf } from './commit-rows';
import { DatabaseFailure } from './failure';
import { checkFormat } from './format';
import { logKey, waitersFor } from './locks';
import { LogLock, commitKeepingLockSql } from './log-lock';
import { Session, defaultDeadlineMs } from './session';
import { hasStandbySql, waitForStandby } from './standby-wait';

interface FactsRow {
  has_standby: boolean;
  hash: string | null;
  format: number;
  now_ms: number;
  epochs: LockedTail['leaderEpochs'] | null;
}

const nowSql = 'floor(extract(epoch FROM clock_timestamp()) * 1000)::float8 AS now_ms';

// Prepared in SQL, so that they can share a round trip with BEGIN and the lock. A plan that is made while
// the log is short must not be one that reads all of it.
const preparation = `
  SET enable_seqscan = off;
  SET enable_bitmapscan = off;
  SET plan_cache_mode = force_generic_plan;
  PREPARE page (bigint) AS ${pageSql};
  PREPARE waiters AS SELECT FROM ${waitersFor(logKey)} waiter;
  PREPARE facts (bigint) AS SELECT
    ${hasStandbySql} AS has_standby,
    (SELECT hash FROM allot.commits WHERE last_seq = $1) AS hash,
    (SELECT format FROM allot.log_format) AS format,
    ${nowSql},
    (SELECT json_object_agg(service, epoch) FROM allot.seats) AS epochs`;

/** A refused commit is held against Postgres for this long, unless another succeeds: a quiet cluster tries none. */
const refusalMs = 10_000;

export class PostgresLog implements Log {
  private refusedAtMs = -Infinity;
  private session: Session | undefined;
  /** From `lock` until `commit`, `unlock` or a failure. No reconnection may hide that the lock is gone. */
  private locked = false;
  private closed = false;
  /** It has read commits that the synchronous standby may lack. Nothing may be answered from them yet. */
  private aheadOfStandby = false;

  constructor(
    private readonly databaseUrl: string,
    private readonly logger: Logger,
    /** How long a query, or the wait for the lock, may take. */
    private readonly deadlineMs: number = defaultDeadlineMs,
  ) {}

  /** Whether Postgres has just refused a commit, as it does when its disk is full. */
  get refusesCommits(): boolean {
    return performance.now() - this.refusedAtMs < refusalMs;
  }

  read(from: Position): Promise<Tail> {
    return this.call(async (session) => {
      const { onChain, commits, more } = this.noteReading(from, await session.script(reading(from)));
      await this.confirmReadings(session);
      return { onChain, commits, more };
    });
  }

  lock(from: Position): Promise<LockedTail> {
    return this.call(async (session) => {
      if (this.locked) throw new Error("The log's lock is already held.");
      const lock = new LogLock(session, this.logger);
      const giveUpAtMs = performance.now() + this.deadlineMs;
      do {
        const results = await lock.attempt(reading(from));
        if (!results) continue;
        this.locked = true;
        return this.noteReading(from, results);
      } while (performance.now() < giveUpAtMs);
      throw new DatabaseFailure(`The log's lock was not free within ${this.deadlineMs / 1000} s.`);
    });
  }

  async nowMs(): Promise<number> {
    const [row] = await this.call((session) => session.rows<Pick<FactsRow, 'now_ms'>>(`SELECT ${nowSql}`));
    return row!.now_ms;
  }

  async archivedApps(ids: string[]): Promise<ArchivedApp[]> {
    if (ids.length === 0) return [];
    const rows = await this.call((session) =>
      session.rows<{ fingerprint: string; body: string }>({
        name: 'archived apps',
        text: 'SELECT fingerprint, body FROM allot.archived_apps WHERE id = ANY ($1)',
        values: [ids],
      }),
    );
    return rows.map(({ fingerprint, body }) => ({ app: JSON.parse(body) as AppView, fingerprint }));
  }

  async commit(batch: Batch): Promise<void> {
    await this.append(batch, 'COMMIT');
    this.locked = false;
  }

  async commitKeepingLock(batch: Batch): Promise<{ othersWait: boolean }> {
    const results = await this.append(batch, `${commitKeepingLockSql} EXECUTE waiters`);
    return { othersWait: results.at(-1)!.length > 0 };
  }

  async unlock(): Promise<boolean> {
    if (!this.locked) return false;
    // A failure closes the connection, which frees the lock just as well.
    const answer = await this.call(async (session) => {
      await session.rows('ROLLBACK');
      await this.confirmReadings(session);
      return true;
    }).catch((error: unknown) => {
      if (!(error instanceof DatabaseFailure)) throw error;
    });
    this.locked = false;
    return answer !== undefined;
  }

  close(): Promise<void> {
    this.closed = true;
    this.disconnect();
    return Promise.resolve();
  }

  /** One round trip. If the insert fails, it has aborted the transaction, and `ending` commits nothing. */
  private async append(batch: Batch, ending: string): Promise<unknown[][]> {
    if (!this.locked) throw new Error("A commit needs the log's lock.");
    return this.call(async (session) => {
      const statement = batchStatement(batch);
      const [, results] = await session.together(() =>
        Promise.all([statement && session.rows(statement), session.script(ending)]),
      );
      if (batch.commits.length > 0) this.aheadOfStandby = false;
      if (statement) this.refusedAtMs = -Infinity;
      return results;
    }).catch((error: unknown) => {
      if (error instanceof DatabaseFailure) this.refusedAtMs = performance.now();
      throw error;
    });
  }

  private noteReading(from: Position, results: unknown[][]): LockedTail {
    const tail = parseReading(from, results);
    const [[facts]] = results as [[FactsRow]];
    this.aheadOfStandby = facts.has_standby && (this.aheadOfStandby || tail.commits.length > 0);
    return tail;
  }

  private async confirmReadings(session: Session): Promise<void> {
    if (!this.aheadOfStandby) return;
    await waitForStandby(session, this.deadlineMs);
    this.aheadOfStandby = false;
  }

  private async call<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    if (this.closed) throw new DatabaseFailure('The log is closed.');
    try {
      const usable = this.session && (this.locked || !this.session.ended) ? this.session : undefined;
      return await work(usable ?? (await this.connect()));
    } catch (error) {
      this.disconnect();
      throw error;
    }
  }

  private async connect(): Promise<Session> {
    const session = new Session(this.databaseUrl, {
      purpose: 'log',
      pipeline: true,
      deadlineMs: this.deadlineMs,
      onBreak: ({ message }): void => this.logger.warn({ reason: message }, "The log's connection broke"),
    });
    this.session = session;
    await session.connect();
    await session.script(preparation);
    return session;
  }

  private disconnect(): void {
    this.session?.close();
    this.session = undefined;
    this.locked = false;
  }
}

function reading({ seq }: Position): string {
  if (!Number.isSafeInteger(seq)) throw new RangeError(`${seq} is not a position.`);
  return `EXECUTE facts (${seq}); EXECUTE page (${seq})`;
}

function parseReading(from: Position, results: unknown[][]): LockedTail {
  const [[facts], rows] = results as [[FactsRow], PageRow[]];
  // A newer release may have migrated the log since this process started.
  checkFormat(facts.format);
  return { ...tailOf(from, facts.hash, rows), nowMs: facts.now_ms, leaderEpochs: facts.epochs ?? {} };
}
