import { verify } from '#audit/verify/verify';
import { record } from '#audit/whatif/recording';
import { Replay } from '#audit/whatif/replay';
import { translate } from '#config/translate';
import { Scenario, refusal, task } from './scenario';

const limited = `queues:
  default: {defaultRuntime: 10s, maxRuntime: 1m}
  short: {maxRuntime: 5s}
  free: {}`;

let scenario: Scenario;
const start = async (yaml: string, ...sizes: number[]) => (scenario = await Scenario.start(yaml, ...sizes));
const update = (change: object, user = 'ann', id = 'job') =>
  scenario.cluster.call('app.update', { id, ...change }, user);
const allocate = (...tasks: object[]) => scenario.cluster.call('app.allocate', { id: 'job', tasks }, 'ann');
const limitsOf = async (id = 'job') =>
  (await scenario.cluster.call('app.get', { id })).tasks.map(({ maxRuntime }) => maxRuntime);
const ends = () =>
  scenario.cluster.events('container.ended').map(({ reason, outcome }) => `${reason} ${outcome}`);
const running = async () =>
  (await scenario.cluster.call('container.list', { app: 'job' })).containers.map(({ id }) => id);

afterEach(async () => expect(await verify(scenario.cluster.database.commits)).toMatchObject({ ok: true }));

describe("a queue's limits", () => {
  test.each([
    ['queues: {default: {defaultRuntime: 10s, maxRuntime: 1m}}', 10],
    ['root: {maxRuntime: 1m}', 60],
    ['{root: {defaultRuntime: 1h}, queues: {default: {maxRuntime: 1m}}}', 60],
    ['{root: {maxRuntime: 1h}, queues: {default: {maxRuntime: 0}}}', undefined],
  ])('%s gives masters and tasks, early or late, %s s', async (yaml, seconds) => {
    await start(yaml);
    await scenario.submit('job', { master: {}, tasks: [{}] });
    await allocate({ name: 'late' });
    expect(await limitsOf()).toEqual([seconds, seconds, seconds]);
  });

  test('more is refused wherever it is asked for, and so is a default above the maximum', async () => {
    await start(limited);
    await scenario.submit('job', { tasks: [{}] });
    const long = { maxRuntime: 61 };
    for (const request of [
      () => scenario.submit('other', { tasks: [long] }, 'admin'),
      () => scenario.submit('other', { master: long }),
      () => scenario.cluster.call('app.preview', { tasks: [long] }),
      () => allocate(long),
      () => allocate({ name: 'late', ...long }),
      () => update(long),
    ])
      await expect(request()).rejects.toMatchObject(refusal('invalid', 'the maxRuntime of root.default, 1m'));
    await expect(
      scenario.cluster.configure('{root: {maxRuntime: 1m}, queues: {default: {defaultRuntime: 2m}}}'),
    ).rejects.toMatchObject(refusal('invalid', 'above its maxRuntime'));
  });

  test('a task keeps what an admin gave it, but gets no more containers of that length', async () => {
    await start(limited, 1);
    await scenario.submit('job', { open: true, tasks: [task(2)] });
    expect((await update({ maxRuntime: '1h' }, 'admin')).warnings).toEqual([
      expect.stringContaining('is above'),
    ]);
    expect(await scenario.written(() => allocate({ count: 2, maxRuntime: '1h' }))).toBe(0);
    await expect(allocate({ count: 9, maxRuntime: '1h' })).rejects.toMatchObject(refusal('invalid', '1m'));
    await expect(allocate({ retries: 9, maxRuntime: '1h' })).rejects.toMatchObject(refusal('invalid', '1m'));
    expect((await allocate({ count: 9 })).warnings).toEqual([expect.stringContaining('new containers 1m')]);
    await scenario.cluster.advance(61_000);
    expect([await limitsOf(), ends()]).toEqual([[60], []]);
  });

  test.each([
    ['runs', { tasks: [task(1)] }],
    ['waits for another app', { after: ['first'], tasks: [task(1)] }],
  ])('an app that %s moves to a stricter queue only with a limit that fits', async (_, app) => {
    await start(limited, 1);
    await scenario.submit('first', { open: true });
    await scenario.submit('job', { queue: 'free', ...app });
    await expect(update({ queue: 'short' })).rejects.toMatchObject(refusal('invalid', 'without a limit'));
    await expect(update({ queue: 'short', maxRuntime: 6 })).rejects.toMatchObject(refusal('invalid', '5s'));
    await update({ queue: 'short', maxRuntime: 5 });
    expect(await limitsOf()).toEqual([5]);
  });

  test('a rerun asks for no default, but for what an update gave', async () => {
    await start(limited);
    await scenario.submit('job', { tasks: [{}] });
    const asked = async () =>
      (await scenario.cluster.call('app.spec', { id: 'job' }, 'ann')).spec.tasks![0]!.maxRuntime;
    expect(await asked()).toBeUndefined();
    await update({ maxRuntime: 30 });
    expect(await asked()).toBe(30);
  });
});

test('what-if applies the limits and defaults that it tries', async () => {
  await start(limited, 100);
  await scenario.submit('job', { tasks: [{}] });
  await scenario.submit('long', { tasks: [{ maxRuntime: 50 }] });
  await scenario.cluster.advance(60_000);
  const text = 'root: {defaultRuntime: 20, maxRuntime: 30, defaultResources: {memory: 7}}';
  const replay = new Replay(await record(scenario.cluster.database.commits), {
    configuration: translate([{ name: 'tried', text }]),
  });
  replay.run(() => {});
  const { tasks, startedAtMs, endedAtMs } = replay.state.apps.get('job')!;
  expect([tasks[0]!.record.resources.memory, endedAtMs! - startedAtMs!]).toEqual([7, 20_000]);
  expect(replay.state.apps.has('long')).toBe(false);
});

