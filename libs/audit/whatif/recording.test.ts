import { translate } from '#config/translate';
import type { Request } from '#contracts';
import { genesis } from '#runtime/replica/chain';
import { VirtualCluster } from '../../../test/simulator/virtual-cluster';
import { commitAfter } from '../../../test/support/log-samples';
import { readAddedNodes } from './added-nodes';
import { compare } from './compare';
import { type ReplayPeriod, record } from './recording';
import type { Variant } from './replay';

const resources = { memory: 1024, vcores: 1 };
const configured = (text: string) => ({ configuration: translate([{ name: 'new.yaml', text }]) });

async function clusterOf(configuration: string, slots: number) {
  const cluster = await VirtualCluster.start();
  await cluster.configure(configuration);
  await cluster.heartbeat('n1', { resources: { memory: slots * 1024, vcores: slots }, agent: true });
  return cluster;
}

async function whatif(cluster: VirtualCluster, variant: Variant = {}, period: ReplayPeriod = {}) {
  const result = compare(await record(cluster.database.commits, period), { old: {}, new: variant });
  return { ...result, of: (name: string) => result.queues.find(({ queue }) => queue === `root.${name}`)! };
}

/** Lets time pass, then releases the first container of an app. */
async function runFor(cluster: VirtualCluster, id: string, ms: number) {
  await cluster.advance(ms);
  const { containers } = await cluster.call('app.allocate', { id });
  await cluster.call('app.allocate', { id, release: [{ id: containers[0]!.id }] });
}

const submit = (cluster: VirtualCluster, id: string, more: Request<'app.submit'> = {}) =>
  cluster.call('app.submit', { id, tasks: [{ resources }], ...more });

describe('a busy history with preemption', () => {
  const queues = 'queues: {a: {}, b: {}}';
  let cluster: VirtualCluster;
  let startMs: number;

  beforeAll(async () => {
    cluster = await clusterOf(`{preemption: {grace: 500ms}, ${queues}}`, 6);
    startMs = cluster.database.commits.at(-1)!.atMs;
    let grantsSeen = 0;
    const due = new Map<number, { app: string; id: string }[]>();
    for (let tick = 0; tick < 60 || due.size > 0; tick++) {
      if (tick < 60) {
        const queue = tick % 40 < 20 ? 'a' : 'b';
        await submit(cluster, `app-${tick}`, { queue, tasks: [{ count: 1 + (tick % 2), resources }] });
      }
      for (const { app, id } of due.get(tick) ?? [])
        await cluster.call('app.allocate', { id: app, release: [{ id }] });
      due.delete(tick);
      await cluster.advance(110);
      for (const { app, seq } of cluster.events('container.granted').slice(grantsSeen)) {
        const at = tick + 8 + ((Number(app.slice(4)) * 7) % 13);
        due.set(at, [...(due.get(at) ?? []), { app, id: `c-1-${seq}` }]);
        grantsSeen++;
      }
    }
  });

  test.each([undefined, 3000])('is met again with no change, from %s ms', async (afterMs) => {
    const { queues } = await whatif(cluster, {}, { fromMs: afterMs && startMs + afterMs });
    expect(queues.map(({ queue }) => queue)).toEqual(['root.a', 'root.b']);
    expect(queues[0]!.real!.preempted).toBeGreaterThan(0);
    for (const { real, old, errorMs } of queues) {
      expect(real!.meanWaitMs).toBeGreaterThan(2000);
      expect(Math.abs(errorMs!)).toBeLessThanOrEqual(real!.meanWaitMs * 0.05);
      expect(old!.apps).toBe(real!.apps);
    }
  });

  test('a larger share shortens the waits of one queue, and lengthens the others', async () => {
    const { of } = await whatif(
      cluster,
      configured('{preemption: {grace: 500ms}, queues: {a: {capacity: 10%}, b: {capacity: 90%}}}'),
    );
    expect(of('b').new!.meanWaitMs).toBeLessThan(of('b').old!.meanWaitMs * 0.7);
    expect(of('a').new!.meanWaitMs).toBeGreaterThan(of('a').old!.meanWaitMs);
  });

  test('with preemption off, or nodes enough, nobody is preempted', async () => {
    const off = await whatif(cluster, configured(`{preemption: {enabled: false}, ${queues}}`));
    expect(off.of('a').new!.preempted).toBe(0);
    const more = await whatif(cluster, { addedNodes: readAddedNodes(['4xmemory=16g,vcores=16']) });
    for (const name of ['a', 'b']) expect(more.of(name).new).toMatchObject({ p95WaitMs: 0, preempted: 0 });
  });

  test.each([undefined, 3000])(
    'the apps of a queue that is gone are told of, from %s ms',
    async (afterMs) => {
      const { runs } = await whatif(cluster, configured('queues: {a: {}}'), {
        fromMs: afterMs && startMs + afterMs,
      });
      expect(runs.old!.refused.apps).toBe(0);
      expect(runs.new.refused.apps).toBeGreaterThan(afterMs ? 10 : 19);
      expect(runs.new.refused.examples[0]).toMatch(afterMs ? /its queue root\.b is gone/ : /no queue "b"/);
    },
  );

  test('a period takes only its own arrivals, and one with none is refused', async () => {
    expect((await whatif(cluster, {}, { toMs: startMs + 1000 })).of('a').old!.apps).toBe(10);
    await expect(whatif(cluster, {}, { fromMs: startMs + 1e9 })).rejects.toThrow(
      `no app to replay from ${new Date(startMs + 1e9).toISOString()} to the log's end`,
    );
  });
});

