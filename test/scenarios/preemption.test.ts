import type { PreemptionProposed } from '#contracts';
import { Scenario, task } from './scenario';

const halves = (preemption = '', a = '') =>
  `{preemption: {grace: 10s, ${preemption}}, queues: {a: {${a}}, b: {}}}`;

/** `hog` fills a node of 4, and `owed` has just asked for so many. */
async function contest(count: number, yaml = halves()) {
  const scenario = await Scenario.start(yaml, 4);
  await scenario.submit('hog', { queue: 'a', tasks: [task(4)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(count)] });
  return scenario;
}

const warnedIn = ({ cluster }: Scenario) =>
  cluster.events('container.warned').map(({ container }) => container);
const takenIn = ({ cluster }: Scenario) =>
  cluster.events('container.ended').filter(({ reason }) => reason === 'preempted');

test('a borrower is warned, has its grace, and is asked for again at no cost', async () => {
  const scenario = await contest(3);
  const { cluster } = scenario;
  await cluster.advance(250);
  const deadline = new Date(cluster.events('container.warned')[0]!.atMs + 10_000).toISOString();
  const { preempt, containers } = await cluster.call('app.allocate', { id: 'hog' }, 'ann');
  const youngest = cluster
    .events('container.granted')
    .slice(2)
    .map(({ seq }) => `c-1-${seq}`);
  expect(preempt).toEqual(youngest.map((container) => ({ container, deadline })));
  expect((await cluster.report('n1', { running: containers.map(({ id }) => id) })).warn).toEqual(
    youngest.map((id) => ({ id, deadline })),
  );
  const watched = await cluster.call('app.watch', { after: 0 }, 'ann');
  expect(watched.containers.filter(({ preemptAt }) => preemptAt === deadline)).toHaveLength(2);
  expect(await scenario.why('owed')).toMatch(/^preempting: .*2 container\(s\) are warned/);

  await cluster.advance(9999);
  expect(await scenario.running()).toEqual({ hog: 4, owed: 0 });
  await cluster.advance(1);
  expect(await scenario.running()).toEqual({ hog: 2, owed: 2 });
  expect(takenIn(scenario).map(({ outcome }) => outcome)).toEqual(['again', 'again']);
});

test('a kill leads by its causes to the submission that it served', async () => {
  const scenario = await contest(1);
  await scenario.cluster.advance(11_000);
  const [log, chain] = [scenario.cluster.events(), []] as [
    ReturnType<typeof scenario.cluster.events>,
    object[],
  ];
  for (
    let event = log[takenIn(scenario)[0]!.cause! - 1];
    event;
    event = log[('cause' in event ? event.cause! : 0) - 1]
  )
    chain.push(event);
  const figures = {
    reason: 'guarantee',
    starved: { queue: 'root.b' },
    donors: [{ queue: 'root.a', used: { memory: 4 } }],
  };
  expect(chain).toMatchObject([
    { type: 'container.warned' },
    { type: 'preemption.accepted', writer: 'scheduler', ...figures },
    { type: 'preemption.proposed', writer: 'preemption', ...figures },
    { type: 'app.submitted', app: 'owed' },
  ]);
});

test.each<[string, (scenario: Scenario) => Promise<unknown>]>([
  ['its app frees as much elsewhere', (scenario) => scenario.release('hog')],
  ['a node joins', (scenario) => scenario.node('n2', 1)],
  ['the ask is killed', ({ cluster }) => cluster.call('app.kill', { id: 'owed' })],
  ['its queue becomes exempt', ({ cluster }) => cluster.configure(halves('', 'preemptable: false'))],
  ['preemption is switched off', ({ cluster }) => cluster.configure(halves('enabled: false'))],
  ['preemption is told only to observe', ({ cluster }) => cluster.configure(halves('observeOnly: true'))],
])('a victim is spared when %s', async (_, change) => {
  const scenario = await contest(1);
  await scenario.cluster.advance(1000);
  await change(scenario);
  await scenario.cluster.advance(20_000);
  expect(scenario.cluster.events('container.spared')).toHaveLength(1);
  expect(takenIn(scenario)).toEqual([]);
});

