import { limits } from '#contracts/wire';
import { verify } from '#audit/verify/verify';
import { Scenario, refusal, task } from './scenario';

const config = '{nodeExpiry: 5s, queues: {default: {}, other: {}}}';
const command = ['work'];

const longNames = (count: number) =>
  Array.from({ length: count }, (_, place) => `n${place}`.padEnd(255, 'x'));

test('a small change to a task with long lists writes a small event, and the lists still hold', async () => {
  const scenario = await Scenario.start(config, 10);
  const { cluster } = scenario;
  await scenario.submit('a', { open: true, tasks: [task(0, 1, { avoid: ['n1', ...longNames(2000)] })] });
  await cluster.call('app.allocate', { id: 'a', tasks: [{ count: 1 }] });
  expect(cluster.events('task.changed')).toMatchObject([{ kept: ['avoid'], task: { avoid: [] } }]);
  await cluster.restart();
  expect(await scenario.why('a')).toMatch(/^no-matching-node/);
  expect(await scenario.written(() => cluster.call('app.allocate', { id: 'a', tasks: [{ count: 1 }] }))).toBe(
    0,
  );
  await cluster.call('app.allocate', { id: 'a', tasks: [{ avoid: [] }] });
  expect(await scenario.running()).toEqual({ a: 1 });
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
});

test("requests cannot pile up an app's tasks without bound", async () => {
  const { cluster } = await Scenario.start(config);
  await cluster.call('app.submit', { id: 'a', open: true });
  const add = (name: string) =>
    cluster.call('app.allocate', { id: 'a', tasks: [{ name, count: 0, racks: longNames(3500) }] });
  for (const name of ['t1', 't2', 't3', 't4']) await add(name);
  await expect(add('t5')).rejects.toMatchObject(refusal('invalid', `${limits.appTaskBytes} bytes`));
});

test('an app whose containers all fail at once is paused for longer each time, also across a restart', async () => {
  const scenario = await Scenario.start(config, 64);
  const { cluster } = scenario;
  const tasks = [task(10_000_000, 1, { maxFailures: 10_000_000, maxRuntime: '1ms' })];
  await scenario.submit('a', { tasks });
  await cluster.advance(15_000);
  expect(cluster.events('app.paused').map(({ seconds }) => seconds)).toEqual([10, 20]);
  expect(cluster.events().length).toBeLessThan(5000);
  await scenario.submit('b', { tasks: [task(64)] }, 'bob');
  await cluster.snapshot();
  await cluster.restart();
  expect(await scenario.running()).toEqual({ a: 0, b: 64 });
  expect(await scenario.why('a')).toMatch(/^retry-delay: .* gets no new ones until/);
  await cluster.advance(16_000);
  expect(cluster.events('app.resumed')).toHaveLength(2);
  expect(await scenario.why('a')).toMatch(/^no-room/);
});

test('failures among as many successes pause nothing', async () => {
  const scenario = await Scenario.start(config);
  const { cluster } = scenario;
  await scenario.node('n1', 100, { agent: true });
  await scenario.submit('a', { tasks: [task(2400, 1, { command, maxFailures: 2400 })] });
  for (let { start } = await cluster.report('n1'); start.length > 0;) {
    await cluster.report('n1', { finished: start.map(({ id, index }) => ({ id, exitCode: index % 2 })) });
    ({ start } = await cluster.report('n1'));
  }
  expect((await cluster.call('app.get', { id: 'a' })).tasks).toMatchObject([{ done: 1200, failed: 1200 }]);
  expect(cluster.events('app.paused')).toEqual([]);
});

test('a long release stops once its caller may no longer change the app', async () => {
  const scenario = await Scenario.start('queues: {a: {administer: [lea]}, b: {}}');
  const { cluster } = scenario;
  cluster.checksRules = false;
  const count = limits.endsAtOnce + 50;
  await scenario.node('n1', count);
  await scenario.submit('a', { queue: 'a', tasks: [task(count)] });
  const { containers } = await cluster.call('container.list', { app: 'a', limit: count });
  const release = cluster.send('app.allocate', { id: 'a', release: containers.map(({ id }) => id) }, 'lea');
  const refused = expect(release).rejects.toThrow('belongs to "ann"');
  await cluster.call('app.update', { id: 'a', queue: 'b' }, 'ann');
  await refused;
  expect(await scenario.running()).toEqual({ a: 50 });
});

test('a long release and a long report are taken whole, over several commits', async () => {
  const scenario = await Scenario.start(config);
  const { cluster } = scenario;
  const count = limits.endsAtOnce + 50;
  await scenario.node('n1', count, { agent: true });
  const idsOf = async (app: string) =>
    (await cluster.call('container.list', { app, limit: count })).containers.map(({ id }) => id);
  await scenario.submit('a', { tasks: [task(count)] });
  const { app } = await cluster.call('app.allocate', { id: 'a', release: await idsOf('a') });
  expect(app.state).toBe('succeeded');
  await scenario.submit('b', { tasks: [task(count, 1, { command })] });
  await cluster.report('n1', { finished: (await idsOf('b')).map((id) => ({ id, exitCode: 0 })) });
  expect((await cluster.call('app.get', { id: 'b' })).app.state).toBe('succeeded');
  const ends = cluster.database.commits.map(({ events }) => events.split('"container.ended"').length - 1);
  expect(ends.filter(Boolean)).toEqual([limits.endsAtOnce, 50, limits.endsAtOnce, 50]);
});
