import { forecast } from '#audit/forecast/forecast';
import { verify } from '#audit/verify/verify';
import { compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import type { Request } from '#contracts';
import { mayRunUntilMs } from '#core/placement/rules/maintenance';
import { Cluster } from '#core/cluster/cluster';
import { foldCommit } from '#runtime/replica/follower';
import { at, book, stageOf, within } from './booking';
import { Scenario, refusal, task } from './scenario';

let s: Scenario;
const drain = (more: Partial<Request<'node.update'>> = {}) =>
  s.cluster.call('node.update', { id: 'n1', drain: true, ...more });
const revive = (more = {}) => drain({ drain: false, ...more });
const node = async () => (await s.cluster.call('node.list')).nodes[0]!;
const advance = (seconds: number) => s.cluster.advance(seconds * 1000);
const run = (id: string, maxRuntime?: number, more = {}, app = {}) =>
  s.submit(id, { tasks: [task(1, 1, { maxRuntime, ...more })], ...app });
const instancesOf = (id: string) =>
  s.cluster.events('container.granted').flatMap(({ app, devices }) => (app === id ? devices!.gpu! : []));
const gpuNode = (id = 'n1', more = {}) =>
  s.node(id, 0, { resources: { memory: 64, vcores: 64, gpu: 4, 'gpu.memory': 1000 }, ...more });
const gpus = (count: number, gpu = 1) => ({ count, resources: { memory: 1, gpu } });

function replayed() {
  const state = new Cluster();
  for (const commit of s.cluster.database.commits) foldCommit(state, commit);
  return state;
}

afterEach(async () => expect(await verify(s.cluster.database.commits)).toMatchObject({ ok: true }));

describe('before a window', () => {
  test('only work that ends by then starts, and the rest when it is over', async () => {
    s = await Scenario.start('{}', 8);
    await drain({ at: at(20), until: at(30), reason: 'new driver' });
    for (const [id, seconds] of [['exact', 20], ['long', 21], ['endless']] as const) await run(id, seconds);
    await run('gang', 21, { gang: true, count: 2 });
    expect(await s.running()).toEqual({ exact: 1, long: 0, endless: 0, gang: 0 });
    expect(await s.why('long')).toContain(
      `maintenance: Task "task" waits for 1 container(s). Node "n1" is to be drained at ${at(20)}, until ${at(30)} ("new driver")`,
    );
    expect(await s.why('gang')).toMatch(/^maintenance/);
    await advance(21);
    await s.cluster.snapshot();
    await s.cluster.restart();
    expect(await node()).toMatchObject({
      state: 'drained',
      maintenance: [{ state: 'started', reason: 'new driver' }],
    });
    expect(await s.why('endless')).toMatch(/^maintenance.*has been drained since/);
    await advance(10);
    expect(await s.running()).toMatchObject({ long: 1, endless: 1, gang: 2 });
    expect((await node()).maintenance).toBeUndefined();
  });

  test('only an admin can give a running job so much time that it runs into the window', async () => {
    s = await Scenario.start('{}', 8);
    await drain({ at: at(100) });
    await s.cluster.call('app.submit', { id: 'job', tasks: [task(1, 1, { maxRuntime: 10 })] }, 'ann');
    const extend = (maxRuntime: number, user?: string) =>
      s.cluster.call('app.update', { id: 'job', maxRuntime }, user);
    await extend(90, 'ann');
    await expect(extend(200, 'ann')).rejects.toMatchObject(
      refusal('conflict', 'before the maintenance of n1'),
    );
    expect((await extend(200)).warnings).toEqual([expect.stringContaining('maintenance of n1')]);
  });

  test('a process needs time to stop as well', async () => {
    s = await Scenario.start('{}');
    await s.node('n1', 8, { agent: true });
    await drain({ at: at(100) });
    await run('fits', 40, { command: ['work'] });
    await run('tight', 41, { command: ['work'] });
    expect(await s.running()).toEqual({ fits: 1, tight: 0 });
    const state = replayed();
    expect([...state.nodes.get('n1')!.containers].map((one) => mayRunUntilMs(state, one))).toEqual([
      Date.parse(at(40)),
    ]);
  });

  test.each(['usable', 'pack', 'spread'])(
    'long work goes to an equal node that stays, under %s',
    async (placement) => {
      s = await Scenario.start(`placement: ${placement}`);
      for (const id of ['n1', 'n2']) await gpuNode(id);
      await drain({ at: at(20) });
      await s.submit('long', { tasks: [gpus(5)] });
      expect(s.nodesOf('long')).toEqual(['n2', 'n2', 'n2', 'n2']);
      expect(await s.why('long')).toMatch(/^maintenance/);
    },
  );

  test.each([false, true])('an ask gives up its hold once it would end too late (gang: %s)', async (gang) => {
    s = await Scenario.start('holds: {after: 0}', 4);
    await run('first', 100);
    await drain({ at: at(30) });
    await s.submit('large', { tasks: [task(gang ? 2 : 1, gang ? 2 : 4, { maxRuntime: 20, gang })] });
    await s.submit('small', { tasks: [task(1, 1, { maxRuntime: 200 })] });
    await advance(9);
    expect((await node()).holds).not.toEqual([]);
    await advance(2);
    expect((await node()).holds).toEqual([]);
    await s.release('first');
    expect(await s.running()).toMatchObject({ large: 0, small: 0 });
  });

  test.each([
    [100, 1],
    [590, 0],
    [undefined, 0],
  ])('an ask of %s s costs %s victim(s), since it starts after the grace', async (seconds, victims) => {
    s = await Scenario.start('queues: {a: {}, b: {}}', 4);
    await s.submit('old', { queue: 'b', tasks: [task(4)] });
    await drain({ at: at(600) });
    await run('new', seconds, {}, { queue: 'a' });
    await advance(25);
    expect(s.cluster.events('container.warned')).toHaveLength(victims);
    expect((await s.running()).new).toBe(victims);
  });
});

describe('a window', () => {
  test('lets earlier work go on until its timeout, and outlasts a loss and a reboot', async () => {
    s = await Scenario.start('nodeExpiry: 5s');
    await s.node('n1', 4, { boot: 'first' });
    await run('old');
    const { warnings } = await drain({ at: at(5), until: at(30), timeout: 3 });
    expect(warnings).toEqual([expect.stringContaining('1 container(s) may still run')]);
    await advance(7);
    expect(await node()).toMatchObject({ state: 'draining', containers: 1 });
    await advance(2);
    expect(await node()).toMatchObject({ state: 'drained', containers: 0 });
    s.cluster.silence('n1');
    await advance(10);
    expect((await node()).state).toBe('lost');
    await s.node('n1', 4, { boot: 'second' });
    expect((await node()).state).toBe('drained');
    await advance(12);
    expect(await node()).toMatchObject({ state: 'running', containers: 1 });
  });

  test("ends neither an admin's own drain nor the next window's", async () => {
    s = await Scenario.start('{}', 4);
    for (const from of [2, 4]) await drain({ at: at(from), until: at(from + 2) });
    await advance(5);
    await drain();
    await advance(3);
    expect([s.cluster.events('node.revived'), (await node()).state]).toEqual([[], 'drained']);
    await drain({ until: at(10) });
    await advance(3);
    expect((await node()).state).toBe('running');
  });

  test('is written once, replaced by a request for the same time, and cancelled alone by its time', async () => {
    s = await Scenario.start('{}', 4);
    for (const from of [10, 20]) await drain({ at: at(from), reason: 'fan' });
    expect(await s.written(() => drain({ at: at(10), reason: 'fan' }))).toBe(0);
    await drain({ at: at(10), reason: 'disk' });
    await revive({ at: at(20) });
    expect((await node()).maintenance).toEqual([
      { state: 'planned', at: at(10), reason: 'disk', by: 'admin' },
    ]);
    await run('endless');
    await revive();
    expect(await s.running()).toEqual({ endless: 1 });
    const story = JSON.stringify(await s.cluster.call('audit.explain', { node: 'n1' }));
    expect(story).toMatch(
      /planned maintenance for [^ ]*.{0,12}fan.*replaced the earlier.*called off the maintenance/,
    );
  });

  test.each<[object, string]>([
    [{ at: at(-1) }, 'is past'],
    [{ at: at(9), until: at(9) }, 'until: must be after at'],
    [{ at: at(1e8) }, 'within 732 days'],
    [{ devices: { gpu: [4] } }, 'has no gpu[4]; its instances are 0, 1, 2, 3'],
    [{ devices: { gpu: [] } }, 'names no instance'],
    [{ devices: { tpu: [0] } }, 'devices'],
    [{ devices: { gpu: [0] }, timeout: 1 }, 'only the drain of a whole node'],
    [{ reason: 'x'.repeat(501) }, 'reason'],
    [{ drain: undefined, at: at(9) }, 'add drain: true'],
    [{ drain: false, until: at(9) }, 'add drain: true'],
  ])('is refused, and nothing written: %#', async (more, words) => {
    s = await Scenario.start('{}');
    await gpuNode();
    const refused = () =>
      expect(drain({ partition: 'other', ...more })).rejects.toMatchObject(refusal('invalid', words));
    expect(await s.written(refused)).toBe(0);
  });
});

describe('a drained device', () => {
  const total = async () => (await s.cluster.call('cluster.get')).total;

  test('gets nothing new, counts with what runs on it, and comes back alone', async () => {
    s = await Scenario.start('{}');
    await gpuNode();
    await s.submit('half', { tasks: [gpus(1, 0.5)] });
    await drain({ devices: { GPU: [1, 0] }, reason: 'ECC errors' });
    await s.cluster.snapshot();
    await s.cluster.restart();
    await s.submit('job', { tasks: [gpus(8, 0.5)] });
    expect([instancesOf('job'), await total()]).toMatchObject([
      [2, 2, 3, 3],
      { gpu: 2.5, 'gpu.memory': 2500 },
    ]);
    expect(await s.why('job')).toMatch(/gpu\[0\], gpu\[1\] has been drained.*ECC errors|^queue-max/);
    await s.release('half');
    expect(await total()).toMatchObject({ gpu: 2, 'gpu.memory': 2000 });
    expect((await revive()).warnings).toEqual([expect.stringContaining('gpu[0], gpu[1] stands')]);
    await revive({ devices: { gpu: [1] } });
    expect(instancesOf('job').slice(4)).toEqual([1, 1]);
    expect((await node()).maintenance).toMatchObject([{ devices: { gpu: [0] }, reason: 'ECC errors' }]);
  });

  test("is apart from the node's own devicesOut, and from a window of the whole node", async () => {
    s = await Scenario.start('{}');
    await gpuNode('n1', { devicesOut: { gpu: [2, 3] } });
    await drain({ devices: { gpu: [3] } });
    await drain({ at: at(1), until: at(2) });
    await advance(3);
    expect((await total()).gpu).toBe(2);
    await gpuNode();
    expect((await total()).gpu).toBe(3);
    await s.submit('all', { tasks: [gpus(1, 4)] });
    expect(await s.why('all')).toMatch(/^maintenance.*gpu\[3\]/);
  });

  test('takes only short work before its time, and is not held for long work', async () => {
    s = await Scenario.start('holds: {after: 0}');
    await gpuNode();
    await drain({ devices: { gpu: [0] }, at: at(20) });
    await s.submit('long', { tasks: [gpus(4)] });
    await advance(1);
    expect(s.cluster.events('hold.placed').flatMap(({ devices }) => devices!.gpu!)).not.toContain(0);
    await s.cluster.call('app.allocate', { id: 'long', tasks: [{ ...gpus(3), name: 'task' }] });
    await s.submit('short', { tasks: [{ ...gpus(1), maxRuntime: 5 }] });
    expect([instancesOf('long'), instancesOf('short')]).toEqual([[1, 2, 3], [0]]);
  });
});

describe('reservations', () => {
  const yaml = 'queues: {booked: {reservable: true}}';

  test('are planned around a window, and reserve room on nodes that stay', async () => {
    s = await Scenario.start(yaml, 4, 4);
    await drain({ at: at(20), until: at(100) });
    expect(await book(s, within(10, 200, stageOf(8, 30, true)))).toEqual([[100, 130, 8]]);
    expect(await book(s, within(10, 200, stageOf(4, 30, true)))).toEqual([[10, 40, 4]]);
    await expect(book(s, within(50, 90, stageOf(5, 30, true)))).rejects.toMatchObject(
      refusal('conflict', 'planned maintenance'),
    );
    await advance(10);
    expect(
      s.cluster
        .events('room.reserved')
        .slice(0, 4)
        .map(({ node }) => node),
    ).toEqual(['n2', 'n2', 'n2', 'n2']);
  });

  test('that a window makes short are named to the admin, also in a later occurrence', async () => {
    s = await Scenario.start(yaml, 4, 4);
    await book(s, { ...within(7200, 7300, stageOf(8, 100, true)), id: 'daily', every: 86_400 });
    await book(s, { ...within(95_000, 95_100, stageOf(4, 100, true)), id: 'small' });
    const { warnings } = await drain({ at: at(90_000) });
    expect(warnings).toEqual([expect.stringContaining(`"daily" of ann lacks room from ${at(93_600)}`)]);
    await expect(
      book(s, { ...within(100, 200, stageOf(8, 100, true)), every: 86_400 }),
    ).rejects.toMatchObject({ code: 'conflict' });
  });
});

test('a start estimate knows when the node comes back', async () => {
  s = await Scenario.start('{}', 4);
  await drain({ at: at(600), until: at(3600) });
  await run('long', 7200);
  const prospects = forecast(replayed(), { nowMs: Date.parse(at(0)), pastRuns: [], elapsedMs: () => 0 });
  expect(prospects.get('long')!.estimate?.startsAt).toBe(at(3600));
});

test('what-if replays windows and their cancellation', async () => {
  s = await Scenario.start('{}', 4);
  await drain({ at: at(2), until: at(6) });
  await drain({ at: at(8) });
  await run('long', 5);
  await advance(9);
  await revive({ at: at(8) });
  await advance(6);
  const { queues } = compare(await record(s.cluster.database.commits, {}), { old: {}, new: {} });
  const { real, old } = queues.find(({ queue }) => queue === 'root.default')!;
  expect([s.cluster.events('container.granted')[0]!.atMs, old]).toEqual([Date.parse(at(9)), real]);
});

test('a window keeps its dates when the clock is corrected', async () => {
  s = await Scenario.start('{}');
  const { cluster } = s;
  const setClocks = (errorMs: number) =>
    (cluster.database.clockErrorMs = cluster.clock.wallErrorMs = errorMs);
  await s.node('n1', 4, { expiry: '1h' });
  cluster.silence('n1');
  await drain({ at: at(4000), until: at(4010) });
  setClocks(3_600_000);
  await advance(420);
  expect(cluster.events('clock.set')).toHaveLength(1);
  const times = ['node.draining', 'node.revived'] as const;
  expect(times.map((type) => cluster.events(type)[0]?.atMs)).toEqual(
    [4000, 4010].map((t) => Date.parse(at(t))),
  );
});
