import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { verify } from '#audit/verify/verify';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { Scenario, refusal } from './scenario';

const read = (path: string) => readFileSync(join(__dirname, '../..', path), 'utf8');
const example = read('examples/lab.yaml');
const minute = 60_000;
const hour = 60 * minute;
const machine = { resources: { memory: '256Gi', vcores: 64, gpu: 4 } };

let s: Scenario;

/** Three machines of four GPUs. */
async function start(more = {}) {
  s = new Scenario(await VirtualCluster.start());
  const reply = await s.cluster.configure(example);
  for (const id of ['gpu-01', 'gpu-02', 'gpu-03']) await s.cluster.heartbeat(id, { ...machine, ...more });
  return reply;
}

const run = (user: string, id: string, count = 1, app = {}, task = {}) =>
  s.submit(id, { tasks: [{ count, resources: { gpu: 1 }, ...task }], ...app }, user);

async function gpusByUser() {
  const held: Record<string, number> = {};
  for (const { user, running } of (await s.cluster.call('app.list')).apps)
    if (running) held[user] = (held[user] ?? 0) + running;
  return held;
}

/** The other teams use their guarantees, so vision has four GPUs. */
async function startBusy() {
  await start();
  await run('dee', 'speech', 4);
  await run('fay', 'robotics', 4);
}

afterEach(async () => expect(await verify(s.cluster.database.commits)).toMatchObject({ ok: true }));

test('the example applies with no warning, on an empty cluster and on one with machines', async () => {
  expect((await start()).warnings ?? []).toEqual([]);
  expect((await s.cluster.configure(example)).warnings ?? []).toEqual([]);
});

test("a job goes to its user's team, and others are refused there", async () => {
  await start();
  for (const [user, team] of Object.entries({ bob: 'vision', eli: 'speech', gus: 'robotics' })) {
    expect((await run(user, user)).app.queue).toBe(`root.${team}.${user}`);
    await expect(run('stranger', 'no', 1, { queue: `root.${team}.${user}` })).rejects.toMatchObject({
      code: 'forbidden',
    });
  }
  for (const queue of ['speech', 'root.vision.second'])
    expect((await run('bob', queue, 1, { queue })).app.queue).toBe('root.vision.bob');
});

test("a member cannot move a job to a teammate's queue or a new one, but an admin can", async () => {
  await start();
  await run('bob', 'job');
  const move = (queue: string, user: string) => s.cluster.call('app.update', { id: 'job', queue }, user);
  for (const queue of ['root.vision.ann', 'root.vision.second'])
    await expect(move(queue, 'bob')).rejects.toMatchObject(refusal('forbidden', 'in root.vision.bob'));
  expect(s.cluster.events('queue.created')).toHaveLength(1);
  expect((await move('root.vision.second', 'admin')).app.queue).toBe('root.vision.second');
  expect((await move('root.vision.bob', 'bob')).app.queue).toBe('root.vision.bob');
});

test('a job that runs out of time has two minutes to save, and is stuck only after those', async () => {
  await start({ agent: true });
  await run('bob', 'job', 1, {}, { command: ['train'], maxRuntime: 10 });
  const { id, node } = (await s.cluster.call('container.list')).containers[0]!;
  expect((await s.cluster.report(node, {})).start).toMatchObject([{ id, grace: 120 }]);
  await s.cluster.advance(10_000 + 2 * minute + 5000);
  expect(await s.cluster.report(node, { running: [id] })).toMatchObject({ graces: [{ id, grace: 120 }] });
  expect(s.cluster.events('container.stuck')).toEqual([]);
  await s.cluster.advance(30_000);
  expect(s.cluster.events('container.stuck')).toHaveLength(1);
});

test('before maintenance a command starts only if its grace ends in time too', async () => {
  await start({ agent: true });
  const at = new Date(s.cluster.database.wallMs() + hour).toISOString();
  await s.cluster.call('node.update', { id: 'gpu-02', drain: true, at });
  const there = { command: ['train'], nodes: ['gpu-02'], relaxLocality: false };
  await run('bob', 'late', 1, {}, { ...there, maxRuntime: '58m' });
  await run('cy', 'early', 1, {}, { ...there, maxRuntime: '57m' });
  expect(await s.running()).toEqual({ late: 0, early: 1 });
  expect(await s.why('late')).toContain('with 150 s to stop');
  await s.cluster.configure(example.replace('  grace: 2m', '  grace: 1m'));
  expect(await s.running()).toEqual({ late: 1, early: 1 });
});

test('a team borrows idle GPUs, and gives them back after two minutes of grace', async () => {
  await start();
  for (const user of ['ann', 'bob', 'cy']) await run(user, user, 4);
  await run('dee', 'dee', 4);
  await s.cluster.advance(2 * minute - 1000);
  expect(s.cluster.events('container.warned')).toHaveLength(4);
  expect(await gpusByUser()).toEqual({ ann: 4, bob: 4, cy: 4 });
  await s.cluster.advance(5000);
  expect((await gpusByUser()).dee).toBe(4);
});