test('observeOnly logs a wait once, and warns nobody', async () => {
  const scenario = await contest(2, halves('observeOnly: true'));
  await scenario.cluster.advance(20_000);
  expect(scenario.cluster.events('preemption.proposed')).toMatchObject([
    { observed: true },
    { observed: true },
  ]);
  expect(warnedIn(scenario)).toEqual([]);
});

test('nothing is warned before its minRuntime', async () => {
  const scenario = await contest(1, halves('minRuntime: 5s'));
  await scenario.cluster.advance(4999);
  expect(warnedIn(scenario)).toHaveLength(0);
  await scenario.cluster.advance(1);
  expect(warnedIn(scenario)).toHaveLength(1);
});

test("under a parent's maximum a sibling makes way, though nodes are empty", async () => {
  const scenario = await Scenario.start(
    'queues: {team: {max: 50%, queues: {a: {}, b: {}}}, other: {}}',
    4,
    4,
  );
  await scenario.submit('hog', { queue: 'a', tasks: [task(8)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(2)] });
  await scenario.cluster.advance(16_000);
  expect(await scenario.running()).toEqual({ hog: 2, owed: 2 });
});

test.each([
  ['', { hog: 1, owed: 1 }],
  ['defragment: false', { hog: 2, owed: 0 }],
])('with room enough in all but on no node, {%s} gives %j', async (setting, running) => {
  const scenario = await Scenario.start(
    `{preemption: {${setting}}, queues: {a: {weight: 1}, b: {weight: 3}}}`,
    5,
    5,
  );
  await scenario.submit('hog', { queue: 'a', tasks: [task(2, 3)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(1, 4)] });
  await scenario.cluster.advance(16_000);
  expect(await scenario.running()).toEqual(running);
});

test('balanceGrace evens out what two queues borrow', async () => {
  const scenario = await Scenario.start(
    '{preemption: {balanceGrace: 30s}, queues: {a: {}, b: {}, idle: {weight: 2}}}',
    8,
  );
  await scenario.submit('hog', { queue: 'a', tasks: [task(8)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(8)] });
  await scenario.cluster.advance(16_000);
  expect(await scenario.running()).toEqual({ hog: 6, owed: 2 });
  await scenario.cluster.advance(60_000);
  expect(await scenario.running()).toEqual({ hog: 4, owed: 4 });
  expect(takenIn(scenario)).toHaveLength(4);
});

test.each<[string, string, Partial<PreemptionProposed>]>([
  ['gone', 'for a node that has left', { nodes: ['n9'] }],
  ['no-fit', 'whose victims free too little', { victims: [] }],
  ['unjustified', 'on a ground that does not hold', { reason: 'priority' }],
])('the scheduler rejects as %s a proposal %s', async (reason, _, stale) => {
  const scenario = await contest(1);
  const { cluster } = scenario;
  const victims = [`c-1-${cluster.events('container.granted')[0]!.seq}`];
  const proposal = {
    cause: 1,
    app: 'owed',
    task: 'task',
    nodes: ['n1'],
    victims,
    reason: 'guarantee',
    ...stale,
  };
  const written = cluster.serving('preemption').replica.write('preemption', (transaction) => {
    transaction.emit({ type: 'preemption.proposed', ...proposal } as PreemptionProposed);
    return () => {};
  });
  await Promise.all([written, cluster.settle()]);
  expect(cluster.events('preemption.rejected')).toMatchObject([{ reason }]);
  expect(warnedIn(scenario)).toEqual([]);
});

