import { forecast } from '#audit/forecast/forecast';
import { verify } from '#audit/verify/verify';
import { forge } from '../support/forgery';
import { book, stageOf, within } from './booking';
import { Scenario, refusal, task } from './scenario';

let s: Scenario;
const start = async (yaml: string, ...sizes: number[]) => (s = await Scenario.start(yaml, ...sizes));
const capped = (memory: number, more = '') => `{queues: {default: {userMax: {memory: ${memory}}}}, ${more}}`;
const gang = (count: number, more = {}) => task(count, 1, { gang: true, ...more });
const count = (type: 'hold.placed' | 'preemption.proposed') => s.cluster.events(type).length;
const eager = 'holds: {after: 0}';

afterEach(async () => expect(await verify(s.cluster.database.commits)).toMatchObject({ ok: true }));

test('each user stops at the cap, and goes on as their use falls or the cap rises', async () => {
  await start(capped(4), 100);
  for (const user of ['ann', 'bob']) await s.submit(user, { tasks: [task(10)] }, user);
  expect(await s.running()).toEqual({ ann: 4, bob: 4 });
  expect(await s.why('ann')).toMatch(
    /^user-max: .*"ann" has 4 MiB, and 1 MiB more would pass the userMax of 4 MiB in root.default/,
  );
  await s.release('ann', 2);
  expect(s.nodesOf('ann')).toHaveLength(6);
  expect((await s.cluster.call('app.allocate', { id: 'ann' })).headroom.memory).toBeUndefined();
  await s.cluster.configure(capped(5));
  expect(await s.running()).toEqual({ ann: 5, bob: 5 });
  await s.cluster.restart();
  await s.release('bob');
  expect(await s.running()).toEqual({ ann: 5, bob: 5 });
});

test('a gang and a master count whole', async () => {
  await start(capped(4), 100);
  await s.submit('small', { tasks: [task(3)] });
  await s.submit('gang', { tasks: [gang(2)] });
  await s.submit('led', { master: task(1, 2) });
  expect(await s.running()).toEqual({ small: 3, gang: 0, led: 0 });
  expect([await s.why('gang'), await s.why('led')]).toEqual(
    Array(2).fill(expect.stringMatching(/^user-max: /)),
  );
  await s.release('small');
  expect(await s.running()).toEqual({ small: 2, gang: 2, led: 0 });
});

test('a cap spans its subtree: a smaller one below adds to it, and a larger one stands alone', async () => {
  await start(
    '{root: {userMax: {memory: 4}}, queues: {a: {}, b: {}, debug: {userMax: {memory: 1}}, big: {userMax: {memory: 9}}}}',
    100,
  );
  for (const [queue, asked] of Object.entries({ big: 20, debug: 5, a: 2, b: 5 }))
    await s.submit(queue, { queue, tasks: [task(asked)] });
  expect(await s.running()).toEqual({ big: 9, debug: 1, a: 2, b: 1 });
  await s.release('a');
  expect(await s.running()).toEqual({ big: 9, debug: 1, a: 1, b: 2 });
  const { queues } = await s.cluster.call('queue.list');
  expect(queues.map(({ settings }) => settings.userMax)).toEqual(
    [4, 4, 4, 1, 9].map((memory) => ({ memory })),
  );
});

test('it counts all partitions, borrowed ones too', async () => {
  await start(capped(4, 'sharedPartitions: [fast]'), 1);
  await s.node('f1', 100, { partition: 'fast' });
  await s.submit('there', { tasks: [task(2, 1, { partition: 'fast' })] });
  await s.submit('here', { tasks: [task(10)] });
  expect(s.nodesOf('here')).toEqual(['n1', 'f1']);
  await s.release('there');
  expect(await s.running()).toEqual({ there: 1, here: 3 });
});

test('it counts shares of GPUs, also under counted: memory, and stops only what uses them', async () => {
  await start('{counted: memory, queues: {default: {userMax: {gpu: 1}}}}');
  await s.cluster.heartbeat('g', { resources: { memory: 100, vcores: 100, gpu: 4 } });
  await s.submit('shares', { tasks: [{ count: 9, resources: { gpu: 0.25 } }] });
  await s.submit('plain', { tasks: [task(3)] });
  expect(await s.running()).toEqual({ shares: 4, plain: 3 });
});

