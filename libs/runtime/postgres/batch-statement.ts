import type { QueryConfig } from 'pg';
import type { ContainerView } from '#contracts';
import type { ArchivedApp, Batch, Commit, PayloadRow } from '#runtime/replica/ports';

/** Bounds what a reader must parse to reach one container. */
export const containersPerRow = 1000;
/** Statements for more commits are rare, and are not worth keeping prepared. */
const preparedCommits = 8;

/** Adds a parameter, and gives its place in the statement. */
type Bind = (value: unknown) => string;

/** One statement that writes everything in a batch, or undefined if the batch is empty. */
export function batchStatement(batch: Batch): QueryConfig | undefined {
  const values: unknown[] = [];
  const bind: Bind = (value) => `$${values.push(value)}`;
  const { commits, payloads, apps, containers, erased = [] } = batch;
  const inserts = Object.entries({
    commits: commits.length > 0 && insertCommits(commits, bind),
    payloads: payloads.length > 0 && insertPayloads(payloads, commits[0]?.atMs, bind),
    apps: apps.length > 0 && insertApps(apps, bind),
    containers: containers.length > 0 && insertContainers(containers, bind),
    erased: erased.length > 0 && `DELETE FROM allot.payloads WHERE app = ANY (${bind(erased)}::text[])`,
  }).filter(([, sql]) => sql !== false);
  if (inserts.length === 0) return undefined;
  const shape = `append ${commits.length} ${inserts.map(([table]) => table).join(' ')}`;
  return {
    name: commits.length <= preparedCommits ? shape : undefined,
    text: `WITH ${inserts.map(([table, sql]) => `${table} AS (${sql})`).join(', ')} SELECT`,
    values,
  };
}

function insertCommits(commits: Commit[], bind: Bind): string {
  const rows = commits.map(
    (commit) => `(
      ${bind(commit.firstSeq)}, ${bind(commit.lastSeq)}, ${bind(new Date(commit.atMs).toISOString())},
      ${bind(commit.writer)}, ${bind(commit.events)}, ${bind(commit.hash)})`,
  );
  return `INSERT INTO allot.commits (first_seq, last_seq, at, writer, events, hash) VALUES ${rows.join()}`;
}

/** They are dated by the log's time, as the eraser's cutoff is. */
function insertPayloads(payloads: PayloadRow[], atMs: number | undefined, bind: Bind): string {
  const storedAt = atMs === undefined ? null : new Date(atMs).toISOString();
  return `
    INSERT INTO allot.payloads (hash, app, body, stored_at)
    SELECT *, coalesce(${bind(storedAt)}::timestamptz, now()) FROM unnest(
      ${bind(payloads.map(({ hash }) => hash))}::text[],
      ${bind(payloads.map(({ app }) => app))}::text[],
      ${bind(payloads.map(({ body }) => body))}::text[])
    ON CONFLICT DO NOTHING`;
}

function insertApps(apps: ArchivedApp[], bind: Bind): string {
  return `
    INSERT INTO allot.archived_apps (id, user_name, seq, fingerprint, body)
    SELECT * FROM unnest(
      ${bind(apps.map(({ app }) => app.id))}::text[],
      ${bind(apps.map(({ app }) => app.user))}::text[],
      ${bind(apps.map(({ app }) => app.seq))}::bigint[],
      ${bind(apps.map(({ fingerprint }) => fingerprint))}::text[],
      ${jsonTexts(
        apps.map(({ app }) => app),
        bind,
      )})
    ON CONFLICT DO NOTHING`;
}

function insertContainers(containers: ContainerView[], bind: Bind): string {
  const runs = runsOf(containers);
  const appIds = runs.map((run) => [...new Set(run.map(({ app }) => app))]);
  return `
    INSERT INTO allot.archived_containers (user_name, first_seq, last_seq, apps, body)
    SELECT user_name, first_seq, last_seq, ARRAY(SELECT json_array_elements_text(apps::json)), body
    FROM unnest(
      ${bind(runs.map((run) => run[0].user))}::text[],
      ${bind(runs.map((run) => run[0].seq))}::bigint[],
      ${bind(runs.map((run) => run.at(-1)?.seq))}::bigint[],
      ${jsonTexts(appIds, bind)},
      ${jsonTexts(runs, bind)}) AS run (user_name, first_seq, last_seq, apps, body)`;
}

type Run = [ContainerView, ...ContainerView[]];

export function runsOf(containers: ContainerView[]): Run[] {
  const runs: Run[] = [];
  const latest = new Map<string, Run>();
  for (const container of containers) {
    const run = latest.get(container.user);
    if (run && run.length < containersPerRow) {
      run.push(container);
    } else {
      const next: Run = [container];
      runs.push(next);
      latest.set(container.user, next);
    }
  }
  return runs;
}

/** A text[] sent as lines: JSON has no bare line feed, and an array literal would escape its every quote. */
function jsonTexts(items: unknown[], bind: Bind): string {
  return `string_to_array(${bind(items.map((item) => JSON.stringify(item)).join('\n'))}, chr(10))`;
}
