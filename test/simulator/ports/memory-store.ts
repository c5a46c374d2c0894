import type { AppView, ContainerView } from '#contracts';
import { firstInOrder, rowOfView } from '#core/views/app-order';
import type {
  ArchiveRange,
  ArchiveSearch,
  Commit,
  Position,
  SnapshotHead,
  Store,
} from '#runtime/replica/ports';
import { type Tables, copy } from './tables';

export class MemoryStore implements Store {
  constructor(private readonly tables: Tables) {}

  /** Fixed, so that a run gives the same hashes every time. */
  secret(): Promise<string> {
    return Promise.resolve('5'.repeat(64));
  }

  payloads(hashes: string[]): Promise<Map<string, string>> {
    const found = new Map<string, string>();
    for (const hash of hashes) {
      const body = this.tables.payloads.get(hash)?.body;
      if (body !== undefined) found.set(hash, body);
    }
    return Promise.resolve(found);
  }

  keepsPayloadsOf(id: string): Promise<boolean> {
    return Promise.resolve([...this.tables.payloads.values()].some(({ app }) => app === id));
  }

  erasePayloads(apps: string[], { endedByMs, limit }: { endedByMs: number; limit: number }): Promise<number> {
    const due = [...this.tables.payloads.values()]
      .map(({ app }) => app)
      .filter((id) => Date.parse(this.tables.apps.get(id)?.app.endedAt ?? '') <= endedByMs);
    return Promise.resolve(this.tables.erasePayloads([...apps, ...due.slice(0, limit)]));
  }

  archivedAppsOf(user: string, after: number, limit: number): Promise<AppView[]> {
    const apps = [...this.tables.apps.values()].map(({ app }) => app).filter((app) => app.user === user);
    return page(apps, after, limit);
  }

  archivedAppsFrom({ user, from, newestFirst }: ArchiveRange, limit: number): Promise<AppView[]> {
    const sign = newestFirst ? -1 : 1;
    const apps = [...this.tables.apps.values()]
      .map(({ app }) => app)
      .filter((app) => (user ?? app.user) === app.user && (from === undefined || sign * (app.seq - from) > 0))
      .sort((a, b) => sign * (a.seq - b.seq));
    return Promise.resolve(copy(apps.slice(0, limit)));
  }

  async archiveEdge({ user, through }: { user?: string; through: number }, rows: number): Promise<number> {
    return (
      (await this.archivedAppsFrom({ user, from: through + 1, newestFirst: true }, rows + 1))[rows]?.seq ?? 0
    );
  }

  searchArchive({ above, through, ...query }: ArchiveSearch): Promise<AppView[]> {
    const apps = [...this.tables.apps.values()]
      .map(({ app }) => app)
      .filter(({ seq }) => seq > above && seq <= through);
    return Promise.resolve(copy(firstInOrder(apps, rowOfView, query)));
  }

  archivedContainersOf(
    owner: { user: string } | { app: string },
    after: number,
    limit: number,
  ): Promise<ContainerView[]> {
    const containers = this.tables.containers.filter(({ app, user }) =>
      'app' in owner ? app === owner.app : user === owner.user,
    );
    return page(containers, after, limit);
  }

  commitAt(seq: number): Promise<Commit | undefined> {
    const commit = this.tables.commits[this.tables.indexOf(seq)];
    return Promise.resolve(commit && commit.firstSeq <= seq ? { ...commit } : undefined);
  }

  snapshots(format: number): Promise<SnapshotHead[]> {
    const heads = this.tables.snapshots.filter(({ damaged }) => !damaged).map(({ head }) => ({ ...head }));
    return Promise.resolve(heads.filter((head) => head.format === format).sort((a, b) => b.seq - a.seq));
  }

  damagedSnapshots(format: number): Promise<SnapshotHead[]> {
    const heads = this.tables.snapshots.filter(({ damaged }) => damaged).map(({ head }) => ({ ...head }));
    return Promise.resolve(heads.filter((head) => head.format === format).sort((a, b) => a.seq - b.seq));
  }

  markDamaged(head: SnapshotHead): Promise<void> {
    this.tables.snapshots = this.tables.snapshots.map((kept) =>
      same(kept.head, head) ? { ...kept, damaged: true } : kept,
    );
    return Promise.resolve();
  }

  snapshotPart(head: SnapshotHead, index: number): Promise<string | undefined> {
    const snapshot = this.tables.snapshots.find((kept) => same(kept.head, head));
    return Promise.resolve(snapshot?.head.parts === head.parts ? snapshot.parts[index] : undefined);
  }

  async saveSnapshot({ seq, hash }: Position, format: number, source: Iterable<string>): Promise<void> {
    // Postgres takes the parts one at a time, and other work runs in between.
    const parts: string[] = [];
    for (const part of source) parts.push(await Promise.resolve(part));
    const others = this.tables.snapshots.filter(({ head }) => head.seq !== seq || head.format !== format);
    this.tables.snapshots = [...others, { head: { seq, hash, format, parts: parts.length }, parts }];
  }

  dropSnapshot(head: SnapshotHead): Promise<void> {
    this.tables.snapshots = this.tables.snapshots.filter((kept) => !same(kept.head, head));
    return Promise.resolve();
  }

  dropOlderSnapshots(format: number): Promise<void> {
    this.tables.snapshots = this.tables.snapshots.filter(({ head }) => head.format >= format);
    return Promise.resolve();
  }
}

function same(a: SnapshotHead, b: SnapshotHead): boolean {
  return a.format === b.format && a.seq === b.seq && a.hash === b.hash;
}

function page<Row extends { seq: number }>(rows: Row[], after: number, limit: number): Promise<Row[]> {
  const later = rows.filter(({ seq }) => seq > after).sort((a, b) => a.seq - b.seq);
  return Promise.resolve(copy(later.slice(0, limit)));
}
