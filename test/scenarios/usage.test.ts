import fc from 'fast-check';
import { boundsOf } from '#audit/history/usage/usage-series';
import type { Request } from '#contracts';
import { TimeZone } from '#core/time/time-zone';
import { Follower } from '#runtime/replica/follower';
import { perform, randomSteps } from '../simulator/random-steps';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { runs } from '../support/thoroughness';
import { at } from './booking';
import { Scenario, refusal, task } from './scenario';

test('hours are clipped to the period and split at a move, with waits and lost work beside them', async () => {
  const scenario = await Scenario.start('{preemption: {grace: 35.75s}, queues: {a: {}, b: {}, c: {}}}', 300);
  const { cluster } = scenario;
  const usage = (body: Request<'audit.usage'>, user?: string) => cluster.call('audit.usage', body, user);
  await scenario.submit('hog', { queue: 'a', tasks: [task(3, 100)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(1, 100)] }, 'bob');
  await cluster.advance(72_000);
  await cluster.call('app.update', { id: 'hog', queue: 'c' });
  await cluster.advance(36_000);
  expect((await usage({ from: at(18) })).rows).toMatchObject([
    { name: 'root.a', hours: { memory: 3.5 }, preempted: { containers: 1, hours: { memory: 1 } } },
    { name: 'root.b', hours: { memory: 2 }, waits: { count: 1, mean: 36, max: 36 } },
    { name: 'root.c', hours: { memory: 2 } },
  ]);

  const first = await usage({ limit: 2 });
  await cluster.advance(36_000);
  expect((await usage({ cursor: first.next })).rows).toMatchObject([
    { name: 'root.c', hours: { memory: 2 } },
  ]);
  expect((await usage({ by: 'user' }, 'bob')).rows).toMatchObject([{ name: 'bob', hours: { memory: 3 } }]);
  await expect(usage({ user: 'ann' }, 'bob')).rejects.toMatchObject(refusal('forbidden', 'usage'));
  await expect(usage({ from: at(9), to: at(1) })).rejects.toMatchObject(refusal('invalid', 'swap'));
});

test('reports on adjacent periods load one state between them, and leave the past as it was', async () => {
  const scenario = await Scenario.start('{}', 300);
  const { cluster } = scenario;
  for (const id of ['a', 'b', 'c']) {
    await scenario.submit(id, { tasks: [task(1, 100)] });
    await cluster.advance(36_000);
  }
  await cluster.call('audit.log');
  const load = jest.spyOn(Follower.prototype, 'load');
  const hours: number[] = [];
  for (const from of [18, 54, 90, 18]) {
    const { rows } = await cluster.call('audit.usage', { from: at(from), to: at(from + 18) });
    hours.push(rows[0]!.hours.memory!);
  }
  expect([hours, load.mock.calls.length]).toEqual([[0.5, 1, 1.5, 0.5], 2]);
  load.mockRestore();
  const past = await cluster.call('audit.query', { at: at(40), call: 'app.list' });
  expect(past).toMatchObject({ apps: [{ id: 'a' }, { id: 'b' }] });
});

test('intervals come from the one replay, end at round local times, and keep within the period', async () => {
  const scenario = await Scenario.start('{}', 3000);
  const { cluster } = scenario;
  for (let user = 1; user <= 10; user++)
    await scenario.submit(`of-${user}`, { tasks: [task(user, 36)] }, `user${user}`);
  await cluster.advance(200_000);
  const period = { by: 'user', from: at(50), to: at(190) } as const;
  const plain = await cluster.call('audit.usage', period);
  const load = jest.spyOn(Follower.prototype, 'load');
  const { rows, intervals } = await cluster.call('audit.usage', { ...period, intervals: 4 });
  expect(load.mock.calls.length).toBeLessThanOrEqual(1);
  load.mockRestore();
  expect(rows.map((row) => ({ ...row, series: undefined }))).toEqual(plain.rows);
  expect(intervals!.bounds.map(Date.parse)).toEqual(
    [50, 60, 120, 180, 190].map((second) => Date.parse(at(second))),
  );
  expect(intervals!.total.hours.memory).toEqual([5.5, 33, 33, 5.5].map((hours) => expect.closeTo(hours)));
  expect(rows.flatMap(({ name, series }) => (series ? [] : name))).toEqual(['user1', 'user2']);
  expect(rows[1]).toMatchObject({ name: 'user10', series: { hours: { memory: [1, 6, 6, 1] } } });
});

