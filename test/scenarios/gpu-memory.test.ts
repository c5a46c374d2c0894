import { GrantAudit } from '#audit/verify/grants/grant-audit';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { SnapshotReader } from '#core/cluster/restore';
import { snapshotOf } from '#core/cluster/snapshot';
import { clusterUsed } from '#core/cluster/totals';
import { Scenario, refusal } from './scenario';

const GiB = 1024;
let s: Scenario;
const start = async (yaml = 'queues: {a: {}}') => (s = await Scenario.start(yaml));
const cards = (id: string, gpu: number, size?: number, more = {}) =>
  s.cluster.heartbeat(id, {
    resources: { memory: 1000, vcores: 100, gpu, ...(size && { 'gpu.memory': size * GiB }), ...more },
  });
const ask = (id: string, count: number, resources: object, more = {}, app = {}) =>
  s.submit(id, { queue: 'a', tasks: [{ count, resources: { memory: 1, ...resources }, ...more }], ...app });
const used = async () => {
  const { used: all } = await s.cluster.call('cluster.get');
  return [all.gpu, all['gpu.memory']];
};
const breachesIn = (events: Event[]) => {
  const audit = new GrantAudit();
  return events.flatMap((event, at) => audit.take(event, at + 1, 0) ?? []);
};

afterEach(() => expect(breachesIn(s.cluster.events())).toEqual([]));

test.each([
  [{ 'gpu.memory': 16 * GiB }, 2, [2, 32 * GiB]],
  [{ 'gpu.memory': 5461 }, 6, [1.998, 6 * 5461]],
  [{ gpu: 0.333 }, 6, [1.998, 6 * 5455]],
  [{ gpu: 0.1, 'gpu.memory': 8 * GiB }, 4, [2, 32 * GiB]],
  [{ gpu: 0.5, 'gpu.memory': GiB }, 4, [2, 32 * GiB]],
  [{ gpu: 2, 'gpu.memory': GiB }, 1, [2, 32 * GiB]],
  [{ 'gpu[1].memory': 4 * GiB }, 4, [1, 16 * GiB]],
  [{ 'gpu.memory': 1 }, 10, [0.01, 10]],
])('two cards of 16 GiB run %j %d times', async (resources, running, sums) => {
  await start();
  await cards('n1', 2, 16);
  await ask('job', 10, resources);
  expect([await s.running(), await used()]).toEqual([{ job: running }, sums]);
  await s.cluster.restart();
  expect(await used()).toEqual(sums);
});

test('a whole card is not shared, and a container shows what it asked for', async () => {
  await start();
  await cards('n1', 1, 16);
  await ask('whole', 1, { gpu: 1 });
  await ask('part', 1, { 'gpu.memory': GiB });
  expect(await s.running()).toEqual({ whole: 1, part: 0 });
  await s.release('whole');
  const { containers } = await s.cluster.call('container.list');
  expect(containers.map(({ resources }) => resources)).toEqual([
    { memory: 1, vcores: 0.001, 'gpu[0]': 1 },
    { memory: 1, vcores: 0.001, 'gpu[0].memory': GiB },
  ]);
});

test('other devices are the same, and a card that states no memory implies none', async () => {
  await start('devices: [gpu, fpga]\nqueues: {a: {max: {fpga: 1}}}');
  await cards('n1', 1, undefined, { fpga: 2, 'fpga.memory': 100 });
  await cards('n2', 1, 16);
  await ask('fpga', 4, { 'fpga.memory': 50 });
  await ask('gpu', 2, { gpu: 1 });
  expect([await s.running(), await used()]).toEqual([{ fpga: 2, gpu: 2 }, [2, 16 * GiB]]);
});

describe.each([false, true])('under a maximum, with gang: %s', (gang) => {
  test('an ask goes to the cards on which its share passes, and waits for them', async () => {
    await start('queues: {a: {max: {gpu: 0.8}}, b: {}}');
    await cards('small', 4, 16);
    await cards('large', 1, 80);
    await ask('other', 1, { 'gpu.memory': 80 * GiB }, {}, { queue: 'b' });
    await ask('job', 4, { 'gpu.memory': 16 * GiB }, { gang });
    expect(await s.why('job')).toMatch(/^queue-max: .* gpu more would pass .* another size/);
    await s.release('other');
    expect(s.nodesOf('job')).toEqual(['large', 'large', 'large', 'large']);
  });

  test('whole cards count with their memory, also where one node has both sizes', async () => {
    await start('queues: {a: {max: {gpu.memory: 40Gi}}}');
    await cards('n1', 3, 16, { 'gpu[0].memory': 80 * GiB });
    await ask('job', 2, { gpu: 1 }, { gang });
    expect(await used()).toEqual([2, 32 * GiB]);
  });
});