test('two teams share what the third leaves idle', async () => {
  await start();
  for (const user of ['ann', 'bob', 'cy', 'dee', 'eli']) await run(user, user, 4);
  await s.cluster.advance(2 * minute + 5000);
  expect(await gpusByUser()).toEqual({ ann: 2, bob: 2, cy: 2, dee: 3, eli: 3 });
});

test.each([
  ['one sweep', 1, 20, 0],
  ['all that they want', 1, 4, 0],
  ['many jobs', 8, 1, 0],
  ['a high priority', 1, 20, 10],
])("who filled the team's share with %s gives half to a teammate", async (_, apps, count, priority) => {
  await startBusy();
  for (let i = 0; i < apps; i++) await run('ann', `ann-${i}`, count, { priority });
  expect((await gpusByUser()).ann).toBe(4);
  await run('bob', 'bob', 20);
  await s.cluster.advance(2 * minute + 5000);
  expect(await gpusByUser()).toEqual({ ann: 2, bob: 2, dee: 4, fay: 4 });
  await s.cluster.advance(minute);
  expect(s.cluster.events('container.warned')).toHaveLength(2);
});

test('a high priority is only for those who are named, starts first and is preempted last', async () => {
  await startBusy();
  for (const user of ['bob', 'eli', 'gus'])
    await expect(run(user, 'no', 1, { priority: 1 })).rejects.toMatchObject(
      refusal('forbidden', 'at most 0'),
    );
  await expect(run('ann', 'no', 1, { priority: 11 })).rejects.toMatchObject(
    refusal('forbidden', 'at most 10'),
  );
  await run('ann', 'first', 4);
  await run('bob', 'bob', 1, {}, { resources: { gpu: 0 } });
  await expect(s.cluster.call('app.update', { id: 'bob', priority: 1 }, 'bob')).rejects.toMatchObject({
    code: 'forbidden',
  });
  expect((await run('ann', 'plain')).app.priority).toBe(0);
  await run('ann', 'urgent', 1, { priority: 10 });
  await s.release('first');
  expect(await s.running()).toMatchObject({ urgent: 1, plain: 0 });
  await run('cy', 'cy', 1);
  await s.cluster.advance(1000);
  const warned = s.cluster.events('container.warned').map(({ app }) => app);
  expect([...new Set(warned)]).toEqual(['first']);
});

test('a job that states no size gets the default, for each GPU', async () => {
  await start();
  await s.submit('sizes', { tasks: [{ name: 'cpu' }, { name: 'gpu', resources: { gpu: 2 } }] });
  expect((await s.cluster.call('container.list')).containers.map(({ resources }) => resources)).toEqual([
    { memory: 2048, vcores: 1 },
    { memory: 65_536, vcores: 16, 'gpu[0]': 1, 'gpu[1]': 1 },
  ]);
});

test('a person gets four GPUs, though more are idle', async () => {
  await start();
  await run('bob', 'sweep', 6);
  expect(await gpusByUser()).toEqual({ bob: 4 });
  expect(await s.why('sweep')).toContain('userMax');
  await expect(run('cy', 'gang', 5, {}, { gang: true })).rejects.toMatchObject(refusal('invalid', 'userMax'));
});

test('a job runs for four hours, or up to 48 if it asks, and longer only by an admin', async () => {
  await start();
  await expect(run('bob', 'no', 1, {}, { maxRuntime: '49h' })).rejects.toMatchObject(
    refusal('invalid', 'maxRuntime'),
  );
  await run('bob', 'plain');
  await run('bob', 'long');
  const extend = (maxRuntime: string, user: string) =>
    s.cluster.call('app.update', { id: 'long', maxRuntime }, user);
  await extend('48h', 'bob');
  await expect(extend('72h', 'bob')).rejects.toMatchObject(refusal('invalid', 'maxRuntime'));
  await extend('72h', 'admin');
  await s.cluster.advance(4 * hour - minute);
  expect(await gpusByUser()).toEqual({ bob: 2 });
  await s.cluster.advance(2 * minute);
  expect(s.cluster.events('container.ended')).toMatchObject([{ app: 'plain', reason: 'timeout' }]);
});

test("each team's 2,000 GPU-hours stop its new work, and renew at midnight in Berlin", async () => {
  await start();
  // A hundred people with four GPUs each spend it in five hours.
  const people = Array.from({ length: 100 }, (_, i) => `user${i}`);
  await s.cluster.configure(example.replace('[ann, bob, cy]', `[ann, bob, cy, ${people.join(', ')}]`));
  for (const id of ['a', 'b', 'c', 'd', 'e', 'f', 'g'])
    await s.cluster.heartbeat(id, { resources: { memory: '4096Gi', vcores: 1024, gpu: 64 } });
  for (const user of people) await run(user, user, 1, {}, { resources: { gpu: 4 }, maxRuntime: '48h' });
  await s.cluster.advance(5 * hour - minute);
  await run('ann', 'before');
  await s.cluster.advance(2 * minute);
  await run('ann', 'after');
  await run('dee', 'other');
  expect(await s.running()).toMatchObject({ user0: 1, before: 1, after: 0, other: 1 });
  expect(await s.why('after')).toMatch(/^budget: .*renews at \d{4}-\d\d-(28|29|30|31)T2[23]:00/);
  const { queues } = await s.cluster.call('queue.list');
  expect(queues.flatMap(({ budget }) => budget?.hours.gpu ?? [])).toEqual([2000, 2000, 2000]);
});

