import type { Commit } from '#runtime/replica/ports';
import { type PageRow, commitOf, pageSql } from './commit-rows';
import { DatabaseFailure } from './failure';
import { checkStoredFormat } from './format';
import { Session } from './session';

/** Below any position, even one that was forged. */
const lowestBigint = '-9223372036854775808';

async function requireLog(session: Session): Promise<void> {
  const missing = await session.rows(`SELECT WHERE to_regclass('allot.commits') IS NULL`);
  if (missing.length > 0) {
    throw new DatabaseFailure(
      'This database holds no Allot log: it has no table allot.commits. Check the name of the database.',
    );
  }
  await checkStoredFormat(session);
}

/** The rows of the log that begin after a position, in order, exactly as stored, whether or not they chain. */
export async function* commitsOf(session: Session, from: string = lowestBigint): AsyncIterable<Commit> {
  let after: string | undefined = from;
  while (after !== undefined) {
    const rows: PageRow[] = await session.rows<PageRow>({ text: pageSql, values: [after] });
    for (const row of rows) yield commitOf(row);
    const last = rows.at(-1);
    after = last?.fills_page ? last.first_seq : undefined;
  }
}

/** Every row of the log. Needs only SELECT on `allot.commits`, and changes nothing. */
export async function* readCommits(databaseUrl: string): AsyncIterable<Commit> {
  const session = new Session(databaseUrl, { purpose: 'reader', deadlineMs: 60_000 });
  try {
    await session.connect();
    await requireLog(session);
    yield* commitsOf(session);
  } finally {
    session.close();
  }
}

/** Lends a session that sees the whole database as of one moment, and can change nothing. */
export async function withLogView<Result>(
  databaseUrl: string,
  use: (view: Session) => Promise<Result>,
): Promise<Result> {
  // The first row of a cursor may wait for a whole table to be sorted.
  const view = new Session(databaseUrl, { purpose: 'reader', deadlineMs: 10 * 60_000 });
  try {
    await view.connect();
    await view.script(`
      BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
      SET LOCAL idle_in_transaction_session_timeout = 0;
      SET LOCAL cursor_tuple_fraction = 1`);
    await requireLog(view);
    return await use(view);
  } finally {
    view.close();
  }
}