test('an ask is rounded afresh, from what was asked', async () => {
  const cluster = await clusterOf('allocation: {minimum: {memory: 1024}}', 1);
  for (const id of ['one', 'two'])
    await submit(cluster, id, { tasks: [{ resources: { memory: 512, vcores: 0.5 } }] });
  for (const id of ['one', 'two']) await runFor(cluster, id, 4000);
  const { of } = await whatif(cluster, configured('allocation: {minimum: {memory: 512}}'));
  expect(of('default')).toMatchObject({
    real: { p95WaitMs: 4000 },
    old: { p95WaitMs: 4000 },
    new: { p95WaitMs: 0 },
  });
});

test("an open app's acts follow its simulated start, and a kill the clock", async () => {
  const cluster = await clusterOf('{}', 1);
  await submit(cluster, 'first');
  await submit(cluster, 'open', { open: true });
  await submit(cluster, 'killed');
  await runFor(cluster, 'first', 6000);
  await cluster.advance(3000);
  await cluster.call('app.finish', { id: 'open', state: 'succeeded' });
  await cluster.advance(1000);
  await cluster.call('app.kill', { id: 'killed' });
  const { of, assumptions } = await whatif(cluster, { addedNodes: readAddedNodes(['2xmemory=1g,vcores=1']) });
  expect(of('default').old!.hours.vcores! * 3600).toBeCloseTo(6 + 3 + 1);
  expect(of('default').new!.hours.vcores! * 3600).toBeCloseTo(6 + 3 + 10);
  expect(assumptions.join()).toMatch(/2 container\(s\) were killed.*1 app\(s\) steered/);
});

test('a process that leaves at its warning does so again, and only its whole attempt gives its length', async () => {
  const cluster = await clusterOf('{preemption: {grace: 1m}, queues: {owner: {}, guest: {capacity: 0%}}}', 1);
  const exits = async (ms: number, exitCode: number) => {
    await cluster.advance(ms);
    const id = `c-1-${cluster.events('container.granted').at(-1)!.seq}`;
    await cluster.report('n1', { finished: [{ id, exitCode }] });
  };
  const tasks = [{ resources, command: ['work'] }];
  await submit(cluster, 'guest', { queue: 'guest', tasks });
  await cluster.advance(1100);
  await submit(cluster, 'owner', { queue: 'owner', tasks });
  await exits(900, 143);
  await exits(1000, 0);
  await exits(9000, 0);
  const { of } = await whatif(
    cluster,
    configured('{preemption: {enabled: false}, queues: {owner: {}, guest: {}}}'),
  );
  expect(of('guest')).toMatchObject({ real: { preempted: 1 }, old: { preempted: 1 } });
  expect(of('owner')).toMatchObject({ old: { meanWaitMs: 900 }, new: { meanWaitMs: 7900 } });
});

test('an app that is killed within its grace is not taken for one that leaves at its warning', async () => {
  const cluster = await clusterOf('{preemption: {grace: 5s}, queues: {owner: {}, guest: {capacity: 0%}}}', 1);
  await submit(cluster, 'guest', { queue: 'guest' });
  await cluster.advance(1100);
  await submit(cluster, 'first', { queue: 'owner' });
  await runFor(cluster, 'first', 7000);
  await cluster.advance(1100);
  await submit(cluster, 'second', { queue: 'owner' });
  await cluster.advance(1000);
  await cluster.call('app.kill', { id: 'guest' });
  const { of } = await whatif(cluster);
  expect(of('guest')).toMatchObject({ real: { preempted: 2 }, old: { preempted: 2 } });
  expect(of('owner').old!.meanWaitMs).toBe(of('owner').real!.meanWaitMs);
});

test('drains, moves, reservations and later configurations are replayed', async () => {
  const cluster = await clusterOf('queues: {a: {reservable: true}, b: {}}', 2);
  const after = (ms: number) => new Date(cluster.database.commits.at(-1)!.atMs + ms).toISOString();
  const stages = [{ resources, duration: 5 }];
  await cluster.call('reservation.create', {
    id: 'r',
    queue: 'a',
    arrival: after(2000),
    deadline: after(7000),
    stages,
  });
  await submit(cluster, 'booked', { reservation: 'r' });
  await runFor(cluster, 'booked', 8000);
  await cluster.call('node.update', { id: 'n1', drain: true });
  await submit(cluster, 'moved', { queue: 'b' });
  await cluster.configure('queues: {a: {}, b: {}, c: {}}');
  await cluster.call('app.update', { id: 'moved', queue: 'c' });
  await cluster.advance(3000);
  await cluster.call('node.update', { id: 'n1', drain: false });
  const { of, runs, assumptions } = await whatif(cluster);
  expect([of('a').old!.meanWaitMs, of('c').old!.meanWaitMs]).toEqual([2000, 3000]);
  expect(runs.old!.refused).toEqual({ apps: 0, changes: 0, examples: [] });
  expect(assumptions[0]).toMatch(/^1 app\(s\) had not finished/);
});

test('a commit that cannot be replayed is blamed on the log only if its hash is wrong', async () => {
  const commit = commitAfter(genesis, [{ type: 'node.registered' }]);
  await expect(record([{ ...commit, hash: 'other' }])).rejects.toThrow('The log has been changed');
  await expect(record([commit])).rejects.toMatchObject({ name: 'TypeError' });
});
