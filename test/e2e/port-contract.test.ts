import type { ServiceName } from '#contracts/wire';
import { endOf, genesis } from '#runtime/replica/chain';
import type { Commit, Log, Candidacy, Store } from '#runtime/replica/ports';
import { MemoryDatabase } from '../simulator/ports/memory-database';
import { VirtualClock } from '../simulator/ports/virtual-clock';
import { DatabaseRig } from '../support/database-rig';
import {
  LeadershipLog,
  appView,
  append,
  batchOf,
  chainAfter,
  commitAfter,
  containerView,
} from '../support/log-samples';

interface Ports {
  log(): Log;
  store(): Promise<Store>;
  campaign(service: ServiceName): Candidacy & { history: LeadershipLog };
  close(): Promise<void>;
}

function inMemory(): Promise<Ports> {
  const database = new MemoryDatabase(new VirtualClock());
  return Promise.resolve({
    log: () => database.log(),
    store: () => Promise.resolve(database.store()),
    campaign: (service) => {
      const history = new LeadershipLog();
      return { ...database.leaderLocks().campaign(service, history), history };
    },
    close: () => Promise.resolve(),
  });
}

describe.each([
  ['Postgres', (): Promise<Ports> => DatabaseRig.migrated()],
  ['memory', inMemory],
])('the ports on %s', (_, open) => {
  let ports: Ports;
  let log: Log;
  const first = commitAfter(genesis, [{ z: 1, a: `'"\\\n ü 😀` }, { type: 'b' }, { type: 'c' }]);
  const second = commitAfter(endOf(first));

  beforeEach(async () => {
    ports = await open();
    log = ports.log();
  });
  afterEach(() => ports.close());

  test('another process reads commits exactly as written, from any end of a commit', async () => {
    const reader = ports.log();
    expect(await reader.read(genesis)).toEqual({ onChain: true, commits: [], more: false });
    await append(log, genesis, { commits: [first, second] });
    expect(await reader.read(genesis)).toEqual({ onChain: true, commits: [first, second], more: false });
    expect((await reader.read(endOf(first))).commits).toEqual([second]);
    expect(await reader.read(endOf(second))).toEqual({ onChain: true, commits: [], more: false });
  });

  test('a wrong hash, the middle of a commit and a position past the end are off the chain', async () => {
    await append(log, genesis, { commits: [first] });
    const { hash } = first;
    for (const from of [
      { seq: 0, hash },
      { seq: 2, hash },
      { seq: 3, hash: second.hash },
      { seq: 4, hash },
    ]) {
      expect(await log.read(from)).toEqual({ onChain: false, commits: [], more: false });
    }
  });

  test('a long log comes in pages', async () => {
    const commits = chainAfter(genesis, 2500);
    await append(log, genesis, { commits });
    let tail = await log.read(genesis);
    expect(tail.more).toBe(true);
    const seen = [...tail.commits];
    while (tail.more) {
      tail = await log.read(endOf(seen.at(-1) as Commit));
      seen.push(...tail.commits);
    }
    expect(seen).toEqual(commits);
  });

  test('a writer that waited for the lock sees what was committed meanwhile', async () => {
    const before = await log.lock(genesis);
    const waiting = ports.log().lock(genesis);
    expect((await ports.log().read(genesis)).commits).toEqual([]);
    await log.commit(batchOf({ commits: [first] }));
    const after = await waiting;
    expect(after.commits).toEqual([first]);
    expect(after.nowMs).toBeGreaterThanOrEqual(before.nowMs);
    expect(Number.isInteger(after.nowMs)).toBe(true);
  });

  test('a holder that keeps the lock shows each commit, hears of a waiter, and lets nobody in between', async () => {
    await log.lock(genesis);
    expect(await log.commitKeepingLock(batchOf({ commits: [first] }))).toEqual({ othersWait: false });
    expect((await ports.log().read(genesis)).commits).toEqual([first]);
    const waiting = ports.log().lock(genesis);
    while (!(await log.commitKeepingLock(batchOf({}))).othersWait);
    await log.commit(batchOf({ commits: [second] }));
    expect((await waiting).commits).toEqual([first, second]);
  });

  test('a kept lock is freed by unlocking, and by a batch that fails', async () => {
    await log.lock(genesis);
    await log.commitKeepingLock(batchOf({ commits: [first] }));
    expect(await log.unlock()).toBe(true);
    const other = ports.log();
    await other.lock(genesis);
    await expect(other.commitKeepingLock(batchOf({ commits: [second, first] }))).rejects.toThrow();
    expect((await log.lock(genesis)).commits).toEqual([first]);
  });

  test('racing writers make one dense chain', async () => {
    const write = async (own: Log): Promise<void> => {
      for (let round = 0; round < 10; round++) {
        const last = (await own.lock(genesis)).commits.at(-1);
        await own.commit(batchOf({ commits: [commitAfter(last ? endOf(last) : genesis)] }));
      }
    };
    await Promise.all([log, ports.log(), ports.log()].map(write));
    expect((await log.read(genesis)).commits).toEqual(chainAfter(genesis, 30));
  });

  test('nothing is written without the lock', async () => {
    await log.lock(genesis);
    expect([await log.unlock(), await log.unlock()]).toEqual([true, false]);
    await expect(log.commit(batchOf({ commits: [first] }))).rejects.toThrow("needs the log's lock");
    expect((await ports.log().lock(genesis)).commits).toEqual([]);
  });

  test('a batch that fails writes nothing, and leaves the connection usable', async () => {
    await append(log, genesis, { commits: [first] });
    const payloads = [{ hash: 'h', app: 'a', body: '{}' }];
    await expect(append(log, genesis, { commits: [first], payloads })).rejects.toThrow();
    expect((await (await ports.store()).payloads(['h'])).size).toBe(0);
    await append(log, endOf(first), { commits: [second] });
    expect((await log.read(genesis)).commits).toEqual([first, second]);
  });

  test('a payload keeps its first body, and the secret stays the same', async () => {
    const body = '{\n"env": {"A": "\\"b\\""}}';
    await append(log, genesis, { payloads: [{ hash: 'h', app: 'a', body }] });
    await append(log, genesis, { payloads: [{ hash: 'h', app: 'a', body: '{}' }] });
    const store = await ports.store();
    expect(await store.payloads(['h', 'gone'])).toEqual(new Map([['h', body]]));
    expect(await store.secret()).toMatch(/^[0-9a-f]{64}$/);
    expect(await (await ports.store()).secret()).toBe(await store.secret());
  });

  test('archived apps are found by id, and listed by user', async () => {
    const views = [
      appView('d', 'ann', 9),
      appView('NULL', 'ann', 3),
      appView('b', 'bob', 4),
      appView('c', 'ann', 5),
    ];
    const apps = views.map((app) => ({ app, fingerprint: `f-${app.id}` }));
    await append(log, genesis, { apps });
    expect(await log.archivedApps(['NULL', 'unknown'])).toEqual([apps[1]]);
    const store = await ports.store();
    expect(await store.archivedAppsOf('ann', 0, 2)).toEqual([views[1], views[3]]);
    expect(await store.archivedAppsOf('ann', 5, 2)).toEqual([views[0]]);
    expect(await store.archivedAppsFrom({ user: 'ann', newestFirst: true }, 2)).toEqual([views[0], views[3]]);
    const bySeq = views.toSorted((a, b) => a.seq - b.seq);
    expect(await store.archivedAppsFrom({ from: bySeq[0]!.seq, newestFirst: false }, 9)).toEqual(
      bySeq.slice(1),
    );
    expect(await store.archivedAppsFrom({ from: bySeq[1]!.seq, newestFirst: true }, 9)).toEqual([bySeq[0]]);
  });

  test('archived containers are listed by user or app, from any position', async () => {
    const all = Array.from({ length: 6000 }, (_, index) =>
      containerView(`app-${index % 4}`, index % 2 ? 'bob' : 'ann', index + 1),
    );
    await append(log, genesis, { containers: all.slice(0, 5990) });
    for (const container of all.slice(5990)) await append(log, genesis, { containers: [container] });
    const store = await ports.store();
    for (const [after, limit] of [
      [0, 10_000],
      [1995, 7],
      [5985, 100],
      [6000, 5],
      [0, 0],
    ] as const) {
      const later = all.slice(after);
      expect(await store.archivedContainersOf({ user: 'ann' }, after, limit)).toEqual(
        later.filter(({ user }) => user === 'ann').slice(0, limit),
      );
      expect(await store.archivedContainersOf({ app: 'app-1' }, after, limit)).toEqual(
        later.filter(({ app }) => app === 'app-1').slice(0, limit),
      );
    }
  });

  test('a position leads to the commit that holds it', async () => {
    await append(log, genesis, { commits: [first, second] });
    const store = await ports.store();
    const found = await Promise.all([0, 1, 2, 3, 4, 5].map((seq) => store.commitAt(seq)));
    expect(found).toEqual([undefined, first, first, first, second, undefined]);
  });

  test('snapshots are listed by format, replaced and dropped', async () => {
    const store = await ports.store();
    const old = { seq: 9, hash: 'a', format: 1, parts: 3 };
    const newest = { seq: 10, hash: 'b', format: 1, parts: 1 };
    await store.saveSnapshot(old, 1, ['x', 'y', 'z']);
    await store.saveSnapshot(newest, 1, ['n']);
    await store.saveSnapshot(newest, 2, ['other format']);
    expect(await store.snapshots(1)).toEqual([newest, old]);
    expect(await store.snapshotPart(old, 2)).toBe('z');

    const replacement = { ...old, hash: 'c', parts: 1 };
    await store.saveSnapshot(replacement, 1, ['r']);
    await store.dropSnapshot(newest);
    expect(await store.snapshots(1)).toEqual([replacement]);
    const parts = await Promise.all([old, replacement, newest].map((head) => store.snapshotPart(head, 0)));
    expect(parts).toEqual([undefined, 'r', undefined]);

    await store.dropOlderSnapshots(2);
    expect([await store.snapshots(1), await store.snapshots(2)]).toEqual([[], [{ ...newest, format: 2 }]]);
  });

  test('a snapshot whose parts fail leaves the one before it', async () => {
    function* failing(): Iterable<string> {
      yield 'new';
      throw new Error('no second part');
    }
    const store = await ports.store();
    const head = { seq: 9, hash: 'a', format: 1, parts: 1 };
    await store.saveSnapshot(head, 1, ['old']);
    await expect(store.saveSnapshot(head, 1, failing())).rejects.toThrow('no second part');
    expect(await store.snapshotPart(head, 0)).toBe('old');
  });

  test('leadership passes on when the leader resigns or stops, with a higher epoch each time', async () => {
    const one = ports.campaign('scheduler');
    await one.history.reach(1);
    const two = ports.campaign('scheduler');
    expect(await ports.campaign('audit').history.reach(1)).toEqual(['gained 1']);
    expect(two.history.entries).toEqual([]);

    await one.stop();
    expect(one.history.entries).toEqual(['gained 1', 'lost']);
    await two.history.reach(1);
    two.resign();
    expect(two.history.entries).toEqual(['gained 2', 'lost']);
    expect(await two.history.reach(3)).toEqual(['gained 2', 'lost', 'gained 3']);
    expect((await log.lock(genesis)).leaderEpochs).toEqual({ scheduler: 3, audit: 1 });
  });
});
