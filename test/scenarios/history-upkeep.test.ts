import { History } from '#audit/history/history';
import { answer } from '#audit/history/questions/answer';
import { limits } from '#contracts/wire';
import { snapshotFormat } from '#core/cluster/snapshot';
import { ProcessMetrics } from '#runtime/metrics/process-metrics';
import { endOf, genesis, hashOf } from '#runtime/replica/chain';
import { Faults } from '#runtime/replica/faults';
import type { LeaderElection } from '#runtime/replica/leader-election';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import type { Replica } from '#runtime/replica/replica';
import { LogPace } from '../../services/audit/log-pace';
import { SnapshotKeeper } from '../../services/audit/snapshot-keeper';
import { milestoneEvents, writeSnapshot } from '../../services/audit/snapshot-writer';
import { MemoryDatabase } from '../simulator/ports/memory-database';
import { VirtualClock } from '../simulator/ports/virtual-clock';

const logger = { info: () => {}, warn: () => {}, error: () => {} };
let clock: VirtualClock;
let database: MemoryDatabase;
beforeEach(() => (database = new MemoryDatabase((clock = new VirtualClock()))));

const ports = () => ({ log: database.log(), store: database.store(), catalog: database.catalog(), logger });

function append(events: object[]) {
  const last = database.commits.at(-1);
  const from = last ? endOf(last) : genesis;
  const row = {
    firstSeq: from.seq + 1,
    lastSeq: from.seq + events.length,
    atMs: 1,
    writer: 'scheduler' as const,
  };
  const commit = { ...row, events: JSON.stringify(events) };
  database.commits.push({ ...commit, hash: hashOf(from.hash, commit) });
}

function addNode(node: string) {
  const description = { resources: { vcores: 1 }, capacity: { vcores: 1 }, healthy: true, agent: false };
  append([{ type: 'node.registered', by: node, node, description }]);
}

/** Events that change nothing, in commits of 10,000. */
function pad(count: number) {
  for (let done = 0; done < count; done += 10_000)
    append(Array(10_000).fill({ type: 'history.retired', cause: 0 }));
}

const seqsOf = async (history: History, node: string) =>
  (await answer(history, 'audit.log', { node }, 'admin')).events.map(({ seq }) => seq);
const snapshotSeqs = async () => (await database.store().snapshots(snapshotFormat)).map(({ seq }) => seq);

describe('the index', () => {
  test.each([
    ['that runs on', (old: History) => old],
    ['that starts afterwards', () => new History(ports())],
  ])('of a restored and rewritten log is built again by a copy %s', async (_, copyAfter) => {
    const old = new History(ports());
    for (const node of ['kept', 'gone', 'also-gone']) addNode(node);
    await writeSnapshot(ports());
    const nodesAt = async (history: History, seq: number) =>
      (await answer(history, 'audit.query', { at: { seq }, call: 'node.list' }, 'admin')).nodes;
    expect(await nodesAt(old, 2)).toMatchObject([{ id: 'kept' }, { id: 'gone' }]);

    database.commits.length = 1;
    for (const node of ['new', 'newer']) addNode(node);
    const history = copyAfter(old);
    expect(await seqsOf(history, 'gone')).toEqual([]);
    expect(await seqsOf(history, 'new')).toEqual([2]);
    expect(await nodesAt(history, 2)).toMatchObject([{ id: 'kept' }, { id: 'new' }]);
  });

  test('is built again if it is emptied, or of another format', async () => {
    const history = new History(ports());
    addNode('n1');
    await history.catchUp();
    await database.catalog().clearIndex();
    expect(await seqsOf(history, 'n1')).toEqual([1]);

    await database.catalog().clearIndex();
    await database.catalog().extendIndex(0, { ...endOf(database.commits[0]!), format: 0 }, []);
    expect(await seqsOf(new History(ports()), 'n1')).toEqual([1]);
  });

  test('is followed by a standby, which adds nothing to it and takes over without loading again', async () => {
    const info = jest.fn();
    const [serving, standby] = [
      new History(ports()),
      new History({ ...ports(), logger: { ...logger, info } }),
    ];
    for (const node of ['n1', 'n2', 'n3']) {
      await serving.catchUp();
      addNode(node);
      await standby.followIndex();
    }
    expect([standby.present.seq, (await database.catalog().indexHead())!.seq]).toEqual([2, 2]);
    await serving.catchUp();
    expect(await seqsOf(standby, 'n3')).toEqual([3]);
    expect(info.mock.calls.map(([, message]) => message)).toEqual(['Loaded the state']);
  });

  test('gets each event once from a deposed copy and its successor', async () => {
    const copies = [new History(ports()), new History(ports())];
    for (const node of ['n1', 'n2', 'n3']) {
      addNode(node);
      await Promise.all(copies.map((copy) => copy.catchUp()));
    }
    expect(await database.catalog().indexRows('type node.registered', 1, 10)).toHaveLength(3);
    for (const copy of copies) expect(await seqsOf(copy, 'n3')).toEqual([3]);
  });

  test('that is far behind says so, and each question brings it nearer', async () => {
    const history = new History(ports());
    for (let count = 0; count < limits.eventsIndexedPerQuestion; count += 100_000) pad(100_000);
    pad(200_000);
    addNode('late');
    // As Postgres does with commits of this size.
    const read = history.ports.log.read.bind(history.ports.log);
    history.ports.log.read = async (from) => {
      const tail = await read(from);
      return { ...tail, commits: tail.commits.slice(0, 10), more: tail.more || tail.commits.length > 10 };
    };
    await expect(seqsOf(history, 'late')).rejects.toThrow(
      /still indexing the log, and has reached position \d+/,
    );
    expect(await seqsOf(history, 'late')).toEqual([limits.eventsIndexedPerQuestion + 200_001]);
  });
});

