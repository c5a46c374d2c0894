import {
  Any,
  ArrayContains,
  type DataSource,
  LessThan,
  LessThanOrEqual,
  MoreThan,
  MoreThanOrEqual,
  type ObjectLiteral,
  type Repository,
} from 'typeorm';
import type { AppView, ContainerView } from '#contracts';
import { DamagedSnapshot } from '#runtime/replica/errors';
import type {
  ArchiveRange,
  ArchiveSearch,
  Commit,
  Position,
  SnapshotHead,
  Store,
} from '#runtime/replica/ports';
import { archiveSearchSql } from './archive-search';
import { openDataSource } from './data-source';
import { ArchivedAppEntity, ContainerRunEntity } from './entities/archive';
import { CommitEntity } from './entities/log';
import { PayloadEntity, SecretEntity } from './entities/payloads';
import { SnapshotEntity, SnapshotPartEntity } from './entities/snapshots';
import { DatabaseFailure, failureOf } from './failure';
import { type StoredPart, isAsWritten, withChecksums } from './snapshot-checksums';

type Owner = { user: string } | { app: string };

/** The positions at which the log, its index and the newest sound snapshot end. */
export interface AuditProgress {
  logged: number;
  indexed: number;
  snapshotted: number;
  /** The number of damaged snapshots. */
  damaged: number;
}

const progressSql = `SELECT
  (SELECT coalesce(max(last_seq), 0) FROM allot.commits)::float8 AS logged,
  (SELECT coalesce(max(seq), 0) FROM allot.event_index_head)::float8 AS indexed,
  (SELECT coalesce(max(seq), 0) FROM allot.snapshots WHERE format = $1 AND NOT damaged)::float8 AS snapshotted,
  (SELECT count(*) FROM allot.snapshots WHERE format = $1 AND damaged)::float8 AS damaged`;

/** The hash tells a snapshot from one that has since replaced it. */
const partSql = `
  SELECT part, body, checksum FROM allot.snapshot_parts JOIN allot.snapshots USING (format, seq)
  WHERE format = $1 AND seq = $2 AND part = $3 AND hash = $4 AND parts = $5`;

/** Bounds the rows of archived containers that one query fetches. */
const maxRuns = 32;