test('among cards of mixed size, an ask gets only those on which it is within the cap', async () => {
  await start('{queues: {default: {userMax: {gpu: 0.75}}}}');
  for (const [id, size] of [
    ['small', 8192],
    ['large', 32_768],
  ] as const)
    await s.cluster.heartbeat(id, { resources: { memory: 100, vcores: 100, gpu: 1, 'gpu.memory': size } });
  await s.submit('job', { tasks: [{ count: 9, resources: { 'gpu.memory': 8192 } }] });
  expect(s.nodesOf('job')).toEqual(['large', 'large', 'large']);
});

test('what could never fit is refused, or says so once the cap is lowered', async () => {
  await start(capped(4), 100);
  const refused = (app: object, words: string) =>
    expect(s.submit('no', app)).rejects.toMatchObject(refusal('invalid', words));
  await refused({ tasks: [task(1, 5)] }, 'one container needs 5 MiB, above the 4 MiB that one user may have');
  await refused({ tasks: [gang(5)] }, "the gang's 5 members need 5 MiB");
  await refused({ master: task(1), tasks: [gang(4)] }, '5 MiB together with the master');
  await s.submit('job', { tasks: [task(3, 3)] });
  await expect(s.cluster.call('app.allocate', { id: 'job', tasks: [task(3, 5)] })).rejects.toMatchObject(
    refusal('invalid', 'raise the userMax of root.default'),
  );
  await s.cluster.configure(capped(2));
  expect(await s.why('job')).toMatch(/^user-max: .*even if its user runs nothing else/);
  await s.cluster.call('app.allocate', { id: 'job', tasks: [{ count: 1 }] });
});

test('an app moves only if its containers fit the caps that it enters', async () => {
  await start('{queues: {free: {}, team: {userMax: {memory: 4}, queues: {a: {}, b: {}}}}}', 100);
  await s.submit('in', { queue: 'a', tasks: [task(3)] });
  await s.submit('out', { queue: 'free', tasks: [task(2)] });
  await expect(s.cluster.call('app.update', { id: 'out', queue: 'b' })).rejects.toMatchObject(
    refusal('conflict', 'would pass its userMax of 4 MiB'),
  );
  await s.cluster.call('app.update', { id: 'in', queue: 'b' });
  await s.submit('next', { queue: 'a', tasks: [task(9)] });
  await s.cluster.call('app.update', { id: 'in', queue: 'free' });
  expect(await s.running()).toEqual({ in: 3, out: 2, next: 4 });
  const { verdict, caughtBy } = await forge(
    s.cluster.database.commits,
    { type: 'app.updated', app: 'in' },
    { app: 'out' },
  );
  expect([caughtBy, verdict]).toMatchObject([
    ['grant'],
    { error: { message: expect.stringContaining('ann to 5 of memory in root.team') as string } },
  ]);
});

test('verify catches a grant past it', async () => {
  await start(capped(4), 100);
  await s.submit('ann', { tasks: [task(9)] });
  await s.submit('bob', { tasks: [task(1)] }, 'bob');
  const { verdict, caughtBy } = await forge(
    s.cluster.database.commits,
    { type: 'container.granted', app: 'bob' },
    { app: 'ann', index: 4 },
  );
  expect([caughtBy, verdict]).toMatchObject([
    ['grant'],
    { error: { message: expect.stringContaining('past its userMax of 4') as string } },
  ]);
});

test.each(['skip', 'wait'])(
  'under atLimit: %s, a capped ask holds and withholds nothing',
  async (atLimit) => {
    await start(capped(4, `atLimit: ${atLimit}, ${eager}`), 6);
    await s.submit('ann', { tasks: [task(2, 4)] });
    await s.submit('bob', { tasks: [task(2)] }, 'bob');
    expect([await s.running(), count('hold.placed')]).toEqual([{ ann: 1, bob: 2 }, 0]);
  },
);

test('a user holds no more nodes than they could use', async () => {
  await start(capped(4, eager), 4, 4, 4);
  for (const user of ['b', 'c', 'd']) await s.submit(user, { tasks: [task(1, 3)] }, user);
  await s.submit('ann', { tasks: [task(3, 4)] });
  await s.submit('tiny', { tasks: [task(3)] }, 'bob');
  expect(s.cluster.events('hold.placed').filter(({ app }) => app === 'ann')).toHaveLength(1);
  expect(await s.running()).toMatchObject({ ann: 0, tiny: 2 });
});

