import { type Holder, Refusal } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { snapshotFormat, snapshotOf } from '#core/cluster/snapshot';
import { revokeCredential } from '#core/commands/credentials';
import { raiseEpoch } from '#core/commands/raise-epoch';
import { timeOf } from '#core/views/page';
import type { Issued } from '#runtime/nats/authorization';
import { type TableRow, insertDurableRows, rowOfCommit } from '#runtime/postgres/durable-tables';
import { migrate } from '#runtime/postgres/migrate';
import { PostgresLog } from '#runtime/postgres/postgres-log';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import { endOf } from '#runtime/replica/chain';
import { StorageError } from '#runtime/replica/errors';
import { Follower } from '#runtime/replica/follower';
import { timeAtStart } from '#runtime/replica/log-time';
import type { Batch, Logger, Position } from '#runtime/replica/ports';
import { Transaction } from '#runtime/replica/transaction';
import { BackupCheck } from './backup-check';

export interface RestoreOptions {
  /** Revokes every issued credential, in the transaction that raises the epoch. */
  revokeCredentials?: boolean;
}

export type ListedCredential = Holder & { issuedAt: string; by: string };

export interface Restored extends Position {
  epoch: number;
  /** Those in force now. Any of them may have been revoked in the part of the log that was lost. */
  credentials: ListedCredential[];
  /** The same with their passwords' hashes, for the NATS server. */
  logins: Issued[];
  /** Those that this restore has revoked. */
  revoked: ListedCredential[];
  warnings: string[];
}

const silent: Logger = { info: () => {}, warn: () => {}, error: () => {} };

function credentialsOf({ credentials }: Cluster): ListedCredential[] {
  return [...credentials.live.values()].map(({ kind, name, atMs, by }) => ({
    kind,
    name,
    issuedAt: timeOf(atMs),
    by,
  }));
}

/** The commits that end a restore, and where they leave the cluster. */
function conclude(
  { state, position }: { state: Cluster; position: Position },
  nowMs: number,
  options: RestoreOptions,
): [Batch, Restored] {
  const transaction = new Transaction(state, Math.max(nowMs, state.atMs), new Map(), {
    now: (): number => 0,
  });
  raiseEpoch(transaction, { by: 'admin' });
  const revoked = options.revokeCredentials ? credentialsOf(state) : [];
  transaction.writeAs('queue-config');
  for (const credential of revoked) revokeCredential(transaction, credential, 'admin');
  const batch = transaction.seal(position);
  const end = endOf(batch.commits.at(-1)!);
  const logins = [...state.credentials.live.values()].map(({ kind, name, passwordHash }) => ({
    kind,
    name,
    passwordHash,
  }));
  return [
    batch,
    { ...end, epoch: state.epoch, credentials: credentialsOf(state), logins, revoked, warnings: [] },
  ];
}

/** Without it, every service would replay the whole log at its first start. Gives a warning if it fails. */
async function saveFirstSnapshot(databaseUrl: string, at: Position, state: Cluster): Promise<string[]> {
  try {
    const store = await PostgresStore.open(databaseUrl);
    await store.saveSnapshot(at, snapshotFormat, snapshotOf(state)).finally(() => store.close());
    return [];
  } catch (error) {
    if (!(error instanceof StorageError)) throw error;
    return [
      `All is restored, but no snapshot was saved, so the first start replays the log. ${error.message}`,
    ];
  }
}

/** Replays the commits as they pass, and raises the epoch in the same transaction that stores them. */
export async function restoreRows(
  databaseUrl: string,
  rows: AsyncIterable<TableRow>,
  options: RestoreOptions = {},
): Promise<Restored> {
  const replay = new BackupCheck(
    (flaw) => new Refusal('invalid', `The backup is damaged: ${flaw}. Nothing was restored.`),
  );
  let restored!: Restored;
  async function* concluded(): AsyncIterable<TableRow> {
    yield* replay.rows(rows);
    const log = new PostgresLog(databaseUrl, silent);
    const databaseMs = await log.nowMs().finally(() => log.close());
    const [batch, outcome] = conclude(replay, timeAtStart(replay.state, databaseMs, Date.now()), options);
    restored = outcome;
    for (const commit of batch.commits) yield ['commits', rowOfCommit(commit)];
  }
  await migrate(databaseUrl);
  await insertDurableRows(databaseUrl, concluded());
  const unsaved = await saveFirstSnapshot(databaseUrl, restored, replay.state);
  return { ...restored, warnings: [...replay.warnings, ...unsaved] };
}

/**
 * Raises the epoch of a database that went back in time by other means: a promoted standby, or Postgres's own
 * recovery.
 */
export async function raiseStoredEpoch(databaseUrl: string, options: RestoreOptions = {}): Promise<Restored> {
  await migrate(databaseUrl);
  const store = await PostgresStore.open(databaseUrl);
  const log = new PostgresLog(databaseUrl, silent);
  try {
    const follower = new Follower(log, store, silent);
    await follower.load();
    for (;;) {
      const locked = await log.lock(follower.position);
      follower.fold(locked);
      if (!locked.more) {
        const nowMs = timeAtStart(follower.state, locked.nowMs, Date.now());
        const [batch, restored] = conclude(follower, nowMs, options);
        await log.commit(batch);
        return restored;
      }
      await log.unlock();
      await follower.catchUp();
    }
  } finally {
    await Promise.all([log.close(), store.close()]);
  }
}
