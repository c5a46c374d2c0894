import { randomBytes } from 'node:crypto';
import type { Client, QueryConfig, QueryResult, QueryResultRow } from 'pg';
import { connectClient, disconnect } from './connect';
import { DatabaseFailure, checkUrl, connectionFailure, failureOf } from './failure';

export const defaultDeadlineMs = 10_000;

/**
 * The suffix of every `application_name` of this process, by which a standby finds all sessions of a frozen
 * leader.
 */
const processTag = `${process.pid}-${randomBytes(6).toString('hex')}`;

export function applicationName(purpose: string): string {
  return `allot ${purpose} ${processTag}`;
}

export interface SessionOptions {
  purpose: string;
  /** How long the server may take over one query. */
  deadlineMs?: number;
  /** Lets `together` send queries without waiting for the answers between them. */
  pipeline?: boolean;
  /** Called once, if the connection ends other than by `close`. */
  onBreak?: (failure: DatabaseFailure) => void;
}

/** One connection, with a deadline on every operation. Once closed or broken it stays so. */
export class Session {
  private client: Client | undefined;
  private readonly connecting = new AbortController();
  private ending: DatabaseFailure | undefined;
  private readonly waiting = new Set<(failure: DatabaseFailure) => void>();

  constructor(
    private readonly databaseUrl: string,
    private readonly options: SessionOptions,
  ) {
    checkUrl(databaseUrl);
  }

  get ended(): boolean {
    return this.ending !== undefined;
  }

  /** Sets what our statements rely on, whatever the defaults of the server, the role or the URL. */
  async connect(): Promise<void> {
    try {
      await this.open();
      await this.script(`
        SET application_name = '${applicationName(this.options.purpose)}';
        SET default_transaction_isolation = 'read committed';
        SET jit = off;
        SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') <> 'remote_apply'`);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async rows<Row extends QueryResultRow>(query: string | QueryConfig, deadlineMs?: number): Promise<Row[]> {
    if (this.ending) throw this.ending;
    return (await this.bounded(this.client!.query<Row>(query), deadlineMs)).rows;
  }

  /** Several statements in one round trip, each with a snapshot of its own. Gives the rows of each. */
  async script(sql: string): Promise<unknown[][]> {
    if (this.ending) throw this.ending;
    const results: QueryResult | QueryResult[] = await this.bounded(this.client!.query(sql));
    return [results].flat().map((result): unknown[] => result.rows);
  }

  /** Sends the queries that `ask` makes in one write, so the server gets through all of them while this thread is busy. */
  together<Result>(ask: () => Result): Result {
    const stream = this.client?.connection.stream;
    stream?.cork();
    try {
      return ask();
    } finally {
      stream?.uncork();
    }
  }

  /** The server rolls back and frees the locks. Waits for nothing, since the server may be frozen. */
  close(): void {
    this.end(new DatabaseFailure('The connection to Postgres was closed.'));
  }

  private async open(): Promise<void> {
    const { pipeline } = this.options;
    const client = await connectClient(this.databaseUrl, { pipeline }, this.connecting.signal).catch(
      (error: unknown) => {
        throw this.ending ?? connectionFailure(error, this.databaseUrl);
      },
    );
    if (this.ending) return disconnect(client);
    this.client = client;
    client.on('error', (error) => this.break(connectionFailure(error, this.databaseUrl)));
    // After pg_cancel_backend, Postgres only warns, and reports as done a commit that the standby may lack.
    client.on('notice', ({ routine }) => {
      if (routine === 'SyncRepWaitForLSN')
        this.break(new DatabaseFailure("The wait for Postgres's synchronous standby was cut short."));
    });
  }

  private bounded<Result>(work: Promise<Result>, deadlineMs?: number): Promise<Result> {
    const limitMs = deadlineMs ?? this.options.deadlineMs ?? defaultDeadlineMs;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.break(new DatabaseFailure(`Postgres did not answer within ${limitMs / 1000} s.`, 'ETIMEDOUT'));
      }, limitMs);
      const settle = (): void => {
        clearTimeout(timer);
        this.waiting.delete(fail);
      };
      const fail = (error: unknown): void => {
        settle();
        reject(failureOf(error, this.databaseUrl));
      };
      this.waiting.add(fail);
      work.then((result) => {
        settle();
        resolve(result);
      }, fail);
    });
  }

  private break(failure: DatabaseFailure): void {
    if (this.ending) return;
    this.end(failure);
    this.options.onBreak?.(failure);
  }

  private end(reason: DatabaseFailure): void {
    if (this.ending) return;
    this.ending = reason;
    for (const fail of this.waiting) fail(reason);
    this.connecting.abort(reason);
    if (this.client) disconnect(this.client);
  }
}
