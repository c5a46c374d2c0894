import { Skyline } from '#core/reservations/skyline';
import { at, book, stageOf, within } from './booking';
import { Scenario, refusal, task } from './scenario';

const configuration = (rules = '', preemption = 'grace: 2') => `
preemption: { ${preemption} }
queues: { other: { capacity: 50% }, booked: { capacity: 50%, reservable: true, reservations: { ${rules} } } }`;
const start = (rules?: string, preemption?: string) => Scenario.start(configuration(rules, preemption), 4, 4);
const demo = { id: 'demo', ...within(10, 20, stageOf(4, 10)) };
const inDemo = (count = 4) => ({ reservation: 'demo', tasks: [task(count)] });
const until = ({ cluster }: Scenario, seconds: number) =>
  cluster.advance(seconds * 1000 - cluster.clock.now());
const listed = async ({ cluster }: Scenario, user?: string) =>
  (await cluster.call('reservation.list', {}, user)).reservations;

test('repeats write nothing, and anything else under the id is a conflict', async () => {
  const scenario = await start();
  const { cluster } = scenario;
  await book(scenario, demo);
  expect(await scenario.written(() => book(scenario, demo))).toBe(0);
  expect(await scenario.written(() => cluster.call('reservation.update', demo, 'ann'))).toBe(0);
  await expect(book(scenario, demo, 'bob')).rejects.toMatchObject(refusal('conflict', 'another id'));
  await expect(book(scenario, { ...demo, deadline: at(21) })).rejects.toMatchObject(
    refusal('conflict', 'another id'),
  );
  await cluster.call('reservation.delete', { id: 'demo' }, 'ann');
  await until(scenario, 30);
  expect(await scenario.written(() => cluster.call('reservation.delete', { id: 'demo' }, 'ann'))).toBe(0);
  expect(await scenario.written(() => book(scenario, demo))).toBe(0);
});

test('an update may use its own old room, a refused one changes nothing, and deleting frees it', async () => {
  const scenario = await start();
  const update = (count: number) =>
    scenario.cluster.call('reservation.update', { ...demo, ...within(15, 25, stageOf(count, 10)) }, 'ann');
  await book(scenario, demo);
  await update(3);
  await expect(update(5)).rejects.toMatchObject({ code: 'conflict' });
  expect(await listed(scenario)).toMatchObject([{ slots: [{ start: at(15), count: 3 }] }]);
  await expect(book(scenario, within(15, 25, stageOf(4, 10)))).rejects.toMatchObject({ code: 'conflict' });
  await scenario.cluster.call('reservation.delete', { id: 'demo' }, 'ann');
  expect(await book(scenario, within(15, 25, stageOf(4, 10)))).toEqual([[15, 25, 4]]);
  await expect(update(1)).rejects.toMatchObject(refusal('conflict', 'is deleted'));
});

test('with no lists, others see a reservation but neither use nor change it', async () => {
  const scenario = await start();
  await book(scenario, demo);
  expect(await listed(scenario, 'bob')).toHaveLength(1);
  const forbidden = { code: 'forbidden' };
  await expect(scenario.submit('job', inDemo(), 'bob')).rejects.toMatchObject(forbidden);
  await expect(scenario.cluster.call('reservation.update', demo, 'bob')).rejects.toMatchObject(forbidden);
  await expect(scenario.cluster.call('reservation.delete', { id: 'demo' }, 'bob')).rejects.toMatchObject(
    forbidden,
  );
});

test('the lists say who books, who sees and who administers', async () => {
  const scenario = await start('submit: [ann, bob], list: [cy], administer: [di]');
  await expect(book(scenario, demo, 'cy')).rejects.toMatchObject(refusal('forbidden', 'reservations.submit'));
  await book(scenario, demo);
  const seen = [];
  for (const user of ['ann', 'bob', 'cy', 'di']) seen.push((await listed(scenario, user)).length);
  expect(seen).toEqual([1, 0, 1, 1]);
  expect((await scenario.submit('job', inDemo(), 'bob')).app.queue).toBe('root.booked');
  await scenario.cluster.call('reservation.delete', { id: 'demo' }, 'di');
  expect(await listed(scenario)).toEqual([]);
});

test.each([
  ['move', 'running'],
  ['kill', 'killed'],
])('with onExpiry: %s its app is %s afterwards', async (onExpiry, state) => {
  const scenario = await start(`onExpiry: ${onExpiry}`);
  await book(scenario, demo);
  await scenario.submit('job', inDemo());
  expect(await scenario.why('job')).toMatch(/^reservation-not-started: /);
  await until(scenario, 19.999);
  expect(await scenario.running()).toEqual({ job: 4 });
  await until(scenario, 20);
  expect((await scenario.cluster.call('app.get', { id: 'job' })).app.state).toBe(state);
  await expect(scenario.submit('late', inDemo())).rejects.toMatchObject(refusal('conflict', 'is expired'));
});

test('a recurring one comes again, also after a restart', async () => {
  const scenario = await start();
  await book(scenario, { ...demo, every: 30 });
  await until(scenario, 25);
  await scenario.cluster.snapshot();
  await scenario.submit('job', inDemo());
  await scenario.cluster.restart();
  expect(await listed(scenario)).toMatchObject([{ state: 'booked', slots: [{ start: at(40) }] }]);
  await until(scenario, 39.999);
  expect(await scenario.running()).toEqual({ job: 0 });
  await scenario.cluster.restart();
  await until(scenario, 40);
  expect(await scenario.running()).toEqual({ job: 4 });
});