test('a job with idle GPUs is warned after half an hour, and stopped after an hour', async () => {
  await start({ agent: true });
  await run('bob', 'idle', 1, {}, { command: ['sleep', 'infinity'] });
  const { id, node } = (await s.cluster.call('container.list')).containers[0]!;
  const seen = [];
  let before = 0;
  for (const minutes of [29, 30, 59, 60]) {
    await s.cluster.advance((minutes - before) * minute);
    before = minutes;
    const gpuUse = [{ id, meter: 1, measured: minutes * 60, used: 0, idle: minutes * 60 }];
    const { stop, graces } = await s.cluster.report(node, { running: [id], gpuUse });
    expect(graces).toEqual(stop.length > 0 ? [{ id, grace: 120 }] : undefined);
    seen.push(`${s.cluster.events('container.idle').length} warned, ${stop.length} stopped`);
  }
  expect(seen).toEqual([
    '0 warned, 0 stopped',
    '1 warned, 0 stopped',
    '1 warned, 0 stopped',
    '1 warned, 1 stopped',
  ]);
});

test("before Friday's maintenance only what ends in time starts, and a broken GPU leaves three", async () => {
  await start();
  const after = (hours: number) => new Date(s.cluster.database.wallMs() + hours * hour).toISOString();
  const only = (node: string) => ({ nodes: [node], relaxLocality: false });
  await s.cluster.call('node.update', { id: 'gpu-02', drain: true, at: after(24), until: after(27) });
  await s.cluster.call('node.update', { id: 'gpu-01', drain: true, devices: { gpu: [3] } });
  await run('bob', 'long', 1, {}, { ...only('gpu-02'), maxRuntime: '48h' });
  await run('cy', 'short', 1, {}, only('gpu-02'));
  await run('dee', 'sweep', 4, {}, only('gpu-01'));
  expect(await s.running()).toEqual({ long: 0, short: 1, sweep: 3 });
  expect(await s.why('long')).toMatch(/^maintenance/);
});

test('a refusal of a queue names only queues that the user may submit to', async () => {
  await start();
  await run('bob', 'bob');
  await run('dee', 'dee');
  await expect(run('zed', 'no')).rejects.toMatchObject(
    refusal('not-found', 'There is no queue "root.default"; no queue is open to "zed", so have an admin'),
  );
  await expect(run('zed', 'no', 1, { queue: 'vision' })).rejects.toMatchObject(
    refusal('invalid', 'no queue under it is open to "zed"'),
  );
  await s.cluster.configure(example.replace(/^ +- \{ group: vision.*\n/m, ''));
  await expect(run('cy', 'no')).rejects.toMatchObject(
    refusal('not-found', 'name one of root.vision.NAME, root.vision.bob.'),
  );
});

test.each([
  ['userMax: { gpu: 4 }', 'userMax: { gpu: 1.5 }'],
  ["submit: ['@vision']", "submit: ['@vision']\n    max: { gpu: 1.5 }"],
])('a total may end in a share of a GPU: %s', async (before, after) => {
  await start();
  await s.cluster.configure(example.replace(before, after));
  await run('bob', 'halves', 5, {}, { resources: { gpu: 0.5 } });
  expect(await s.running()).toEqual({ halves: 3 });
  await expect(
    s.cluster.configure(example.replace('userMax: { gpu: 4 }', 'maxAllocation: { gpu: 1.5 }')),
  ).rejects.toThrow('cannot span');
});

test('a cap that a default size passes says where the size came from', async () => {
  await start();
  await s.cluster.configure(example.replace('userMax: { gpu: 4 }', 'userMax: { memory: 64Gi }'));
  await expect(run('bob', 'no', 1, {}, { resources: { gpu: 3 } })).rejects.toMatchObject(
    refusal('invalid', "needs 96 GiB by its queue's defaults"),
  );
  await run('bob', 'sweep', 3);
  expect(await s.why('sweep')).toMatch(/^user-max: .*came from its queue's defaults/);
});

test('why names the window that a shorter job would get around, and a spent budget beside it', async () => {
  await start();
  const at = new Date(s.cluster.database.wallMs() + 3 * hour).toISOString();
  await s.cluster.configure(example.replace('gpu: 2000', 'gpu: 0.002'));
  await run('ann', 'spender');
  for (const id of ['gpu-01', 'gpu-03'])
    await s.cluster.call('node.update', { id, drain: true, devices: { gpu: [3] } });
  await s.cluster.call('node.update', { id: 'gpu-02', drain: true, at });
  await run('bob', 'whole', 1, {}, { resources: { gpu: 4 } });
  expect(await s.why('whole')).toMatch(/^maintenance: .*"gpu-02" is to be drained.*is too long/);
  expect(await s.why('whole')).not.toContain('budget');
  await s.cluster.advance(8000);
  expect(await s.why('whole')).toMatch(/^maintenance: .*of its budget.*nothing new starts/);
});
