import { decisionAudits } from '#audit/verify/decision-audits';
import { verify } from '#audit/verify/verify';
import { compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import type { Event } from '#contracts';
import { limits } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { SnapshotReader } from '#core/cluster/restore';
import { digestOf, snapshotOf } from '#core/cluster/snapshot';
import { SchedulingCycle } from '#core/commands/cycle';
import { endApp } from '#core/commands/end-app';
import { submit } from '#core/commands/submit';
import { violationsIn } from '../simulator/checker/checker';
import { Scenario, refusal, task } from './scenario';

const config = '{queues: {default: {maxParallelApps: 2}, other: {}}}';
const one = { tasks: [task(1)] };
const named = (name: string, after?: string[], more = {}) => task(1, 1, { name, after, ...more });
const appOf = async ({ cluster }: Scenario, id: string) => (await cluster.call('app.get', { id })).app;
const granted = ({ cluster }: Scenario) => cluster.events('container.granted').map(({ task }) => task);

async function fail({ cluster }: Scenario, id: string) {
  const { containers } = await cluster.call('container.list', { app: id, state: 'running' });
  await cluster.call('app.allocate', { id, release: [{ id: containers[0]!.id, exitCode: 3 }] });
}

async function expectSound({ cluster }: Scenario) {
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
  expect(violationsIn(cluster.database.commits)).toEqual([]);
}

describe('an app', () => {
  test('asks for nothing and takes no slot until all its dependencies have succeeded, across a restart', async () => {
    const scenario = await Scenario.start(config, 10);
    const { cluster } = scenario;
    await scenario.submit('a', one);
    await scenario.submit('b', { queue: 'other', ...one }, 'bob');
    const spec = { after: ['a', 'b'], master: task(1), tasks: [task(3, 1, { gang: true })] };
    await scenario.submit('c', spec);
    await scenario.submit('d', one);
    expect(await scenario.running()).toEqual({ a: 1, b: 1, c: 0, d: 1 });
    expect(await appOf(scenario, 'c')).toMatchObject({ state: 'pending', pending: 0, blocked: 4, held: {} });
    expect(await scenario.why('c')).toMatch(/^dependency: .* apps "a", "b" have succeeded/);
    expect(await scenario.written(() => cluster.advance(5000))).toBe(0);
    expect(await scenario.written(() => scenario.submit('c', spec))).toBe(0);
    await scenario.release('a');
    await scenario.submit('e', one);
    await cluster.snapshot();
    await cluster.restart();
    expect(await scenario.why('c')).toMatch(/until app "b" has/);
    await scenario.release('b');
    expect(await scenario.why('c')).toMatch(/^app-limit/);
    await scenario.release('d');
    expect(await scenario.running()).toMatchObject({ c: 4 });
    await expectSound(scenario);
  });

  test('fails with its dependency, and can be moved, killed or outlive its lifetime while it waits', async () => {
    const scenario = await Scenario.start(config, 10);
    const { cluster } = scenario;
    for (const id of ['a', 'filler']) await scenario.submit(id, one);
    await scenario.submit('moved', { queue: 'other', after: ['a'], ...one });
    await cluster.call('app.update', { id: 'moved', queue: 'default' });
    await scenario.submit('brief', { after: ['a'], lifetime: 1, ...one });
    await scenario.submit('last', { after: ['a', 'brief'], open: true });
    await scenario.submit('empty', { after: ['filler'], tasks: [task(0)] });
    await cluster.advance(1500);
    expect(await appOf(scenario, 'last')).toMatchObject({
      state: 'failed',
      message: 'Its dependency "brief" was killed.',
    });
    await fail(scenario, 'a');
    expect(await appOf(scenario, 'moved')).toMatchObject({
      state: 'failed',
      message: 'Its dependency "a" failed.',
    });
    expect(await appOf(scenario, 'empty')).toMatchObject({ state: 'pending' });
    await scenario.release('filler');
    expect(await appOf(scenario, 'empty')).toMatchObject({ state: 'succeeded' });
    await expectSound(scenario);
  });

  test('may name archived apps, also in a what-if, but no unknown one', async () => {
    const scenario = await Scenario.start('{retention: {apps: 0, containers: 0}}', 10);
    const { cluster } = scenario;
    for (const id of ['good', 'bad', 'slow']) await scenario.submit(id, one);
    await scenario.submit('early', { after: ['good', 'slow'], ...one });
    await scenario.release('good');
    await fail(scenario, 'bad');
    await cluster.advance(1000);
    await cluster.snapshot();
    await cluster.restart();
    expect(Object.keys(await scenario.running())).toEqual(['slow', 'early']);
    const fromMs = cluster.events().at(-1)!.atMs + 500;
    await scenario.submit('late', { after: ['good'], ...one });
    expect((await scenario.submit('lost', { after: ['slow', 'bad'], ...one })).app.state).toBe('failed');
    await scenario.release('slow');
    expect(await scenario.running()).toMatchObject({ early: 1, late: 1 });
    await expect(scenario.submit('x', { after: ['x'], ...one })).rejects.toMatchObject(
      refusal('not-found', 'no app "x"'),
    );
    await expectSound(scenario);
    for (const period of [{}, { fromMs }]) {
      const result = compare(await record(cluster.database.commits, period), { old: {}, new: {} });
      expect(result.runs.old).toMatchObject({ refused: { apps: 0, changes: 0 } });
    }
  });

  test.each(['chain', 'fan'])('a %s of 10,000 fails in steps, and a new leader carries on', (form) => {
    let state = new Cluster();
    const emit = (event: Event) => (evolve(state, event, 0), state.seq);
    const draft = () => ({ state, nowMs: 0, emit });
    const lead = () => {
      const cycle = new SchedulingCycle(state);
      state.watchers = cycle.watchers;
      return cycle;
    };
    let cycle = lead();
    const add = (id: string, after?: string[]) =>
      submit(draft(), { id, fingerprint: id, after, tasks: [{}] }, 'ann').app;
    const first = add('0');
    for (let place = 1; place <= 10_000; place++) add(`${place}`, [form === 'fan' ? '0' : `${place - 1}`]);
    const [other, behind] = [add('other'), add('behind', ['other'])];
    cycle.work(draft(), () => false);
    for (const app of [first, other]) endApp(draft(), app, { state: 'killed' }, { by: 'ann' });
    cycle.work(draft(), () => false);
    expect(behind.state).toBe('failed');
    expect(state.closedApps.length).toBe(2 + limits.dependentsAtOnce);

    const [reader, digest] = [new SnapshotReader(), digestOf(state)];
    for (const part of snapshotOf(state)) reader.add(part);
    state = reader.finish();
    expect(digestOf(state)).toBe(digest);
    for (cycle = lead(); cycle.dueAtMs() === 0;) {
      const before = state.seq;
      cycle.work(draft(), () => false);
      expect(state.seq - before).toBeLessThanOrEqual(limits.dependentsAtOnce);
    }
    expect([state.closedApps.length, state.awaited.size, state.owners.get('ann')!.waitingKinds.size]).toEqual(
      [10_003, 0, 0],
    );
  });
});

describe('a task', () => {
  test('follows others, through one of count 0 and allowed failures, across a restart', async () => {
    const scenario = await Scenario.start(config, 10);
    const tasks = [
      named('train', ['join'], { count: 2, gang: true }),
      named('join', ['prepare'], { count: 0 }),
      named('prepare', [], { count: 2, maxFailures: 1 }),
    ];
    await scenario.submit('a', { tasks });
    await fail(scenario, 'a');
    await scenario.cluster.snapshot();
    await scenario.cluster.restart();
    expect(await scenario.why('a', 'train')).toMatch(/^dependency: .* until task "join" has/);
    await scenario.release('a');
    expect(granted(scenario)).toEqual(['prepare', 'prepare', 'train', 'train']);
    await scenario.release('a', 2);
    expect(await appOf(scenario, 'a')).toMatchObject({ state: 'succeeded' });
    await expectSound(scenario);
  });

  test('never runs after a failure, which fails the app unless that is open', async () => {
    const scenario = await Scenario.start(config, 10);
    const tasks = [
      named('prepare', [], { count: 2, keepGoing: true }),
      named('train', ['prepare'], { keepGoing: true }),
    ];
    for (const [id, open] of [
      ['a', false],
      ['b', true],
    ] as const) {
      await scenario.submit(id, { tasks, open });
      await fail(scenario, id);
      await scenario.release(id);
    }
    expect(granted(scenario)).not.toContain('train');
    expect((await appOf(scenario, 'a')).message).toMatch(
      /"prepare" has 1 .* "train" depends on it, and did not run/,
    );
    expect(await scenario.why('b')).toMatch(/will not run, since task "prepare" failed/);
    await scenario.cluster.call('app.allocate', { id: 'b', tasks: [{ name: 'train', after: [] }] });
    expect(granted(scenario)).toContain('train');
    await expectSound(scenario);
  });

  test('is refused for a cycle, an unknown name, the master, or too many dependencies', async () => {
    const scenario = await Scenario.start(config, 10);
    const allocate = (...tasks: ReturnType<typeof named>[]) =>
      scenario.cluster.call('app.allocate', { id: 'a', tasks });
    const refused = (request: Promise<unknown>, words: string, code = 'invalid') =>
      expect(request).rejects.toMatchObject(refusal(code, words));
    await refused(scenario.submit('a', { tasks: [named('x', ['x'])] }), '"x" after "x" is a cycle');
    await refused(scenario.submit('a', { tasks: [named('x', ['y'])] }), 'no task "y"');
    await refused(
      scenario.submit('a', { master: task(1), tasks: [named('x', ['master'])] }),
      'is the master',
    );
    const names = Array.from({ length: 150 }, (_, place) => `t${place}`);
    await refused(
      scenario.submit('a', { tasks: names.map((name, at) => named(name, names.slice(0, at))) }),
      '10000',
    );
    await scenario.submit('a', { open: true });
    await allocate(named('y', ['x']), named('x'), named('z'));
    expect(scenario.cluster.events('task.added').map(({ task }) => task.name)).toEqual(['x', 'y', 'z']);
    await refused(allocate(named('x', ['y'])), 'cycle');
    await refused(allocate(named('x', ['z'])), 'has started', 'conflict');
  });
});

test('verify finds what went ahead of its dependencies, or failed for one that had not', async () => {
  const scenario = await Scenario.start('{}', 10);
  await scenario.submit('a', { tasks: [named('x'), named('y', ['x'])] });
  await scenario.submit('b', { after: ['a'], ...one });
  const breachOf = (forged: Event) => {
    const { audits } = decisionAudits();
    const events = [...scenario.cluster.events(), forged] as Event[];
    return events
      .flatMap((event, at) => audits.flatMap((audit) => audit.take(event, at + 1, 0) ?? []))
      .join();
  };
  const grant = { type: 'container.granted', cause: 1, index: 0, attempt: 1, node: 'n1' } as const;
  expect(breachOf({ ...grant, app: 'b', task: 'task' })).toMatch('its dependency a had not succeeded');
  expect(breachOf({ ...grant, app: 'a', task: 'y' })).toMatch('while it waited');
  expect(breachOf({ type: 'task.ready', cause: 1, app: 'a', task: 'y' })).toMatch('its dependency x had not');
  expect(breachOf({ type: 'app.ended', cause: 1, app: 'b', state: 'failed' })).toMatch('cannot have ended');
});