test('a proposal is answered though its victim, a gang, has begun to stop on another node', async () => {
  const scenario = await Scenario.start(halves());
  const { cluster } = scenario;
  for (const id of ['n1', 'n2']) await scenario.node(id, 2, { agent: true });
  await scenario.submit('hog', { queue: 'a', tasks: [task(2, 2, { gang: true, command: ['work'] })] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(1)] });
  await cluster.call('app.kill', { id: 'hog' });
  const victims = cluster.events('container.granted').map(({ seq }) => `c-1-${seq}`);
  const proposal = { cause: 1, app: 'owed', task: 'task', nodes: ['n1'], victims, reason: 'guarantee' };
  const written = cluster.serving('preemption').replica.write('preemption', (transaction) => {
    transaction.emit({ type: 'preemption.proposed', ...proposal } as PreemptionProposed);
    return () => {};
  });
  await Promise.all([written, cluster.settle()]);
  expect(cluster.events('preemption.accepted')).toHaveLength(1);
  expect(warnedIn(scenario)).toEqual([]);
});

test('a proposal is judged by the maxima that a node has changed in the same commit', async () => {
  const scenario = await Scenario.start('{queues: {a: {}, b: {max: 50%}}}', 4, 4);
  const { cluster } = scenario;
  await scenario.submit('hog', { queue: 'a', tasks: [task(1, 4)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(1, 4, { avoid: ['n2'] })] });
  const victims = cluster.events('container.granted').map(({ seq }) => `c-1-${seq}`);
  const proposal = { cause: 1, app: 'owed', task: 'task', nodes: ['n1'], victims, reason: 'fragmentation' };
  const written = cluster.serving('preemption').replica.write('preemption', (transaction) => {
    transaction.emit({ type: 'preemption.proposed', ...proposal } as PreemptionProposed);
    return () => {};
  });
  await Promise.all([written, scenario.node('n2', 2)]);
  expect(cluster.events('preemption.rejected')).toMatchObject([{ reason: 'no-fit' }]);
});

