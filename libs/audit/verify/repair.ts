import { Refusal } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import { commitsOf, withLogView } from '#runtime/postgres/read-commits';
import { Session } from '#runtime/postgres/session';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf, foldCommit } from '#runtime/replica/follower';
import type { Commit, Position } from '#runtime/replica/ports';
import { repairSchema } from './schema/schema-check';
import { describeAlterations } from './schema/with-schema';
import type { Finding, StoredCheck } from './stored/stored-check';
import { openChecks } from './stored/stored-data';
import type { Watch } from './verify-database';

export interface RepairOptions {
  anchor?: Position;
  watch?: Watch;
  warn?: (message: string) => void;
}

export interface Repaired extends Position {
  ok: true;
  /** What each table was like before. */
  stored: Finding[];
  /** What was wrong with the SQL definitions that have been put back. */
  definitions?: string[];
}

async function requireWhole(commits: AsyncIterable<Commit>, anchor?: Position): Promise<void> {
  const refusal = (flaw: string): Refusal =>
    new Refusal('conflict', `The log has been changed: ${flaw}. Nothing was repaired. Restore a backup.`);
  let [position, isAnchored] = [genesis, false];
  for await (const commit of commits) {
    const flaw = flawOf(position, commit);
    if (flaw) throw refusal(flaw);
    position = endOf(commit);
    isAnchored ||= position.seq === anchor?.seq && position.hash === anchor.hash;
  }
  if (anchor && !isAnchored) throw refusal(`it does not have the anchor's hash at position ${anchor.seq}`);
}

async function rebuild(commits: AsyncIterable<Commit>, checks: StoredCheck[]): Promise<Repaired> {
  const state = new Cluster();
  let position = genesis;
  for (const check of checks) await check.reach?.(position, state);
  for await (const commit of commits) {
    try {
      foldCommit(state, commit, (event) => checks.forEach((check) => check.take?.(event, state)));
    } catch (error) {
      throw new Refusal(
        'conflict',
        `The commit that ends at ${commit.lastSeq} cannot be replayed (${(error as Error).message}). The repair stopped there.`,
      );
    }
    position = endOf(commit);
    for (const check of checks) await check.reach?.(position, state);
  }
  const end = { position, state, whole: true };
  const stored: Finding[] = [];
  for (const check of checks) stored.push(await check.finish(end));
  for (const check of checks) await check.conclude?.(end);
  return { ok: true, ...position, stored };
}

/**
 * Makes what is derived from the log agree with it. Only rows that differ are written, each change by itself, so the
 * services go on, and an interrupted repair leaves nothing worse than it was.
 */
export async function repair(databaseUrl: string, options: RepairOptions = {}): Promise<Repaired> {
  const { anchor, watch = (commits): AsyncIterable<Commit> => commits, warn = (): void => {} } = options;
  // First, since an altered definition may hide rows from what follows.
  const { repaired, left } = await repairSchema(databaseUrl);
  const definitions = repaired.map(({ object, problem }) => `${object} ${problem}`);
  for (const definition of definitions) warn(`Put right: ${definition}.`);
  if (left.length > 0) throw new Refusal('conflict', `${describeAlterations(left)} No rows were repaired.`);
  return withLogView(databaseUrl, async (view) => {
    await requireWhole(watch(commitsOf(view)), anchor);
    const session = new Session(databaseUrl, { purpose: 'repair', deadlineMs: 10 * 60_000 });
    const store = await PostgresStore.open(databaseUrl);
    try {
      await session.connect();
      const checks = await openChecks(view, { session, store, warn });
      return { ...(await rebuild(watch(commitsOf(view)), checks)), definitions };
    } finally {
      session.close();
      await store.close();
    }
  });
}
