import { Refusal } from '#contracts/wire';
import type { Commit } from '#runtime/replica/ports';
import { StatementError } from './failure';
import { checkStoredFormat } from './format';
import { holderOf, lockSpace, logKey, leaderKeys } from './locks';
import { Session } from './session';

/** The tables that no service builds again by itself, as they do snapshots, the index and the leaders' epochs. */
const columnsByTable = {
  secret: 'secret',
  commits: 'first_seq, last_seq, at, writer, events, hash',
  payloads: 'hash, app, body, stored_at',
  archived_apps: 'id, user_name, seq, fingerprint, body',
  archived_containers: 'user_name, first_seq, last_seq, apps, body',
};
export type DurableTable = keyof typeof columnsByTable;
export const durableTables = Object.keys(columnsByTable) as DurableTable[];
export type TableRow = [table: DurableTable, row: Record<string, unknown>];

const deadlineMs = 10 * 60_000;
const rowsPerFetch = 100;
const bytesPerInsert = 4 * 1024 * 1024;

/** The rows of all durable tables as of one moment, while the cluster goes on. The commits come in order. */
export async function* readDurableRows(databaseUrl: string, format: number): AsyncIterable<TableRow> {
  const session = new Session(databaseUrl, { purpose: 'backup', deadlineMs });
  try {
    await session.connect();
    await session.rows('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
    if ((await checkStoredFormat(session)) !== format)
      throw new Refusal('conflict', 'The database was upgraded just now. Take the backup again.');
    for (const table of durableTables) {
      await session.rows(`
        DECLARE ${table} NO SCROLL CURSOR FOR
        SELECT to_json(t) AS row FROM (SELECT ${columnsByTable[table]} FROM allot.${table}) t
        ${table === 'commits' ? 'ORDER BY first_seq' : ''}`);
      for (let more = true; more;) {
        const rows = await session.rows<{ row: TableRow[1] }>(`FETCH ${rowsPerFetch} FROM ${table}`);
        for (const { row } of rows) yield [table, row];
        more = rows.length === rowsPerFetch;
      }
    }
  } finally {
    session.close();
  }
}

async function requireUnused(session: Session): Promise<void> {
  await session.rows(`SELECT pg_advisory_xact_lock(${lockSpace}, ${logKey})`);
  if ((await session.rows('SELECT FROM allot.commits LIMIT 1')).length > 0) {
    throw new Refusal(
      'conflict',
      'This cluster already has a log, which a restore never overwrites. Set ALLOT_HOME to a new folder, or ' +
        'ALLOT_DATABASE_URL to an empty database.',
    );
  }
  const leaders = Object.values(leaderKeys).map((key) => holderOf(key));
  if ((await session.rows(leaders.join(' UNION '))).length > 0)
    throw new Refusal('conflict', 'Services are running on this database. Stop them, then restore.');
}

/** Fills a database whose log is empty: with all of the rows, or with none if reading them fails. */
export async function insertDurableRows(databaseUrl: string, rows: AsyncIterable<TableRow>): Promise<void> {
  const session = new Session(databaseUrl, { purpose: 'restore', deadlineMs });
  let [table, texts, bytes] = [durableTables[0]!, [] as string[], 0];
  const flush = async (): Promise<void> => {
    const columns = columnsByTable[table];
    await session
      .rows({
        text: `INSERT INTO allot.${table} (${columns})
        SELECT ${columns} FROM json_populate_recordset(NULL::allot.${table}, $1)`,
        values: [`[${texts.join()}]`],
      })
      .catch((error: unknown) => {
        if (!(error instanceof StatementError)) throw error;
        throw new Refusal(
          'invalid',
          `The backup has a bad row of ${table}. ${error.message}. Nothing was restored.`,
        );
      });
    [texts, bytes] = [[], 0];
  };
  try {
    await session.connect();
    await session.rows('BEGIN');
    await requireUnused(session);
    await session.rows('DELETE FROM allot.secret');
    for await (const [name, row] of rows) {
      if (name !== table || bytes > bytesPerInsert) await flush();
      const text = JSON.stringify(row);
      texts.push(text);
      [table, bytes] = [name, bytes + text.length];
    }
    await flush();
    await session.rows('COMMIT');
  } finally {
    session.close();
  }
}

export function commitOfRow(row: TableRow[1]): Commit {
  const { first_seq: firstSeq, last_seq: lastSeq, at, writer, events, hash } = row;
  return { firstSeq, lastSeq, atMs: Date.parse(at as string), writer, events, hash } as Commit;
}

export function rowOfCommit({ firstSeq, lastSeq, atMs, writer, events, hash }: Commit): TableRow[1] {
  return { first_seq: firstSeq, last_seq: lastSeq, at: new Date(atMs).toISOString(), writer, events, hash };
}
