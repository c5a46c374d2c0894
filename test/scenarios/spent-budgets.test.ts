import { verify } from '#audit/verify/verify';
import { Scenario, task } from './scenario';

let s: Scenario;
/** One container of 1 MiB spends it in 36 s. */
const budget = (more = '', resource = 'memory') => `{hours: {${resource}: 0.01}, per: day, ${more}}`;
const borrowing = budget('whenSpent: borrow');
const proposals = () => s.cluster.events('preemption.proposed').length;

/** Ann's `first` runs in `a`, and has spent the budget. */
async function spent(yaml: string, size: number, running = 1) {
  s = await Scenario.start(yaml, size);
  await s.submit('first', { queue: 'a', tasks: [task(running)] });
  await s.cluster.advance(40_000);
}

afterEach(async () => expect(await verify(s.cluster.database.commits)).toMatchObject({ ok: true }));

test('running work goes on, and new work waits until the budget is raised', async () => {
  await spent(`queues: {a: {budget: ${budget()}}}`, 10);
  await s.submit('second', { queue: 'a', tasks: [task(2, 1, { gang: true })] }, 'bob');
  expect(await s.running()).toEqual({ first: 1, second: 0 });
  expect(await s.why('second')).toMatch(
    /^budget: .*root.a has spent 0.0000109 GiB-h of its budget of 0.00000977 GiB-h of memory a day, which renews at .*T00:00/,
  );
  await s.cluster.configure('queues: {a: {budget: {hours: {memory: 5}, per: day}}}');
  expect(await s.running()).toEqual({ first: 1, second: 2 });
});

test("a user's budget stops only that user, and only what uses its resource", async () => {
  s = await Scenario.start(`queues: {a: {userBudget: ${budget('', 'gpu')}}}`);
  await s.cluster.heartbeat('g', { resources: { memory: 100, vcores: 100, gpu: 4 } });
  const gpu = { queue: 'a', tasks: [{ resources: { gpu: 1 } }] };
  await s.submit('first', gpu);
  await s.cluster.advance(40_000);
  await s.submit('second', gpu);
  await s.submit('bob', gpu, 'bob');
  await s.submit('plain', { queue: 'a', tasks: [task(1)] });
  expect(await s.running()).toEqual({ first: 1, second: 0, bob: 1, plain: 1 });
  expect(await s.why('second')).toMatch(/^budget: .*User "ann" has spent .* userBudget of 0.01 h of gpu/);
});

test('a hold ends with the budget, and the ask withholds nothing', async () => {
  await spent(
    `{atLimit: wait, holds: {after: 0}, queues: {a: {budget: {hours: {memory: 0.02}, per: day}}, b: {}}}`,
    4,
  );
  await s.submit('large', { queue: 'a', tasks: [task(1, 4), task(1, 2)] });
  await s.cluster.advance(40_000);
  await s.submit('other', { queue: 'b', tasks: [task(3)] }, 'bob');
  expect(s.cluster.events('hold.ended').map(({ reason }) => reason)).toEqual(['barred']);
  expect(await s.running()).toEqual({ first: 1, large: 0, other: 3 });
});

test.each([budget(), borrowing])('past %s, a queue wins back nothing', async (written) => {
  await spent(`{preemption: {grace: 1s}, queues: {a: {budget: ${written}}, b: {}}}`, 10);
  await s.submit('hog', { queue: 'b', tasks: [task(9)] }, 'bob');
  await s.submit('second', { queue: 'a', tasks: [task(2)] });
  await s.cluster.advance(10_000);
  expect([await s.running(), proposals()]).toEqual([{ first: 1, hog: 9, second: 0 }, 0]);
});

test('work past its budget comes after all other work, in its leaf and in others, and takes what is left', async () => {
  await spent(`queues: {a: {userBudget: ${borrowing}}, b: {}}`, 10);
  await s.submit('hog', { queue: 'b', tasks: [task(10)] }, 'cy');
  await s.submit('second', { queue: 'a', tasks: [task(5)] });
  await s.submit('bob', { queue: 'a', tasks: [task(1)] }, 'bob');
  expect(await s.why('second')).toMatch(/^no-room: .*comes after all work that is within budget/);
  await s.release('hog', 2);
  expect(await s.running()).toEqual({ first: 1, hog: 8, second: 0, bob: 1 });
  await s.release('hog');
  expect(await s.running()).toMatchObject({ second: 1 });
});

test('work past its budget is preempted first, though its queue is within its guarantee', async () => {
  await spent(`{preemption: {grace: 1s}, queues: {a: {budget: ${borrowing}}, b: {}, c: {}}}`, 9, 3);
  await s.submit('borrower', { queue: 'b', tasks: [task(6)] }, 'bob');
  await s.submit('owed', { queue: 'c', tasks: [task(3)] }, 'cy');
  await s.cluster.advance(10_000);
  expect([await s.running(), proposals()]).toEqual([{ first: 0, borrower: 6, owed: 3 }, 3]);
});

test('an app that can start nothing takes no place among the parallel apps, and starts on the next day', async () => {
  await spent(
    `{timeZone: Atlantic/Cape_Verde, preemption: {enabled: false}, nodeExpiry: 2h, queues: {a: {maxParallelApps: 2, userBudget: ${budget()}}}}`,
    10,
  );
  await s.submit('second', { queue: 'a', tasks: [task(1)] });
  await s.submit('bob', { queue: 'a', tasks: [task(1)] }, 'bob');
  expect(await s.running()).toEqual({ first: 1, second: 0, bob: 1 });
  for (const id of ['first', 'bob']) await s.cluster.call('app.kill', { id });
  expect(await s.why('second')).toMatch(/^budget: /);
  s.cluster.silence('n1');
  const { untilMs } = s.cluster.events('budget.reached')[0]!;
  await s.cluster.advance(untilMs - s.cluster.database.wallMs());
  expect(await s.running()).toMatchObject({ second: 1 });
});