test('an ask holds a card that it may have, though others are free', async () => {
  await start('holds: {after: 1s}\nqueues: {a: {max: {gpu: 0.8}}, b: {}}');
  await cards('large', 1, 80);
  await ask(
    'small-jobs',
    100,
    { 'gpu.memory': 20 * GiB },
    { nodes: ['large'], relaxLocality: false },
    { queue: 'b' },
  );
  await cards('small', 1, 40);
  await ask('job', 1, { 'gpu.memory': 40 * GiB });
  await s.cluster.advance(2000);
  for (let turn = 0; turn < 2; turn++) await s.release('small-jobs');
  expect(s.nodesOf('job')).toEqual(['large']);
});

test('preemption frees the share that memory implies, on a card that the maximum allows', async () => {
  await start('preemption: {grace: 1s}\nqueues: {a: {max: {gpu: 0.5}}, b: {}}');
  await cards('small', 1, 16);
  await cards('large', 1, 80);
  await ask('borrower', 2, { gpu: 1 }, {}, { queue: 'b' });
  await ask('job', 1, { 'gpu.memory': 16 * GiB });
  await s.cluster.advance(60_000);
  expect(s.nodesOf('job')).toEqual(['large']);
  expect(s.cluster.events('container.warned')).toHaveLength(1);
});

test('what is implied follows the size of the cards, in usage too', async () => {
  await start('nodeExpiry: 10h\nqueues: {a: {}}');
  await cards('n1', 2, 16);
  await ask('first', 1, { gpu: 1 });
  await s.cluster.advance(3_600_000);
  await cards('n1', 2, 8);
  await ask('second', 1, { gpu: 1 });
  await s.cluster.restart();
  expect(await used()).toEqual([2, 16 * GiB]);
  await s.cluster.advance(3_600_000);
  await s.release('first');
  await s.release('second');
  expect(await used()).toEqual([undefined, undefined]);
  const { rows } = await s.cluster.call('audit.usage', {});
  expect(rows[0]!.hours['gpu.memory']! / GiB).toBeCloseTo(32, 1);
});

test('the maximum allocation counts what is implied on every card', async () => {
  await start('allocation: {maximum: {gpu: 0.5}}\nqueues: {a: {}}');
  await cards('n1', 1, 16);
  await expect(ask('job', 1, { 'gpu.memory': 16 * GiB })).rejects.toMatchObject(
    refusal('invalid', 'gpu is 1, above'),
  );
  await cards('n2', 1, 80);
  await ask('job', 1, { 'gpu.memory': 16 * GiB });
  expect(s.nodesOf('job')).toEqual(['n2']);
});

test('grants before the mark keep their accounting, in replay, snapshots and verification', async () => {
  await start();
  await cards('n1', 2, 16);
  await ask('whole', 1, { gpu: 1 });
  await ask('part', 1, { 'gpu.memory': GiB });
  await s.cluster.restart();
  const [mark, ...again] = s.cluster.events('rules.changed');
  expect(again).toEqual([]);
  const sharing = s.cluster
    .events()
    .map((event) => ('devices' in event ? { ...event, devices: { gpu: [0] } } : event));
  expect(breachesIn(sharing)).toEqual([expect.stringContaining('past its size')]);

  const old: Event[] = [...sharing.filter(({ type }) => type !== 'rules.changed'), mark!];
  expect(breachesIn(old)).toEqual([]);
  const state = new Cluster();
  for (const event of old) evolve(state, event, 0);
  const reader = new SnapshotReader();
  for (const part of snapshotOf(state)) reader.add(part);
  for (const one of [state, reader.finish()]) {
    expect(one.kinds.toAmounts(clusterUsed(one))).toMatchObject({ gpu: 1, 'gpu.memory': GiB });
    for (const { seq, task } of [...one.nodes.get('n1')!.containers]) {
      const ended = {
        container: `c-1-${seq}`,
        app: task.app.id,
        reason: 'released',
        outcome: 'done',
      } as const;
      evolve(one, { type: 'container.ended', by: 'ann', ...ended }, 0);
    }
    expect(one.kinds.toAmounts(one.nodes.get('n1')!.room.used)).toEqual({});
  }
});
