import fc from 'fast-check';
import { forecast } from '#audit/forecast/forecast';
import { verify } from '#audit/verify/verify';
import { compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import { translate } from '#config/translate';
import type { Amounts, BudgetView } from '#contracts';
import { Refusal } from '#contracts/wire';
import { periodAt } from '#core/time/periods';
import { genesis, hashOf } from '#runtime/replica/chain';
import { budgetLines } from '../../services/cli/cluster/budgets';
import { comparisonLines } from '../../services/cli/whatif/table';
import { budgetMetrics } from '../../services/gateway/metrics/budget-metrics';
import { UsageHistory } from '../../services/queue-config/opening-balances';
import { originMs } from '../simulator/ports/memory-database';
import { VirtualCluster, processPerService } from '../simulator/virtual-cluster';
import { forge } from '../support/forgery';
import { runs } from '../support/thoroughness';
import { at } from './booking';
import { Scenario, refusal, task } from './scenario';

const day = 86_400;
let cluster: VirtualCluster;
let s: Scenario;

/** 360 MiB use one MiB-hour in 10 s. */
const yaml = (hours: number, more = '', key = 'budget') =>
  `{${more} queues: {a: {${key}: {hours: {memory: ${hours}}, per: day}}, b: {}}}`;
const plain = '{queues: {a: {}, b: {}}}';
const run = (id: string, user = 'ann', queue = 'a') => s.submit(id, { queue, tasks: [task(1, 360)] }, user);
const queueA = async (user?: string) => (await cluster.call('queue.list', {}, user)).queues[1]!;
const marks = () =>
  cluster.events('budget.reached').map(({ percent, atMs }) => [percent, (atMs - originMs) / 1000]);

async function start(text: string) {
  s = await Scenario.start(text, 3600);
  cluster = s.cluster;
}

/** All services are down until then, while containers run on. */
async function outageUntil(seconds: number) {
  for (const process of cluster.processes) await process.kill();
  const byMs = Math.max(0, originMs + seconds * 1000 - cluster.database.wallMs());
  cluster.database.clockErrorMs += byMs;
  cluster.clock.wallErrorMs += byMs;
  await cluster.restart();
}

afterEach(async () => expect(await verify(cluster.database.commits)).toMatchObject({ ok: true }));

test('a budget is marked on time and once, again when raised, and afresh after its renewal', async () => {
  await start(yaml(1));
  await run('first');
  await cluster.advance(15_000);
  await cluster.snapshot();
  await cluster.restart();
  await cluster.configure(yaml(1, 'maxPriority: 9,'));
  expect(marks()).toEqual([
    [80, 8],
    [100, 10],
  ]);
  expect((await queueA()).budget).toMatchObject({
    hours: { memory: 1 },
    spent: { memory: 1.5 },
    renewsAt: at(day),
  });
  await cluster.configure(yaml(1.75));
  await cluster.advance(5000);
  expect(marks().slice(2)).toEqual([[100, 17.5]]);

  await run('second');
  await outageUntil(day - 2);
  expect(await s.running()).toEqual({ first: 1, second: 0 });
  await cluster.advance(8000);
  expect(cluster.events('budget.renewed')).toMatchObject([{ atMs: originMs + day * 1000 }]);
  expect(await s.running()).toEqual({ first: 1, second: 1 });
  expect((await queueA()).budget!.spent).toEqual({ memory: 1.2 });
  expect(await cluster.call('audit.query', { at: at(5), call: 'queue.list' })).toMatchObject({
    queues: [{}, { budget: { spent: { memory: 0.5 } } }, {}],
  });
  expect(JSON.stringify(await cluster.call('audit.explain', { queue: 'a' }))).toMatch(
    /Its budget, .* a day, was spent/,
  );
});

test('a budget that is set late counts what ran before, and a new zone lets nothing through', async () => {
  await start(plain);
  await run('first');
  await cluster.advance(20_000);
  await s.release('first');
  expect((await cluster.configure(yaml(1))).warnings).toBeUndefined();
  await run('second');
  await cluster.configure(yaml(1, 'timeZone: Asia/Tokyo,'));
  expect([await s.running(), marks()]).toEqual([
    { first: 0, second: 0 },
    [
      [80, 20],
      [100, 20],
    ],
  ]);
  const { queues } = await cluster.call('queue.list');
  expect(queues[1]!.budget).toMatchObject({ spent: { memory: 2 }, renewsAt: at(15 * 3600) });
  expect(budgetLines(queues)[2]).toMatch(/root\.a +\(all\) +memory .* none /);
  expect(budgetMetrics(queues).map(({ values }) => values[0]!.value)).toEqual([
    1,
    2,
    originMs / 1000 + 15 * 3600,
  ]);
});

test('an apply warns while the balance cannot be added up, which is then tried again', async () => {
  await start(plain);
  await run('first');
  await cluster.advance(20_000);
  const history = cluster.serving('queue-config').get(UsageHistory as never as new () => UsageHistory);
  const usageIn = jest.spyOn(history, 'usageIn').mockRejectedValue(new Refusal('unavailable', 'Not now.'));
  expect((await cluster.configure(yaml(9))).warnings).toEqual([
    expect.stringContaining('still being added up'),
  ]);
  expect((await queueA()).budget!.partial).toBe(true);
  usageIn.mockRestore();
  await cluster.advance(10_000);
  expect(await expectAllUsage()).toBe(1);
});

test('work that waits for a budget is expected to start at its renewal, a whole month away', async () => {
  await start(yaml(1).replace('day', 'month'));
  await run('first');
  await cluster.advance(11_000);
  await run('second');
  const { uncommittedState: state, nowMs } = cluster.serving('scheduler').replica;
  expect(forecast(state, { nowMs, pastRuns: [], elapsedMs: () => 0 }).get('second')).toMatchObject({
    estimate: { startsAt: at(31 * day), basis: 'stated' },
  });
});

test('events that another service writes in an outage of several periods lose no usage', async () => {
  cluster = await VirtualCluster.start(processPerService);
  s = new Scenario(cluster);
  await cluster.configure(yaml(1e6));
  await s.node('n1', 3600);
  await run('first');
  for (const process of cluster.processes) await process.kill();
  cluster.database.clockErrorMs = cluster.clock.wallErrorMs = (3 * day + 10) * 1000;
  const layout = (cluster as unknown as { layout: string[][] }).layout;
  Object.assign(cluster, { layout: [['node-registry']] });
  await cluster.restart();
  await cluster.call('node.update', { id: 'n1', partition: 'other' });
  Object.assign(cluster, { layout });
  await cluster.restart();
  expect(cluster.events('budget.renewed')).toMatchObject([
    { partial: true, fromMs: originMs + 3 * day * 1000 },
  ]);
  expect((await queueA()).budget!.spent).toEqual({ memory: 1 });
});

test("a user's spending and marks are their own, and a queue's are for all", async () => {
  await start(
    '{root: {budget: {hours: {memory: 2}, per: day}}, queues: {a: {userBudget: {hours: {memory: 1}, per: week}}}}',
  );
  await run('first');
  await cluster.advance(17_000);
  expect((await queueA()).userBudget!.users).toEqual({ ann: { spent: { memory: 1.7 } } });
  expect((await queueA('bob')).userBudget!.users).toEqual({ bob: { spent: { memory: 0 } } });
  const heard = async (user: string) =>
    (await cluster.call('event.read', { after: 0, types: ['budget.reached'] }, user)).events.map(
      (event) => (event as { user?: string }).user,
    );
  expect([await heard('ann'), await heard('bob')]).toEqual([['ann', 'ann', undefined], [undefined]]);
});

test('a queue that is removed and created again has no new budget, and a new period forgets who left', async () => {
  await start('{queues: {a: {autoCreate: {expiry: 1s, leaf: {budget: {hours: {memory: 1}, per: day}}}}}}');
  await run('first', 'ann', 'root.a.own');
  await cluster.advance(11_000);
  await s.release('first');
  await cluster.advance(2000);
  await cluster.snapshot();
  await cluster.restart();
  await run('second', 'ann', 'root.a.own');
  expect([cluster.events('queue.removed').length, marks().length, (await s.running()).second]).toEqual([
    1, 2, 0,
  ]);
  await cluster.call('app.kill', { id: 'second' });
  await outageUntil(day);
  const { periods, marks: kept } = cluster.serving('scheduler').replica.uncommittedState.budgets;
  expect([periods.get('day')!.meters.size, kept.size]).toEqual([0, 0]);
});

test('bad budgets and zones are refused with the cause', async () => {
  await start(plain);
  for (const [text, words] of [
    ['timeZone: Mars/Olympus', 'IANA'],
    [yaml(0), 'must be from'],
    ['root: {budget: {hours: {}, per: day}}', 'names no resource'],
    ['root: {budget: {hours: {gpu: "2,000"}, per: day}}', 'write hours such as'],
    ['root: {budget: {hours: {gpu: 1}, per: year}}', 'day or week or month'],
  ])
    await expect(cluster.configure(text!)).rejects.toMatchObject(refusal('invalid', words!));
  const { warnings } = await cluster.configure(
    'root: {budget: {hours: {gpus: 20h, memory: 2Gi}, per: Month}}',
  );
  expect(warnings).toEqual([expect.stringContaining('did you mean gpu?')]);
  const { yaml: printed } = await cluster.call('config.get');
  expect([printed, (await cluster.configure(printed)).changes]).toEqual([
    expect.stringContaining('2048'),
    [],
  ]);
});

test('verify catches a false balance, a false or missing mark, and a grant past the budget', async () => {
  await start(plain);
  await run('first');
  await cluster.advance(5000);
  await cluster.configure(yaml(1));
  await run('elsewhere', 'bob', 'b');
  await cluster.advance(4000);
  await run('second');
  await cluster.advance(2000);
  await run('third');
  await run('later', 'bob', 'b');
  const { commits } = cluster.database;
  const erased = { type: 'history.retired', cause: 1 };
  for (const [like, change, words] of [
    [{ type: 'budget.carried' }, { used: [] }, 'ann had used 0.5 hours of memory'],
    [{ type: 'budget.opened' }, { untilMs: originMs + 3_600_000 }, 'bounds'],
    [{ type: 'budget.reached', percent: 80 }, { percent: 100 }, 'had spent 0.8 of 1'],
    [{ type: 'budget.reached', percent: 80 }, { hours: 0.9 }, 'was not 0.9'],
    [{ type: 'budget.reached', percent: 100 }, { percent: 80 }, 'already'],
    [{ type: 'container.granted', app: 'later' }, { app: 'third' }, 'no memory left'],
  ] as const) {
    const { verdict, caughtBy } = await forge(commits, like, change);
    expect([verdict, caughtBy]).toMatchObject([
      { error: { message: expect.stringContaining(words) } },
      ['budget'],
    ]);
  }
  const unmarked = commits.map((commit) => ({
    ...commit,
    events: JSON.stringify(
      (JSON.parse(commit.events) as { type: string }[]).map((one) =>
        one.type === 'budget.reached' ? erased : one,
      ),
    ),
  }));
  const rehashed = unmarked.reduce<typeof commits>(
    (log, commit) => [...log, { ...commit, hash: hashOf((log.at(-1) ?? genesis).hash, commit) }],
    [],
  );
  expect(await verify(rehashed)).toMatchObject({
    error: { message: expect.stringContaining('80% of its memory with no mark') },
  });
});

test('what-if says when a budget would have run out, counting what ran before its start', async () => {
  await start(plain);
  await run('first');
  await cluster.advance(30_000);
  await run('second');
  await cluster.advance(1000);
  await s.release('first');
  const configuration = translate([{ name: 'allot.yaml', text: yaml(2) }]);
  for (const fromMs of [undefined, originMs + 15_000]) {
    const report = compare(await record(cluster.database.commits, { fromMs }), {
      old: {},
      new: { configuration },
    });
    expect(report.runs.new.ranOut).toMatchObject([{ queue: 'root.a', resource: 'memory', at: at(20) }]);
    expect([report.runs.old!.ranOut, report.queues[0]!.new!.unstarted]).toEqual([undefined, 1]);
    expect(comparisonLines(report)).toContain('Budgets that ran out in the new run:');
  }
});

const pick = fc.constantFrom;
const budget = fc.record({
  hours: fc.record({ gpu: pick(0.002, 1e6), memory: pick(1e3, 1e12), 'gpu.memory': pick(1e12) }),
  per: pick('day', 'week', 'month'),
  whenSpent: pick('wait', 'borrow', 'borrow'),
});
const budgets = fc.record({ budget, userBudget: budget }, { requiredKeys: [] });
const configuration = fc.record({
  timeZone: pick('UTC', 'Atlantic/Cape_Verde', 'Asia/Kathmandu'),
  root: budgets,
  queues: fc.record({ a: budgets, b: budgets }),
});
const queue = pick('a', 'b');
const cards = (memory: number) => ({ resources: { memory: 1e5, vcores: 99, gpu: 4, 'gpu.memory': memory } });
const step = <Input>(
  weight: number,
  inputs: fc.Arbitrary<Input>,
  act: (input: Input) => Promise<unknown>,
) => ({
  weight,
  arbitrary: inputs.map((input) =>
    Object.assign(() => act(input), { toString: () => `\n${JSON.stringify(input)}` }),
  ),
});
const nth = async (place: number) => {
  const { apps } = await cluster.call('app.list');
  return apps[place % apps.length]?.id ?? 'none';
};
const sizes = pick<Amounts[]>(
  { memory: 700 },
  { gpu: 0.25 },
  { gpu: 1, vcores: 1.5 },
  { 'gpu.memory': 3000 },
);
const steps = fc.oneof(
  step(3, configuration, (written) => cluster.configure(JSON.stringify(written))),
  step(5, fc.tuple(queue, pick('ann', 'bob'), sizes), ([queue, user, resources]) =>
    cluster.call('app.submit', { queue, tasks: [{ resources }] }, user),
  ),
  step(2, fc.nat(9), async (place) => cluster.call('app.kill', { id: await nth(place) })),
  step(2, fc.tuple(fc.nat(9), queue), async ([place, queue]) =>
    cluster.call('app.update', { id: await nth(place), queue }),
  ),
  step(1, pick(8000, 16_000), (memory) => cluster.heartbeat('n1', cards(memory))),
  step(5, pick(137, 3001), (ms) => cluster.advance(ms)),
  step(1, pick('restart'), () => cluster.snapshot().then(() => cluster.restart())),
  step(2, pick(3598, day - 2, 6 * day - 1, 31 * day - 1, 70 * day), outageUntil),
);

async function expectUsage(
  path: string,
  user: string | undefined,
  view: Omit<BudgetView, 'spent'>,
  spent: Amounts,
) {
  const { timeZone = 'UTC' } = cluster.events('config.applied').at(-1)!.config;
  const { fromMs } = periodAt(view.per, timeZone, Date.parse(view.renewsAt) - 1);
  const { rows } = await cluster.call('audit.usage', {
    queue: path,
    user,
    from: new Date(fromMs).toISOString(),
  });
  expect(view.partial).toBeUndefined();
  for (const resource of Object.keys(view.hours)) {
    const used = rows.reduce((sum, { hours }) => sum + (hours[resource] ?? 0), 0);
    expect(Math.abs(spent[resource]! - used)).toBeLessThanOrEqual(1e-9 * (1 + used));
  }
  return Number(Object.values(spent).some((hours) => hours > 0));
}

async function expectAllUsage() {
  let busy = 0;
  for (const { path, budget, userBudget } of (await cluster.call('queue.list')).queues) {
    if (budget) busy += await expectUsage(path, undefined, budget, budget.spent);
    for (const user of userBudget ? ['ann', 'bob'] : []) {
      const spent = userBudget!.users[user]?.spent ?? { gpu: 0, memory: 0, 'gpu.memory': 0 };
      busy += await expectUsage(path, user, userBudget!, spent);
    }
  }
  return busy;
}

test.each([20_000, -20_000, 2 * day * 1000, -2 * day * 1000])(
  'what is spent is the usage after the clock is set by %d ms',
  async (byMs) => {
    await start(yaml(1e6));
    await run('first');
    await cluster.advance(30_000);
    cluster.database.clockErrorMs = byMs;
    await cluster.advance(305_000);
    expect([cluster.events('clock.set').length, await expectAllUsage()]).toEqual([1, 1]);
  },
);

test('in any history, what is spent is the usage of the period, and a replay agrees', async () => {
  let busy = 0;
  const script = fc.array(steps, { minLength: 15, maxLength: 30 });
  const property = fc.asyncProperty(script, configuration, async (acts, last) => {
    cluster = await VirtualCluster.start();
    await cluster.configure(plain);
    await cluster.heartbeat('n1', cards(16_000));
    for (const act of acts)
      await act().catch((error: unknown) => {
        if (!(error instanceof Refusal) || error.code === 'unavailable') throw error;
      });
    busy += await expectAllUsage();
    await cluster.configure(JSON.stringify(last));
    await cluster.advance(1500);
    busy += await expectAllUsage();
    const { digest } = await cluster.call('cluster.get', { digest: true });
    expect(await verify(cluster.database.commits)).toMatchObject({ ok: true, digest });
  });
  await fc.assert(property, { seed: 1, numRuns: runs(20), endOnFailure: true });
  expect(busy).toBeGreaterThan(60);
});