test('the intervals of a month are its days, also where the clocks change', () => {
  const [fromMs, toMs] = ['2030-03-01T00:00+01:00', '2030-04-01T00:00+02:00'].map(Date.parse);
  const bounds = boundsOf(fromMs!, toMs!, 40, TimeZone.named('Europe/Berlin')!);
  const hours = bounds.slice(1).map((atMs, place) => (atMs - bounds[place]!) / 3_600_000);
  expect(hours).toEqual([...Array(30).fill(24), 23]);
});

/** MiB-hours from the events alone. */
function plainSum(cluster: VirtualCluster) {
  const [sizes, ends] = [
    new Map<string, number>(),
    new Map(cluster.events('container.ended').map((end) => [end.container, end.atMs])),
  ];
  let sum = 0;
  for (const event of cluster.events()) {
    if (event.type === 'container.granted') {
      const endMs = ends.get(`c-1-${event.seq}`) ?? cluster.database.wallMs();
      sum += sizes.get(`${event.app} ${event.task}`)! * (endMs - event.atMs);
    } else if (event.type === 'app.submitted') {
      for (const { name, resources } of [event.master ?? [], event.tasks].flat())
        sizes.set(`${event.app} ${name}`, resources.memory ?? 0);
    } else if (event.type === 'task.added' || event.type === 'task.changed')
      sizes.set(`${event.app} ${event.task.name}`, event.task.resources.memory ?? 0);
  }
  return sum / 3_600_000;
}

test('in any history, usage is the plain sum, adjacent periods add up, and everything has a story', async () => {
  let busy = 0;
  const property = fc.asyncProperty(randomSteps, fc.nat(), async (steps, pick) => {
    const cluster = await VirtualCluster.start();
    await perform(cluster, steps);
    await cluster.advance(1000);
    const total = async (body: Request<'audit.usage'>) =>
      (await cluster.call('audit.usage', body)).rows.reduce<[number, number]>(
        ([hours, counts], row) => [
          hours + (row.hours.memory ?? 0),
          counts + row.waits.count + row.preempted.containers,
        ],
        [0, 0],
      );
    const events = cluster.events();
    const cut = new Date(events[pick % events.length]?.atMs ?? 0).toISOString();
    const [all, before, after] = [
      await total({}),
      await total({ to: cut, by: 'user' }),
      await total({ from: cut }),
    ];
    expect(all[0]).toBeCloseTo(plainSum(cluster), 6);
    expect(before[0] + after[0]).toBeCloseTo(all[0], 6);
    expect(before[1] + after[1]).toBe(all[1]);
    if (all[0] > 0) busy++;
    const { bounds, total: series } = (await cluster.call('audit.usage', { intervals: 3 })).intervals!;
    for (const [place, hours] of (series.hours.memory ?? []).entries())
      expect(hours).toBeCloseTo((await total({ from: bounds[place], to: bounds[place + 1] }))[0], 6);

    for (const subject of [
      ...cluster.events('app.submitted').flatMap(({ app, queue }) => [{ app }, { queue }]),
      ...cluster.events('container.granted').map(({ seq }) => ({ container: `c-1-${seq}` })),
      ...cluster.events('config.applied').map(({ version }) => ({ version })),
      ...cluster.events('node.registered').map(({ node }) => ({ node })),
      ...cluster.events('container.ended').map(({ seq }) => ({ event: seq })),
      ...cluster.events('reservation.created').map(({ reservation }) => ({ reservation })),
    ])
      expect(JSON.stringify(await cluster.call('audit.explain', subject))).not.toMatch(/undefined|NaN/);
  });
  await fc.assert(property, { seed: 3, numRuns: runs(12), endOnFailure: true });
  expect(busy).toBeGreaterThan(5);
});
