import { verify } from '#audit/verify/verify';
import { compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import { upcastConfiguration } from '#contracts';
import { GpuScenario } from './gpu-scenario';

async function warned(task = {}) {
  const scenario = await GpuScenario.start('1m');
  const [id] = (await scenario.submit('job', task)) as [string];
  await scenario.tell(29, { [id]: { idle: 29 } });
  expect(scenario.decisions).toEqual([]);
  expect(await scenario.tell(1, { [id]: { idle: 30 } })).toMatchObject({
    watchGpus: true,
    stop: [],
    warn: [],
  });
  expect(scenario.decisions).toEqual(['idle']);
  return { scenario, cluster: scenario.cluster, id };
}

test('a job is warned at half the timeout, and fails at its end though it exits with 0, also across a restart', async () => {
  const { scenario, cluster, id } = await warned();
  const stopAt = new Date(cluster.events('container.idle')[0]!.atMs + 30_000).toISOString();
  await cluster.snapshot();
  await cluster.restart();
  expect((await cluster.call('app.why', { id: 'job' })).idle).toMatchObject([{ container: id, stopAt }]);
  expect((await cluster.call('container.list')).containers).toMatchObject([{ idle: { stopAt } }]);
  expect(
    (await cluster.call('event.read', { after: 0, types: ['container.idle'] }, 'ann')).events,
  ).toHaveLength(1);
  expect((await scenario.tell(29, { [id]: { idle: 59 } })).stop).toEqual([]);
  expect((await scenario.tell(1, { [id]: { idle: 60 } })).stop).toEqual([id]);
  await cluster.advance(2000);
  await cluster.report('n1', { finished: [{ id, exitCode: 0, reason: 'node-lost' }] });
  expect((await cluster.call('app.get', { id: 'job' })).app).toMatchObject({
    state: 'failed',
    reason: 'idle-gpu',
    message: expect.stringContaining('idleGpuTimeout'),
  });

  const { digest } = await cluster.call('cluster.get', { digest: true });
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true, digest });
  expect(JSON.stringify(await cluster.call('audit.explain', { app: 'job' }))).toMatch(
    /was warned, with GPUs idle for 30 s.*was stopped for idle GPUs.*last set the idleGpuTimeout of root.default/,
  );
  const { config, ...applied } = cluster.events('config.applied')[0]!;
  const configuration = { ...applied, config: upcastConfiguration(config) };
  const { queues, assumptions } = compare(await record(cluster.database.commits), {
    old: {},
    new: { configuration },
  });
  const { real, old } = queues.find(({ queue }) => queue === 'root.default')!;
  expect(old).toEqual(real);
  expect(assumptions.join()).toMatch(
    /1 container\(s\) were stopped for idle GPUs.*idleGpuTimeout stops nothing/,
  );
});

test('it costs a retry, and the next attempt has the whole time', async () => {
  const { scenario, cluster, id } = await warned({ retries: 1 });
  await scenario.tell(30, { [id]: { idle: 60 } });
  await cluster.report('n1', { finished: [{ id, exitCode: 143 }] });
  expect(cluster.events('container.ended')).toMatchObject([{ reason: 'idle-gpu', outcome: 'retry' }]);
  const [next] = (await cluster.call('container.list', { state: 'running' })).containers;
  await scenario.tell(29, { [next!.id]: { idle: 999 } });
  expect(scenario.decisions).toEqual(['idle', 'stopping idle-gpu']);
});

test('one that had ended by itself before the signal keeps its result', async () => {
  const { scenario, cluster, id } = await warned();
  await scenario.tell(30, { [id]: { idle: 60 } });
  await cluster.report('n1', { finished: [{ id, exitCode: 0, reason: 'exited' }] });
  expect((await cluster.call('app.get', { id: 'job' })).app.state).toBe('succeeded');
});

test.each([
  ['used', { idle: 0 }],
  ['unread', { unread: true }],
])('a warning is lifted as %s, and no new one comes before half the timeout', async (reason, report) => {
  const { scenario, id } = await warned();
  expect((await scenario.tell(40, { [id]: report })).watchGpus).toBeUndefined();
  await scenario.tell(29, { [id]: { idle: 999 } });
  expect(scenario.decisions).toEqual(['idle', `cleared ${reason}`]);
});

test('time that the node has not counted as idle stops nothing, and a report without figures lifts the warning', async () => {
  const { scenario, cluster, id } = await warned();
  await scenario.tell(300, { [id]: { idle: 59 } });
  await cluster.report('n1', { running: [id] });
  expect(scenario.decisions).toEqual(['idle', 'cleared unread']);
});

test('a change of the setting or the queue applies to what runs, always with notice', async () => {
  const scenario = await GpuScenario.start();
  const [id] = (await scenario.submit('job')) as [string];
  await scenario.tell(200, { [id]: { idle: 200 } });
  await scenario.configure('1m');
  await scenario.tell(0, { [id]: { idle: 200 } });
  await scenario.tell(29, { [id]: { idle: 229 } });
  await scenario.configure('40s');
  await scenario.tell(19, { [id]: { idle: 248 } });
  await scenario.cluster.call('app.update', { id: 'job', queue: 'free' });
  await scenario.tell(60, { [id]: { idle: 308 } });
  expect(scenario.decisions).toEqual(['idle', 'cleared setting', 'idle', 'cleared setting']);
});

test('a gang is idle only while all its members are known to be, and then fails once', async () => {
  const scenario = await GpuScenario.start('1m');
  const { cluster } = scenario;
  await scenario.submit('gang', { count: 2, gang: true, onePerNode: true, retries: 1 });
  const { containers } = await cluster.call('container.list');
  const [a, b] = ['n1', 'n2'].map((node) => containers.find((one) => one.node === node)!.id) as [
    string,
    string,
  ];
  await scenario.tell(100, { [a]: { idle: 100 } });
  await scenario.tell(0, { [b]: { idle: 0 } }, 'n2');
  await scenario.tell(30, { [b]: { idle: 30 } }, 'n2');
  expect(scenario.decisions).toEqual([]);
  await scenario.tell(0, { [a]: { idle: 130 } });
  await scenario.tell(30, { [a]: { idle: 160 } });
  expect(scenario.decisions).toEqual(['idle', 'idle']);
  await scenario.tell(0, { [b]: { idle: 60 } }, 'n2');
  expect(scenario.decisions.slice(2)).toEqual(['stopping idle-gpu', 'stopping idle-gpu']);
  for (const node of ['n1', 'n2']) await cluster.report(node);
  expect(cluster.events('container.ended').map(({ outcome }) => outcome)).toEqual(['retry', 'again']);
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
});

test("a node says nothing of another's containers, nor of one without GPUs", async () => {
  const scenario = await GpuScenario.start('1m');
  const [id] = (await scenario.submit('job')) as [string];
  const [plain] = (await scenario.submit('plain', { resources: { memory: 1 } })) as [string];
  const before = scenario.cluster.events().length;
  await scenario.tell(900, { [id]: { idle: 900, measured: 900 } }, 'n2');
  await scenario.tell(0, { [plain]: { idle: 900, measured: 900 } });
  expect(scenario.cluster.events().slice(before)).toEqual([]);
});
