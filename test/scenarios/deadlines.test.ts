import { originMs } from '../simulator/ports/memory-database';
import { Scenario, refusal, task } from './scenario';

const appOf = async ({ cluster }: Scenario, id = 'job') => (await cluster.call('app.get', { id })).app;
const nodeOf = async ({ cluster }: Scenario) => (await cluster.call('node.list')).nodes[0]!;

test.each([
  ['the default', undefined, 5],
  ['what it asks for', 8, 8],
  ['at most the maximum', 60, 10],
])('an app lives for %s, from its submission and across a restart', async (_, lifetime, seconds) => {
  const scenario = await Scenario.start('queues: { default: { defaultLifetime: 5, maxLifetime: 10 } }');
  const { warnings = [] } = await scenario.submit('job', { lifetime, open: true });
  expect(warnings.join().includes('maxLifetime')).toBe(lifetime === 60);
  await scenario.cluster.advance(seconds * 1000 - 1);
  await scenario.cluster.restart();
  expect(await appOf(scenario)).toMatchObject({
    state: 'pending',
    expiresAt: new Date(originMs + seconds * 1000).toISOString(),
  });
  await scenario.cluster.advance(1);
  expect(await appOf(scenario)).toMatchObject({
    state: 'killed',
    message: expect.stringContaining(`${seconds} s`),
  });
});

describe('a draining node', () => {
  let scenario: Scenario;
  const drain = (more = {}) => scenario.cluster.call('node.update', { id: 'n1', drain: true, ...more });
  beforeEach(async () => {
    scenario = await Scenario.start('drainTimeout: 1h', 4, 4);
    await scenario.submit('job', { open: true, tasks: [{}] });
  });

  test('gets nothing new, and is drained when its last container ends', async () => {
    await drain();
    await scenario.submit('next', { tasks: [task(5)] });
    expect(scenario.nodesOf('next')).toEqual(['n2', 'n2', 'n2', 'n2']);
    expect(await nodeOf(scenario)).toMatchObject({
      state: 'draining',
      drainUntil: '2030-01-01T01:00:00.000Z',
    });
    await scenario.release('job');
    await scenario.cluster.advance(3000);
    expect(await nodeOf(scenario)).toMatchObject({ state: 'drained' });
    await drain({ drain: false });
    expect(scenario.nodesOf('next').at(-1)).toBe('n1');
  });

  test('gives up what still runs at its timeout, counted from the start, at no cost of a retry', async () => {
    await drain();
    await scenario.cluster.advance(4000);
    await drain({ timeout: 5 });
    await scenario.cluster.advance(999);
    expect(scenario.nodesOf('job')).toEqual(['n1']);
    await scenario.cluster.advance(300);
    expect(scenario.cluster.events('container.ended')).toMatchObject([
      { reason: 'node-lost', outcome: 'again' },
    ]);
    expect(scenario.nodesOf('job')).toEqual(['n1', 'n2']);
  });

  test('is not drained or revived twice, and only by an admin', async () => {
    for (const body of [{}, { timeout: 9 }, { drain: false }])
      expect([await scenario.written(() => drain(body)), await scenario.written(() => drain(body))]).toEqual([
        1, 0,
      ]);
    await expect(
      scenario.cluster.call('node.update', { id: 'n1', drain: true }, 'ann'),
    ).rejects.toMatchObject(refusal('forbidden', 'admins'));
  });
});

describe('under appExpiry', () => {
  let scenario: Scenario;
  beforeEach(async () => {
    scenario = await Scenario.start('appExpiry: 10s');
    await scenario.node('n1', 4, { agent: true });
    await scenario.submit('job', { tasks: [{}] });
  });

  test('a silent app loses its leases, but one with only processes or no containers stays', async () => {
    await scenario.submit('process', { tasks: [{ command: ['work'] }] });
    await scenario.submit('waiting', { tasks: [task(1, 9)] });
    await scenario.cluster.advance(9000);
    expect(await appOf(scenario)).toMatchObject({ state: 'running' });
    await scenario.cluster.advance(3000);
    expect(scenario.cluster.events('app.ended')).toMatchObject([
      { app: 'job', state: 'failed', message: expect.stringContaining('10 s (appExpiry)') },
    ]);
    expect(await scenario.running()).toEqual({ job: 0, process: 1, waiting: 0 });
  });

  test('an app stays if its last lease is lost while its end waits to be written', async () => {
    const { cluster } = scenario;
    await cluster.advance(9900);
    const hold = await cluster.database.logLock.take();
    const removed = cluster.send('node.remove', { id: 'n1' });
    cluster.silence('n1');
    await cluster.advance(1500);
    hold.release();
    await cluster.advance(100);
    await removed;
    expect(cluster.events('container.ended')).toMatchObject([{ app: 'job', outcome: 'again' }]);
    expect(cluster.events('app.ended')).toEqual([]);
  });

  test.each([
    ['app.allocate', () => scenario.cluster.call('app.allocate', { id: 'job' }, 'ann')],
    ['app.watch', () => scenario.cluster.call('app.watch', {}, 'ann')],
    [
      'a call that waits',
      () => scenario.cluster.call('app.watch', { after: scenario.cluster.events().length, wait: 15 }, 'ann'),
    ],
    ['a restart', () => scenario.cluster.restart()],
  ])('%s gives it its whole time again, and writes nothing', async (_, sign) => {
    await scenario.cluster.advance(8000);
    expect(await scenario.written(sign)).toBe(0);
    await scenario.cluster.advance(8000);
    expect(await appOf(scenario)).toMatchObject({ state: 'running' });
    await scenario.cluster.advance(4000);
    expect(await appOf(scenario)).toMatchObject({ state: 'failed' });
  });
});

test('by default a silent app keeps its leases', async () => {
  const scenario = await Scenario.start('nodeExpiry: 1h', 4);
  await scenario.submit('job', { tasks: [{}] });
  await scenario.cluster.advance(700_000);
  expect(await appOf(scenario)).toMatchObject({ state: 'running' });
});
