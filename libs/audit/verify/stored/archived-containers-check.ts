import type { Cluster } from '#core/cluster/cluster';
import { dueForRetirement } from '#core/cluster/evolve/retirement';
import { containerView } from '#core/views/containers';
import { runsOf } from '#runtime/postgres/batch-statement';
import { ArchiveCheck, type ArchiveRow } from './archive-check';
import { RowCursor } from './row-cursor';
import type { Repairer, StoredData } from './stored-check';

const table = 'archived_containers';
const rowsSql = `
  SELECT user_name, first_seq::float8, last_seq::float8 AS seq, apps, body
  FROM allot.archived_containers ORDER BY last_seq`;
const storeSql = `
  INSERT INTO allot.archived_containers (user_name, first_seq, last_seq, apps, body)
  SELECT * FROM json_to_recordset($1) AS r (user_name text, first_seq bigint, seq bigint, apps text[], body text)
  ON CONFLICT (user_name, last_seq)
  DO UPDATE SET first_seq = excluded.first_seq, apps = excluded.apps, body = excluded.body`;
const removeSql = `
  DELETE FROM allot.archived_containers WHERE (user_name, last_seq) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))`;

interface Row extends ArchiveRow {
  user_name: string;
  first_seq: number;
  apps: string[];
}

class ContainersCheck extends ArchiveCheck<Row> {
  protected rowsOf(state: Cluster, through: number): Row[] {
    const views = dueForRetirement(state, through).containers.map((container) =>
      containerView(state, container),
    );
    return runsOf(views).map((run) => ({
      user_name: run[0].user,
      first_seq: run[0].seq,
      seq: run.at(-1)!.seq,
      apps: [...new Set(run.map(({ app }) => app))],
      body: JSON.stringify(run),
    }));
  }

  protected nameOf(row: Row): string {
    return `the row of user ${JSON.stringify(row.user_name)} that ends at ${row.seq}`;
  }

  protected async store(rows: Row[], { session }: Repairer): Promise<void> {
    await session.rows({ text: storeSql, values: [JSON.stringify(rows)] });
  }

  protected async remove(rows: Row[], { session }: Repairer): Promise<void> {
    const values = [rows.map((row) => row.user_name), rows.map(({ seq }) => seq)];
    await session.rows({ text: removeSql, values });
  }
}

export const archivedContainers: StoredData = {
  table,
  reads: [table],
  open: async (view, repairer) =>
    new ContainersCheck(table, await RowCursor.open<Row>(view, table, rowsSql, 100), repairer),
};