/** The tables beside the log, on a pool of connections. */
export class PostgresStore implements Store {
  /** Searches take turns, so that they never take the connections that launches need for payloads. */
  private lastSearch: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly databaseUrl: string,
    private readonly source: DataSource,
  ) {}

  /** The database must have been migrated. */
  static async open(databaseUrl: string): Promise<PostgresStore> {
    try {
      return new PostgresStore(databaseUrl, await openDataSource(databaseUrl));
    } catch (error) {
      throw failureOf(error, databaseUrl);
    }
  }

  async close(): Promise<void> {
    if (this.source.isInitialized) await this.source.destroy();
  }

  async secret(): Promise<string> {
    const row = await this.query(SecretEntity, (secrets) => secrets.findOneBy({ onlyRow: true }));
    if (!row) throw new DatabaseFailure('The table allot.secret is empty. Restore it from a backup.');
    return row.secret;
  }

  async payloads(hashes: string[]): Promise<Map<string, string>> {
    if (hashes.length === 0) return new Map();
    const rows = await this.query(PayloadEntity, (payloads) => payloads.findBy({ hash: Any(hashes) }));
    return new Map(rows.map(({ hash, body }) => [hash, body]));
  }

  keepsPayloadsOf(app: string): Promise<boolean> {
    return this.query(PayloadEntity, (payloads) => payloads.existsBy({ app }));
  }

  async erasePayloads(apps: string[], archived: { endedByMs: number; limit: number }): Promise<number> {
    const [, count] = await this.query(PayloadEntity, (payloads) =>
      payloads.query<[unknown, number]>(
        `DELETE FROM allot.payloads WHERE app = ANY ($1::text[] || ARRAY(
          SELECT p.app FROM allot.payloads p JOIN allot.archived_apps a ON a.id = p.app
          WHERE p.stored_at <= $2 AND (a.body::json ->> 'endedAt')::timestamptz <= $2 LIMIT $3))`,
        [apps, new Date(archived.endedByMs), archived.limit],
      ),
    );
    return count;
  }

  async archivedAppsOf(user: string, after: number, limit: number): Promise<AppView[]> {
    if (limit <= 0) return [];
    const rows = await this.query(ArchivedAppEntity, (apps) =>
      apps.find({ where: { user, seq: MoreThan(after) }, order: { seq: 'ASC' }, take: limit }),
    );
    return rows.map(({ body }) => JSON.parse(body) as AppView);
  }

  async archivedAppsFrom({ user, from, newestFirst }: ArchiveRange, limit: number): Promise<AppView[]> {
    const where = {
      ...(user !== undefined && { user }),
      ...(from !== undefined && { seq: newestFirst ? LessThan(from) : MoreThan(from) }),
    };
    const rows = await this.query(ArchivedAppEntity, (apps) =>
      apps.find({ where, order: { seq: newestFirst ? 'DESC' : 'ASC' }, take: limit }),
    );
    return rows.map(({ body }) => JSON.parse(body) as AppView);
  }

  async archiveEdge({ user, through }: { user?: string; through: number }, rows: number): Promise<number> {
    const where = { ...(user !== undefined && { user }), seq: LessThanOrEqual(through) };
    const [edge] = await this.query(ArchivedAppEntity, (apps) =>
      apps
        .createQueryBuilder('app')
        .select('app.seq', 'seq')
        .where(where)
        .orderBy('app.seq', 'DESC')
        .offset(rows)
        .limit(1)
        .getRawMany<{ seq: string }>(),
    );
    return Number(edge?.seq ?? 0);
  }

  async searchArchive(search: ArchiveSearch): Promise<AppView[]> {
    const rows = this.lastSearch.then(() =>
      this.query(ArchivedAppEntity, (apps) => apps.query<{ body: string }[]>(...archiveSearchSql(search))),
    );
    this.lastSearch = rows.catch(() => undefined);
    return (await rows).map(({ body }) => JSON.parse(body) as AppView);
  }

  async archivedContainersOf(owner: Owner, after: number, limit: number): Promise<ContainerView[]> {
    const found: ContainerView[] = [];
    let cursor = after;
    // A row holds from one to a thousand of the wanted containers, so begin with few rows and widen.
    for (let count = 2; found.length < limit; count = Math.min(2 * count, maxRuns)) {
      const runs = await this.containerRuns(owner, cursor, count);
      for (const run of runs) {
        for (const container of JSON.parse(run.body) as ContainerView[]) {
          if (container.seq <= after || ('app' in owner && container.app !== owner.app)) continue;
          if (found.push(container) >= limit) return found;
        }
        cursor = run.lastSeq;
      }
      if (runs.length < count) break;
    }
    return found;
  }

  async commitAt(seq: number): Promise<Commit | undefined> {
    const row = await this.query(CommitEntity, (commits) =>
      commits.findOne({ where: { lastSeq: MoreThanOrEqual(seq) }, order: { lastSeq: 'ASC' } }),
    );
    if (!row || row.firstSeq > seq) return undefined;
    const { at, ...commit } = row;
    return { ...commit, atMs: at.getTime() };
  }

  async auditProgress(format: number): Promise<AuditProgress> {
    const [row] = await this.query(SnapshotEntity, (heads) =>
      heads.query<[AuditProgress]>(progressSql, [format]),
    );
    return row;
  }

  snapshots(format: number): Promise<SnapshotHead[]> {
    return this.query(SnapshotEntity, (heads) =>
      heads.find({ where: { format, damaged: false }, order: { seq: 'DESC' } }),
    );
  }

  damagedSnapshots(format: number): Promise<SnapshotHead[]> {
    return this.query(SnapshotEntity, (heads) =>
      heads.find({ where: { format, damaged: true }, order: { seq: 'ASC' } }),
    );
  }

  async markDamaged({ format, seq, hash }: SnapshotHead): Promise<void> {
    await this.query(SnapshotEntity, (heads) => heads.update({ format, seq, hash }, { damaged: true }));
  }

  async snapshotPart(head: SnapshotHead, part: number): Promise<string | undefined> {
    const { format, seq, hash, parts } = head;
    const [row] = await this.query(SnapshotPartEntity, (rows) =>
      rows.query<StoredPart[]>(partSql, [format, seq, part, hash, parts]),
    ).catch((error: unknown) => {
      // Postgres reports a corrupt page or compressed value in this class.
      const isCorrupt = error instanceof DatabaseFailure && error.code?.startsWith('XX');
      throw isCorrupt ? new DamagedSnapshot(error.message) : error;
    });
    if (row && !isAsWritten(head, row)) throw new DamagedSnapshot(`part ${part} does not match its checksum`);
    return row?.body;
  }

  saveSnapshot({ seq, hash }: Position, format: number, bodies: Iterable<string>): Promise<void> {
    // The parts are made while they are stored, and an error in making one must not pass for Postgres's.
    let bodyError: unknown;
    function* watchedParts(): Generator<StoredPart> {
      try {
        yield* withChecksums({ format, seq, hash }, bodies);
      } catch (error) {
        throw (bodyError = error);
      }
    }
    return this.query(SnapshotEntity, ({ manager }) =>
      manager.transaction('READ COMMITTED', async (transaction) => {
        const heads = transaction.getRepository(SnapshotEntity);
        const parts = transaction.getRepository(SnapshotPartEntity);
        // Locks the head's row, so that two savers of one snapshot take turns.
        await heads.upsert({ format, seq, hash, parts: 0, damaged: false }, ['format', 'seq']);
        await parts.delete({ format, seq });
        let count = 0;
        for (const part of watchedParts()) {
          await parts.insert({ format, seq, ...part });
          count++;
        }
        await heads.update({ format, seq }, { parts: count });
      }),
    ).catch((error: unknown) => {
      throw bodyError ?? error;
    });
  }

  async dropSnapshot({ format, seq, hash }: SnapshotHead): Promise<void> {
    await this.query(SnapshotEntity, (heads) => heads.delete({ format, seq, hash }));
  }

  async dropOlderSnapshots(format: number): Promise<void> {
    // One at a time, since a long log has gigabytes of them, and a statement must answer within seconds.
    const older = await this.query(SnapshotEntity, (heads) => heads.findBy({ format: LessThan(format) }));
    for (const head of older) await this.dropSnapshot(head);
  }

  private containerRuns(owner: Owner, after: number, count: number): Promise<ContainerRunEntity[]> {
    const owned = 'app' in owner ? { apps: ArrayContains([owner.app]) } : { user: owner.user };
    return this.query(ContainerRunEntity, (runs) =>
      runs.find({ where: { ...owned, lastSeq: MoreThan(after) }, order: { lastSeq: 'ASC' }, take: count }),
    );
  }

  private async query<Row extends ObjectLiteral, Result>(
    entity: new () => Row,
    work: (repository: Repository<Row>) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await work(this.source.getRepository(entity));
    } catch (error) {
      throw failureOf(error, this.databaseUrl);
    }
  }
}
