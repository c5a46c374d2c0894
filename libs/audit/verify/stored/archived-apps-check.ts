import type { Event } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { dueForRetirement } from '#core/cluster/evolve/retirement';
import { appView } from '#core/views/apps';
import { lockSpace, logKey } from '#runtime/postgres/locks';
import { commitsOf } from '#runtime/postgres/read-commits';
import type { Session } from '#runtime/postgres/session';
import { endOf } from '#runtime/replica/chain';
import { flawOf, foldCommit } from '#runtime/replica/follower';
import { ArchiveCheck, type ArchiveRow } from './archive-check';
import { RowCursor } from './row-cursor';
import type { Finding, Repairer, ReplayEnd, StoredData } from './stored-check';

const table = 'archived_apps';
const rowsAtOnce = 500;
const maxDisplaced = 10_000;

const rowsSql =
  'SELECT id, user_name, seq::float8, fingerprint, body FROM allot.archived_apps a ORDER BY a.seq';
const laterSql = `
  SELECT id FROM allot.archived_apps a JOIN unnest($1::text[], $2::bigint[]) AS w (id, seq) USING (id)
  WHERE a.seq > w.seq`;
const storeSql = `
  INSERT INTO allot.archived_apps (id, user_name, seq, fingerprint, body)
  SELECT * FROM json_to_recordset($1) AS r (id text, user_name text, seq bigint, fingerprint text, body text)
  ON CONFLICT (id) DO UPDATE
  SET user_name = excluded.user_name, seq = excluded.seq, fingerprint = excluded.fingerprint, body = excluded.body`;
const removeSql = `
  DELETE FROM allot.archived_apps WHERE id = ANY ($1) AND NOT EXISTS (
    SELECT FROM allot.commits WHERE first_seq > $2 AND strpos(events, '"type":"history.retired"') > 0)
  RETURNING id`;

interface Row extends ArchiveRow {
  id: string;
  user_name: string;
  fingerprint: string;
}

/** A row keeps its id taken. So a repair overwrites rows in place, and deletes only ids that never retired. */
class AppsCheck extends ArchiveCheck<Row> {
  /** Their ids have a later row. That is right if the id was used again, as it can be while its row is lost. */
  private readonly displaced = new Map<string, Row>();
  /** The ids of rows that the log has not accounted for. */
  private readonly strays = new Set<string>();

  constructor(
    private readonly view: Session,
    cursor: RowCursor<Row>,
    repairer?: Repairer,
  ) {
    super(table, cursor, repairer);
  }

  override async finish(end: ReplayEnd): Promise<Finding> {
    if (end.whole) await this.replace([...this.displaced.values()], 'differs from the log in seq');
    return super.finish(end);
  }

  /**
   * A stray's id may be that of a live app, whose retirement would leave the stray in its place. So the log is
   * followed to its end, and a stray is deleted under the log's lock, if nothing has retired since.
   */
  async conclude(end: ReplayEnd): Promise<void> {
    const { session } = this.repairer!;
    while (this.strays.size > 0) {
      await this.follow(end);
      const ids = [...this.strays].slice(0, rowsAtOnce);
      await session.script(`BEGIN; SELECT pg_advisory_xact_lock(${lockSpace}, ${logKey})`);
      const gone = await session.rows({ text: removeSql, values: [ids, end.position.seq] });
      const since = 'SELECT FROM allot.commits WHERE first_seq > $1 LIMIT 1';
      const isDone =
        gone.length > 0 || (await session.rows({ text: since, values: [end.position.seq] })).length === 0;
      await session.rows('COMMIT');
      if (isDone) for (const id of ids) this.strays.delete(id);
    }
  }

  protected rowsOf(state: Cluster, through: number): Row[] {
    return dueForRetirement(state, through).apps.map((app) => ({
      id: app.id,
      user_name: app.user,
      seq: app.changed,
      fingerprint: app.submission.fingerprint,
      body: JSON.stringify(appView(state, app)),
    }));
  }

  protected nameOf({ id }: Row): string {
    return `the row of app ${JSON.stringify(id)}`;
  }

  protected override found({ id }: Row): void {
    this.displaced.delete(id);
  }

  protected override async miss(rows: Row[]): Promise<void> {
    const values = [rows.map(({ id }) => id), rows.map(({ seq }) => seq)];
    const later = new Set(
      (await this.view.rows<{ id: string }>({ text: laterSql, values })).map(({ id }) => id),
    );
    const lost: Row[] = [];
    for (const row of rows) {
      if (later.has(row.id) && (this.repairer || this.displaced.size < maxDisplaced))
        this.displaced.set(row.id, row);
      else lost.push(row);
    }
    await super.miss(lost);
  }

  protected async store(rows: Row[], { session }: Repairer): Promise<void> {
    await session.rows({ text: storeSql, values: [JSON.stringify(rows)] });
    for (const { id } of rows) this.strays.delete(id);
  }

  protected remove(rows: Row[]): Promise<void> {
    for (const { id } of rows) if (!this.displaced.has(id)) this.strays.add(id);
    return Promise.resolve();
  }

  private async follow(end: ReplayEnd): Promise<void> {
    const repairer = this.repairer!;
    const retired: Row[] = [];
    const observe = (event: Event): void => {
      if (event.type !== 'history.retired') return;
      retired.push(...this.rowsOf(end.state, event.cause).filter(({ id }) => this.strays.has(id)));
    };
    for await (const commit of commitsOf(repairer.session, String(end.position.seq))) {
      const flaw = flawOf(end.position, commit);
      if (flaw) throw new Refusal('conflict', `The log has been changed: ${flaw}. The repair stopped there.`);
      foldCommit(end.state, commit, observe);
      end.position = endOf(commit);
      if (retired.length > 0) await this.store(retired.splice(0), repairer);
    }
  }
}

export const archivedApps: StoredData = {
  table,
  reads: [table],
  open: async (view, repairer) =>
    new AppsCheck(view, await RowCursor.open<Row>(view, table, rowsSql, rowsAtOnce), repairer),
};