test('preemption wins a user no more than the cap, and nothing at it', async () => {
  await start('{preemption: {grace: 1s}, queues: {a: {}, b: {userMax: {memory: 2}}}}', 10);
  await s.submit('hog', { queue: 'a', tasks: [task(10)] }, 'bob');
  await s.submit('owed', { queue: 'b', tasks: [task(5)] });
  await s.cluster.advance(10_000);
  expect([await s.running(), count('preemption.proposed')]).toEqual([{ hog: 8, owed: 2 }, 2]);
});

test('a claim that the cap no longer allows spares its victims', async () => {
  const yaml = (memory: number) =>
    `{preemption: {grace: 10s}, queues: {a: {}, b: {userMax: {memory: ${memory}}}}}`;
  await start(yaml(2), 4);
  await s.submit('hog', { queue: 'a', tasks: [task(4)] }, 'bob');
  await s.submit('owed', { queue: 'b', tasks: [task(1, 2)] });
  await s.cluster.advance(1000);
  await s.cluster.configure(yaml(1));
  await s.cluster.advance(20_000);
  expect([s.nodesOf('hog').length, s.cluster.events('container.spared').length]).toEqual([4, 2]);
});

test('reserved room is no way past it', async () => {
  await start('queues: {booked: {reservable: true, reservations: {userMax: 90%}, userMax: {memory: 2}}}', 10);
  await book(s, { ...within(1, 100, stageOf(5, 99)), id: 'r' });
  await s.submit('job', { queue: 'booked', reservation: 'r', tasks: [task(5)] });
  await s.cluster.advance(5000);
  expect(await s.running()).toEqual({ job: 2 });
});

test.each([
  ['its own leaf', { queue: 'a' }, {}],
  ['another leaf', { queue: 'b' }, {}],
  ['another partition', { queue: 'a' }, { partition: 'fast' }],
])(
  "a user's later small jobs in %s do not starve their gang, and nobody else waits",
  async (_, app, more) => {
    await start(`{${eager}, root: {userMax: {memory: 4}}, queues: {a: {}, b: {}}}`, 100);
    await s.node('f1', 100, { partition: 'fast' });
    await s.submit('first', { ...app, tasks: [task(4, 1, more)] });
    await s.submit('gang', { queue: 'a', tasks: [gang(3)] });
    await s.submit('later', { ...app, tasks: [task(50, 1, more)] });
    await s.release('first');
    await s.submit('bob', { queue: 'a', tasks: [task(4)] }, 'bob');
    expect(await s.why('later')).toMatch(/^user-max: .*kept for app "gang"/);
    await s.release('first');
    await s.release('first');
    expect(await s.running()).toEqual({ first: 1, gang: 3, later: 0, bob: 4 });
    await s.release('first');
    expect(await s.running()).toMatchObject({ later: 1 });
  },
);

test("the estimate goes by the end of the user's own work", async () => {
  await start(capped(1), 100);
  await s.submit('first', { tasks: [task(1, 1, { maxRuntime: 600 })] });
  await s.submit('second', { tasks: [task(1)] });
  const { uncommittedState: state, nowMs } = s.cluster.serving('scheduler').replica;
  const { estimate } = forecast(state, { nowMs, pastRuns: [], elapsedMs: () => 0 }).get('second')!;
  expect(Date.parse(estimate!.startsAt) - s.cluster.events('container.granted')[0]!.atMs).toBe(600_000);
});

test("a capped user's masters do not use up the queue's master limit", async () => {
  await start('queues: {default: {masterLimit: 30%, userMax: {memory: 2}}}');
  for (const id of ['a1', 'a2', 'a3', 'a4']) await s.submit(id, { master: task(1) });
  await s.submit('bob', { master: task(1) }, 'bob');
  await s.node('n1', 10);
  expect(await s.running()).toEqual({ a1: 1, a2: 1, a3: 0, a4: 0, bob: 1 });
  expect(await s.why('a3')).toMatch(/^user-max: /);
  await s.cluster.call('app.kill', { id: 'a1' });
  expect(await s.running()).toMatchObject({ a3: 1, a4: 0 });
});