describe('faults of other schedulers', () => {
  test('a victim does not win its room back', async () => {
    const scenario = await Scenario.start(
      'queues: {a: {capacity: 50%}, b: {capacity: 50%}, spare: {capacity: 0%}}',
      300,
    );
    await scenario.submit('a1', { queue: 'a', tasks: [task(1, 250)] });
    await scenario.submit('e1', { queue: 'spare', tasks: [task(1, 50)] });
    await scenario.submit('a2', { queue: 'a', tasks: [task(1, 50)] });
    await scenario.cluster.advance(60_000);
    expect([takenIn(scenario), await scenario.running()]).toEqual([[], { a1: 1, e1: 1, a2: 0 }]);
  });

  test.each(['withinQueue: priority', 'entitlement: fair-share'])(
    'equal apps take turns, under %s',
    async (setting) => {
      const scenario = await Scenario.start(
        `{preemption: {${setting}}, queues: {a: {order: fair, fairShareTimeout: 0}}}`,
        12,
      );
      for (let app = 0; app < 24; app++) await scenario.submit(`job${app}`, { queue: 'a', tasks: [task(1)] });
      for (let app = 0; app < 24; app++) {
        if (app % 12 === 0) await scenario.cluster.advance(20_000);
        await scenario.release(`job${app}`);
      }
      expect(scenario.cluster.events('app.ended')).toHaveLength(24);
      expect(warnedIn(scenario)).toEqual([]);
    },
  );

  test('idle siblings do not dilute a fair share, which is won back after its timeout', async () => {
    const idle = [...'bcdefghij'].map((name) => `${name}: {}`).join();
    const high = `{weight: 8, fairShareTimeout: 5s, queues: {a: {}, ${idle}}}`;
    const scenario = await Scenario.start(
      `{preemption: {entitlement: fair-share}, queues: {low: {weight: 2}, high: ${high}}}`,
      100,
    );
    await scenario.submit('hog', { queue: 'low', tasks: [task(95)] });
    await scenario.submit('owed', { queue: 'a', tasks: [task(30)] });
    await scenario.cluster.advance(5000);
    expect(warnedIn(scenario)).toEqual([]);
    await scenario.cluster.advance(16_000);
    expect(await scenario.running()).toEqual({ hog: 70, owed: 30 });
  });

  test('a new user takes from the one above the limit, not the one at it', async () => {
    const scenario = await Scenario.start(
      '{preemption: {withinQueue: user-limit}, queues: {a: {userLimit: {minimum: 33%}}}}',
      100,
    );
    for (const [user, count] of Object.entries({ ann: 65, bob: 35, cy: 1 }))
      await scenario.submit(user, { queue: 'a', tasks: [task(count)] }, user);
    await scenario.cluster.advance(40_000);
    expect(await scenario.running()).toEqual({ ann: 64, bob: 35, cy: 1 });
  });

  test('priority takes nothing that fair share would give back', async () => {
    const scenario = await Scenario.start(
      '{preemption: {withinQueue: priority, entitlement: fair-share, grace: 0}, queues: {a: {fairShareTimeout: 0}}}',
      10,
    );
    await scenario.submit('low', { queue: 'a', tasks: [task(10)] });
    await scenario.submit('high', { queue: 'a', priority: 3, tasks: [task(10)] });
    await scenario.cluster.advance(10_000);
    expect([warnedIn(scenario).length, await scenario.running()]).toEqual([5, { low: 5, high: 5 }]);
  });

  test('room won by fair share does not go back to its victim of a higher priority', async () => {
    const scenario = await Scenario.start(
      '{preemption: {entitlement: fair-share, grace: 1}, queues: {a: {fairShareTimeout: 0}}}',
    );
    await scenario.submit('low', { queue: 'a', tasks: [task(10)] });
    await scenario.submit('high', { queue: 'a', priority: 3, tasks: [task(10)] });
    await scenario.node('n1', 10);
    await scenario.cluster.advance(20_000);
    expect([warnedIn(scenario).length, await scenario.running()]).toEqual([5, { low: 5, high: 5 }]);
  });

  test('nor does a user limit', async () => {
    const leaf =
      '{fairShareTimeout: 0, fairShareThreshold: 100%, order: fair-memory, userLimit: {minimum: 50%}}';
    const scenario = await Scenario.start(
      `{preemption: {withinQueue: user-limit, entitlement: fair-share, grace: 0}, queues: {a: ${leaf}}}`,
      12,
    );
    for (const id of ['ann1', 'ann2', 'ann3']) await scenario.submit(id, { queue: 'a', tasks: [task(4)] });
    await scenario.submit('bob', { queue: 'a', tasks: [task(12)] }, 'bob');
    await scenario.cluster.advance(10_000);
    expect([warnedIn(scenario).length, await scenario.running()]).toEqual([
      3,
      { ann1: 3, ann2: 3, ann3: 3, bob: 3 },
    ]);
  });

  test.each([
    ['fairShareTimeout: 0', 3],
    ['minShareTimeout: 0, min: {memory: 5}', 5],
  ])('nor does queue priority, from a leaf with %s', async (owed, kept) => {
    const scenario = await Scenario.start(
      `{preemption: {entitlement: fair-share, queuePriorityWait: 1, grace: 0}, root: {queueOrder: priority},
        queues: {a: {${owed}}, b: {priority: 1}, c: {preemptable: false}}}`,
      18,
    );
    await scenario.submit('fixed', { queue: 'c', tasks: [task(11)] });
    await scenario.submit('first', { queue: 'b', tasks: [task(1)] });
    await scenario.submit('low', { queue: 'a', tasks: [task(6)] });
    await scenario.submit('high', { queue: 'b', tasks: [task(5)] });
    await scenario.cluster.advance(20_000);
    expect(warnedIn(scenario)).toHaveLength(6 - kept);
    expect(await scenario.running()).toMatchObject({ low: kept, high: 6 - kept });
  });

  test('nor does balancing, where the ideal share is rounded to less than the fair one', async () => {
    const scenario = await Scenario.start(
      `{preemption: {entitlement: fair-share, balanceGrace: 1, grace: 0}, counted: memory,
        queues: {a: {fairShareTimeout: 0, fairShareThreshold: 100%}, b: {weight: 2}, idle: {weight: 4}}}`,
      12,
    );
    await scenario.submit('small', { queue: 'a', tasks: [task(6)] });
    await scenario.submit('first', { queue: 'b', tasks: [task(1)] });
    await scenario.submit('second', { queue: 'b', tasks: [task(20)] });
    await scenario.cluster.advance(20_000);
    expect([warnedIn(scenario).length, await scenario.running()]).toEqual([
      2,
      { small: 4, first: 1, second: 7 },
    ]);
  });

  const gpus = (gpu: number) => ({ resources: { memory: 1, vcores: 1, gpu } });

  test.each([
    [['ann'], '', 8],
    [['ann', 'bob'], '', 8],
    [['ann'], 'balanceGrace: 15s', 12],
  ])('under a small user limit, %j win their share in one grace {%s}', async (users, preemption, share) => {
    const scenario = await Scenario.start(
      `{preemption: {${preemption}}, queues: {a: {userLimit: {minimum: 1%}}, b: {}, idle: {}}}`,
    );
    await scenario.node('n1', 24, { resources: { memory: 2400, vcores: 240, gpu: 24 } });
    await scenario.submit('hog', { queue: 'b', tasks: [task(24, 1, gpus(1))] }, 'cy');
    for (const user of users)
      await scenario.submit(user, { queue: 'a', tasks: [task(20, 1, gpus(1))] }, user);
    await scenario.cluster.advance(25_000);
    expect((await scenario.running()).hog).toBe(24 - share);
    await scenario.cluster.advance(60_000);
    expect(warnedIn(scenario)).toHaveLength(share);
  });

  test('a user keeps the one container past the limit that the scheduler would grant again', async () => {
    const scenario = await Scenario.start(
      '{preemption: {withinQueue: user-limit}, queues: {a: {userLimit: {minimum: 50%}}}}',
    );
    await scenario.node('n1', 4, { resources: { memory: 400, vcores: 40, gpu: 4 } });
    for (const user of ['ann', 'bob'])
      await scenario.submit(user, { queue: 'a', tasks: [task(20, 1, gpus(1))] }, user);
    await scenario.cluster.advance(40_000);
    for (const user of ['ann', 'bob', 'ann', 'bob']) {
      await scenario.release(user);
      await scenario.cluster.advance(20_000);
    }
    expect([warnedIn(scenario).length, await scenario.running()]).toEqual([1, { ann: 3, bob: 1 }]);
  });

  test('nobody dies for a gang that still would not fit', async () => {
    const scenario = await Scenario.start(
      'queues: {a: {capacity: 0%}, safe: {capacity: 0%, preemptable: false}, b: {}}',
    );
    for (const queue of ['a', 'safe']) {
      await scenario.node(queue, 8, { resources: { memory: 8, vcores: 8, gpu: 4 } });
      await scenario.submit(queue, { queue, tasks: [task(4, 1, gpus(1))] });
    }
    await scenario.submit('gang', { queue: 'b', tasks: [task(2, 1, { ...gpus(4), gang: true })] });
    await scenario.cluster.advance(20_000);
    expect(warnedIn(scenario)).toEqual([]);
    await scenario.cluster.configure('queues: {a: {capacity: 0%}, safe: {capacity: 0%}, b: {}}');
    await scenario.cluster.advance(20_000);
    expect(await scenario.running()).toEqual({ a: 0, safe: 0, gang: 2 });
  });

  test("a victim's two GPUs go to two asks, one each", async () => {
    const scenario = await Scenario.start(
      '{maxPriority: 100, preemption: {withinQueue: priority}, queues: {a: {}}}',
    );
    await scenario.node('n1', 8, { resources: { memory: 8, vcores: 8, gpu: 2 } });
    await scenario.submit('low', { queue: 'a', priority: 50, tasks: [task(1, 1, gpus(2))] });
    await scenario.submit('high', { queue: 'a', priority: 100, tasks: [task(2, 1, gpus(1))] });
    await scenario.cluster.advance(16_000);
    const grants = scenario.cluster.events('container.granted').filter(({ app }) => app === 'high');
    expect(grants.map(({ devices }) => devices)).toEqual([{ gpu: [0] }, { gpu: [1] }]);
  });
});