describe('on a cluster that a borrower fills', () => {
  async function borrowed(preemption?: string, queue = 'other') {
    const scenario = await start('', preemption);
    await scenario.submit('borrower', { queue, tasks: [task(20)] }, 'bob');
    await book(scenario, demo);
    return scenario;
  }

  test.each([
    ['grace: 2', 'other'],
    ['grace: 2, enabled: false', 'other'],
    ['grace: 2, enabled: false, interval: 3, perRound: 10%, pace: 20%, deadZone: 10%', 'other'],
    ['grace: 2', 'booked'],
  ])('the app starts on time under {%s}, with the borrower in %s', async (preemption, queue) => {
    const scenario = await borrowed(preemption, queue);
    await scenario.submit('job', inDemo());
    await until(scenario, 1.5);
    expect(await scenario.running()).toEqual({ borrower: 8, job: 0 });
    await until(scenario, 10);
    expect(await scenario.running()).toEqual({ borrower: 4, job: 4 });
  });

  test('the room is cleared with no app, kept for a late one, and given back at the end', async () => {
    const scenario = await borrowed();
    await until(scenario, 10);
    expect(await listed(scenario)).toMatchObject([{ state: 'started', held: { memory: 4 } }]);
    expect(await scenario.why('borrower')).toContain('kept for reservation "demo"');
    await until(scenario, 15);
    await scenario.submit('job', inDemo(3));
    expect(await scenario.running()).toEqual({ borrower: 4, job: 3 });
    await until(scenario, 20);
    expect(await scenario.running()).toEqual({ borrower: 5, job: 3 });
  });

  test('a gang starts on time, also after a restart while its room is cleared', async () => {
    const scenario = await borrowed();
    await scenario.submit('job', { reservation: 'demo', tasks: [task(4, 1, { gang: true })] });
    await until(scenario, 8.5);
    await scenario.cluster.restart();
    await until(scenario, 10);
    expect(await scenario.running()).toEqual({ borrower: 4, job: 4 });
  });
});

test('a guarantee is won back from the ordinary apps of a queue, and not from its reserved work', async () => {
  const scenario = await start();
  await scenario.submit('ordinary', { queue: 'booked', tasks: [task(4)] });
  await book(scenario, demo);
  await scenario.submit('job', inDemo());
  await until(scenario, 10);
  await scenario.submit('owner', { queue: 'other', tasks: [task(4)] });
  await until(scenario, 15);
  expect(await scenario.running()).toEqual({ ordinary: 0, job: 4, owner: 4 });
});

test('when the cluster shrinks, the earliest keeps its place, the next moves, and one with no room is cancelled', async () => {
  const scenario = await Scenario.start(configuration(), 6, 6);
  await book(scenario, { id: 'first', ...within(100, 110, stageOf(2, 10)) });
  await book(scenario, { id: 'moved', ...within(100, 130, stageOf(2, 10, true)) });
  await book(scenario, { id: 'tight', ...within(100, 110, stageOf(2, 10)) });
  await book(scenario, { id: 'far', ...within(3700, 3710, stageOf(6, 10)) });
  await scenario.cluster.call('node.remove', { id: 'n2' });
  scenario.cluster.silence('n2');
  expect(await listed(scenario)).toMatchObject([
    { state: 'booked', slots: [{ start: at(100) }] },
    { state: 'booked', slots: [{ start: at(110) }] },
    { state: 'cancelled', message: expect.stringContaining('has shrunk') },
    { state: 'booked' },
  ]);
  await until(scenario, 100);
  expect((await listed(scenario)).at(-1)).toMatchObject({ id: 'far', state: 'cancelled' });
});

test.each(['queues: { other: {} }', 'queues: { booked: { queues: { child: {} } } }'])(
  '%s is refused while the queue has reservations',
  async (yaml) => {
    const scenario = await start();
    await book(scenario, demo);
    await expect(scenario.cluster.configure(yaml)).rejects.toMatchObject(refusal('conflict', 'reservation'));
    await scenario.cluster.call('reservation.delete', { id: 'demo' });
    expect((await scenario.cluster.configure(yaml)).version).toBe(2);
  },
);

test('beside recurring bookings, a later window is sought through a few cycles and no further', async () => {
  const scenario = await start();
  await book(scenario, { ...within(10, 11, stageOf(4, 1)), every: 2 });
  await book(scenario, { ...within(11, 12, stageOf(4, 1)), every: 4 });
  await expect(book(scenario, within(10, 12, stageOf(4, 1, true)))).rejects.toMatchObject(
    refusal('conflict', `from ${at(13)} to ${at(14)}`),
  );
  const drawn = jest.spyOn(Skyline, 'of');
  await expect(book(scenario, within(10, 12, stageOf(4, 2, true)))).rejects.toMatchObject(
    refusal('conflict', 'No later window'),
  );
  expect(Math.max(...drawn.mock.calls.map(([, , , blocks]) => blocks.length))).toBeLessThan(100);
  drawn.mockRestore();
});

test('a command is backfilled into reserved room only if its grace is over by the start too', async () => {
  const scenario = await Scenario.start(
    '{preemption: {grace: 20, interval: 5}, queues: {other: {capacity: 0%}, booked: {reservable: true}}}',
  );
  await scenario.node('n1', 4, { agent: true });
  await book(scenario, within(100, 110, stageOf(4, 10)));
  await until(scenario, 76);
  const command = ['work'];
  const asks = {
    long: { command, maxRuntime: 5 },
    short: { command, maxRuntime: 3 },
    lease: { maxRuntime: 23 },
  };
  for (const [id, more] of Object.entries(asks))
    await scenario.submit(id, { queue: 'other', tasks: [task(1, 1, more)] });
  expect(await scenario.running()).toEqual({ long: 0, short: 1, lease: 1 });
});