describe('snapshots', () => {
  test('are kept at each milestone and at the newest three, but not from a log that is gone', async () => {
    pad(2 * milestoneEvents + 10_000);
    for (const node of ['a', 'b', 'c', 'd', 'e']) {
      addNode(node);
      await writeSnapshot(ports());
    }
    expect(await snapshotSeqs()).toEqual([140_005, 140_004, 140_003, 130_000, 70_000]);

    database.commits.length = 8;
    addNode('after-the-restore');
    pad(60_000);
    await writeSnapshot(ports());
    expect(await snapshotSeqs()).toEqual([140_001, 130_001, 70_000]);
  });

  test('of an older format are passed over, and go once the milestones are written again', async () => {
    const store = database.store();
    addNode('early');
    pad(milestoneEvents + 10_000);
    for (const format of [snapshotFormat - 1, snapshotFormat + 1])
      await store.saveSnapshot(endOf(database.commits[1]!), format, ['not of this format']);
    const past = await answer(
      new History(ports()),
      'audit.query',
      { at: { seq: 20_001 }, call: 'node.list' },
      'admin',
    );
    expect(past.nodes).toMatchObject([{ id: 'early' }]);

    await writeSnapshot(ports());
    expect(await snapshotSeqs()).toEqual([80_001, 70_001]);
    expect(await store.snapshots(snapshotFormat - 1)).toEqual([]);
    expect(await store.snapshots(snapshotFormat + 1)).toHaveLength(1);
  });

  function startKeeper(writingMs: number) {
    let written = 0;
    const write = async () => {
      await new Promise<void>((resolve) => clock.after(writingMs, resolve));
      written++;
      return database.commits.at(-1)!.lastSeq;
    };
    const election = { whileLeader: (_: string, start: () => void) => start() } as unknown as LeaderElection;
    const { store, logger } = ports();
    const periodic = new PeriodicTasks(clock, election, new Faults(logger, new ProcessMetrics()));
    const replica = {
      get seq() {
        return database.commits.at(-1)?.lastSeq ?? 0;
      },
    };
    new SnapshotKeeper(
      store,
      clock,
      logger,
      periodic,
      { write, replaceDamaged: write },
      new ProcessMetrics(),
      new LogPace(replica as Replica, clock),
    ).onModuleInit();
    return async (events: number, forMs = 30_000) => {
      pad(events);
      await clock.advance(forMs);
      return written;
    };
  }

  test('wait for the end of a burst', async () => {
    const writtenAfter = startKeeper(1);
    await writtenAfter(0, 3000);
    for (let look = 0; look < 4; look++) expect(await writtenAfter(50_000, 2000)).toBe(0);
    expect(await writtenAfter(0, 2000)).toBe(1);
  });

  test('rest after a slow one, unless the log runs far ahead', async () => {
    const writtenAfter = startKeeper(20_000);
    expect([await writtenAfter(100_000), await writtenAfter(100_000), await writtenAfter(400_000)]).toEqual([
      1, 1, 2,
    ]);
  });
});