describe('more time', () => {
  test('counts from the start and not the submission, holds through a restart, and is given once', async () => {
    await start(limited);
    await scenario.submit('job', { tasks: [task(1)] });
    await scenario.cluster.advance(20_000);
    await scenario.node('n1', 1);
    await scenario.cluster.advance(9000);
    await expect(update({ maxRuntime: 8 })).rejects.toMatchObject(refusal('conflict', 'has run for 9s'));
    const extend = () => scenario.written(() => update({ maxRuntime: 30 }));
    expect([await extend(), await extend()]).toEqual([1, 0]);
    await scenario.cluster.snapshot();
    await scenario.cluster.restart();
    await scenario.cluster.advance(20_000);
    expect(ends()).toEqual([]);
    await scenario.cluster.advance(1000);
    expect(ends()).toEqual(['timeout failed']);
  });

  test('is in the story, with the default that it replaced', async () => {
    await start(limited, 1);
    await scenario.submit('job', { tasks: [task(1)] });
    await update({ maxRuntime: 30 });
    const story = JSON.stringify(await scenario.cluster.call('audit.explain', { app: 'job' }));
    expect(story).toMatch(
      /a maxRuntime of 10.* from its queue.*User ann set the maxRuntime of its containers to 30/,
    );
    expect(story).toContain('the defaultRuntime of root.default');
  });

  test('needs no right to the priority that an admin gave', async () => {
    await start('queues: {default: {priorityAcl: [{who: [ann], max: 1}, {who: [admin], max: 9}]}}', 1);
    await scenario.submit('job', { tasks: [task(1, 1, { maxRuntime: 5 })] });
    await update({ priority: 9 }, 'admin');
    expect((await update({ maxRuntime: 50 })).app.priority).toBe(9);
  });

  test('reaches the node, which is then told why it must stop', async () => {
    await start(limited);
    await scenario.node('n1', 1, { agent: true, features: ['runtimes'] });
    await scenario.submit('job', { tasks: [task(1, 1, { command: ['work'] })] });
    expect((await update({ maxRuntime: 20 })).warnings).toBeUndefined();
    const ids = await running();
    expect((await scenario.cluster.report('n1', { running: ids })).runtimes).toEqual([
      { id: ids[0], maxRuntime: 20 },
    ]);
    await scenario.cluster.advance(20_000);
    expect(await scenario.cluster.report('n1', { running: ids })).toMatchObject({ stop: ids, timedOut: ids });
  });

  describe('beside a hold that is due in 100 s', () => {
    beforeEach(async () => {
      await start('holds: {after: 0}', 4);
      await scenario.submit('first', { tasks: [task(1, 2, { maxRuntime: 100 })] });
      await scenario.submit('large', { tasks: [task(1, 4)] });
    });

    test('a backfilled container gets until then from its owner, and more only from an admin', async () => {
      await scenario.submit('job', { tasks: [task(1, 1, { maxRuntime: 10 })] });
      await scenario.cluster.snapshot();
      await scenario.cluster.restart();
      await expect(update({ maxRuntime: 101 })).rejects.toMatchObject(
        refusal('conflict', 'lets it run for 100s'),
      );
      await update({ maxRuntime: 100 });
      expect((await update({ maxRuntime: 200 }, 'admin')).warnings).toEqual([
        expect.stringContaining('backfilled'),
      ]);
    });

    test('a waiting task is backfilled once it is short enough', async () => {
      for (const id of ['twin', 'job'])
        await scenario.submit(id, { tasks: [task(1, 1, { maxRuntime: 500 })] });
      await update({ maxRuntime: 50 });
      expect(await scenario.running()).toMatchObject({ twin: 0, job: 1 });
    });
  });
});

describe('a container whose time runs out while it is warned', () => {
  async function warned(more: object) {
    await start('{preemption: {grace: 20}, queues: {default: {capacity: 0%}, owner: {capacity: 100%}}}');
    await scenario.node('n1', 1, { agent: true });
    await scenario.submit('job', { tasks: [task(1, 1, { maxRuntime: 100, ...more })] });
    await scenario.submit('claim', { queue: 'owner', tasks: [task(1)] });
    await scenario.cluster.advance(5000);
    expect(scenario.cluster.events('container.warned')).toHaveLength(1);
    await update({ maxRuntime: 6 });
    await scenario.cluster.advance(1000);
  }
  const usage = (runSeconds: number) => ({ peakMemory: 1, cpuSeconds: 1, runSeconds });

  test('has failed, if it is a lease', async () => {
    await warned({});
    expect(ends()).toEqual(['timeout failed']);
  });

  test.each([
    [{ exitCode: 0 }, 'timeout failed'],
    [{ timedOut: true }, 'timeout failed'],
    [{ reason: 'node-lost' }, 'timeout failed'],
    [{ reason: 'preempted', exitCode: 0 }, 'timeout failed'],
    [{ reason: 'preempted', usage: usage(6.5) }, 'timeout failed'],
    [{ reason: 'preempted', usage: usage(2) }, 'preempted again'],
    [{ reason: 'exited', exitCode: 0 }, 'exited done'],
  ] as const)('and whose node reports %j, is %s', async (finished, result) => {
    await warned({ command: ['work'] });
    await scenario.cluster.report('n1', { finished: [{ id: (await running())[0]!, ...finished }] });
    expect(ends()).toEqual([result]);
  });
});
