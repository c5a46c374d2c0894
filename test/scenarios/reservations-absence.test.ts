import { at, book, stageOf, within } from './booking';
import { Scenario, refusal, task } from './scenario';

const yaml = (capacity = 100) =>
  `queues: { booked: { capacity: ${capacity}%, reservable: true, reservations: { onExpiry: kill } }, rest: { capacity: ${100 - capacity}% } }`;
const start = () => Scenario.start(yaml(), 4, 4);
const until = ({ cluster }: Scenario, seconds: number) =>
  cluster.advance(seconds * 1000 - cluster.clock.now());
const listed = async ({ cluster }: Scenario) => (await cluster.call('reservation.list', {})).reservations;
const leave = (scenario: Scenario, id = 'n2') => scenario.node(id, 4, { healthy: false });
const back = (scenario: Scenario) => scenario.node('n2', 4);
const demo = { id: 'demo', ...within(100, 3000, stageOf(6, 2900, true)) };
const atRisk = expect.stringMatching(/^At risk.*n2/) as string;

type Step = (scenario: Scenario) => Promise<unknown>;
const drain =
  (drain: boolean): Step =>
  ({ cluster }) =>
    cluster.call('node.update', { id: 'n2', drain });
const absences: [string, Step, Step][] = [
  ['is unhealthy', leave, back],
  ['is lost', ({ cluster }) => (cluster.silence('n2'), cluster.advance(40_000)), back],
  ['is drained', drain(true), drain(false)],
  ['offers less', (scenario) => scenario.node('n2', 1), back],
  [
    'is away with all others',
    async (scenario) => [await leave(scenario, 'n1'), await leave(scenario)],
    async (scenario) => [await scenario.node('n1', 4), await back(scenario)],
  ],
];

test.each(absences)(
  'a booking outlives a node that %s, through a restart and a new configuration',
  async (_, away, returned) => {
    const scenario = await start();
    await book(scenario, demo);
    await scenario.submit('job', { reservation: 'demo', tasks: [task(6, 1, { gang: true })] });
    await away(scenario);
    await scenario.cluster.snapshot();
    await scenario.cluster.restart();
    await scenario.cluster.configure(yaml(75));
    await until(scenario, 120);
    expect(await listed(scenario)).toMatchObject([{ state: 'started', message: atRisk }]);
    await returned(scenario);
    expect(await scenario.running()).toEqual({ job: 6 });
    expect((await listed(scenario))[0]!.message).toBeUndefined();
  },
);

describe.each([
  ['half a GPU', { gpu: 0.5 }, 40, 80],
  ['GPU memory', { 'gpu.memory': 40 }, 80, 40],
])('a booking of %s, on a cluster with two sizes of card,', (_, asked, ownCard, otherCard) => {
  const cards = (memory: number) => ({ resources: { memory: 4, vcores: 4, gpu: 2, 'gpu.memory': memory } });
  const returned: Step = (scenario) => scenario.node('n2', 4, cards(ownCard));

  test.each(absences.slice(0, 4))('outlives a node that %s', async (__, away) => {
    const scenario = await start();
    await returned(scenario);
    await scenario.node('n3', 4, { ...cards(otherCard), partition: 'other' });
    const resources = { memory: 1, ...asked };
    await book(scenario, { ...demo, stages: [{ resources, count: 4, duration: 2900, gang: true }] });
    await scenario.submit('job', { reservation: 'demo', tasks: [{ name: 'main', resources, count: 4 }] });
    await away(scenario);
    await until(scenario, 120);
    expect(await listed(scenario)).toMatchObject([{ state: 'started', message: atRisk }]);
    await returned(scenario);
    await scenario.cluster.call('node.update', { id: 'n2', drain: false });
    expect(await scenario.running()).toEqual({ job: 4 });
  });
});

test('work on the other nodes goes on however long the absence is', async () => {
  const scenario = await start();
  await book(scenario, demo);
  await scenario.submit('job', { reservation: 'demo', tasks: [task(2)] });
  await until(scenario, 110);
  await leave(scenario, scenario.nodesOf('job').includes('n1') ? 'n2' : 'n1');
  await until(scenario, 2999);
  expect(await scenario.running()).toEqual({ job: 2 });
  expect(await listed(scenario)).toMatchObject([{ state: 'started' }]);
});

test('work on a silent agent goes on, and its booking is not at risk', async () => {
  const scenario = await start();
  await scenario.node('n2', 4, { agent: true });
  await book(scenario, demo);
  await scenario.submit('job', { reservation: 'demo', tasks: [task(6)] });
  await until(scenario, 110);
  scenario.cluster.silence('n2');
  await until(scenario, 200);
  expect(scenario.cluster.events('node.silent')).toHaveLength(1);
  expect((await listed(scenario)).map(({ state, message }) => [state, message])).toEqual([
    ['started', undefined],
  ]);
  expect(await scenario.running()).toEqual({ job: 6 });
});

test('after a lasting absence a single booking is cancelled, once it has been due for 15 minutes', async () => {
  const scenario = await start();
  await book(scenario, demo);
  await leave(scenario);
  await until(scenario, 999);
  expect(await listed(scenario)).toMatchObject([{ state: 'started' }]);
  await until(scenario, 1000);
  expect(await listed(scenario)).toMatchObject([
    { state: 'cancelled', message: expect.stringContaining('n2') },
  ]);
});

test('after a lasting absence a booking moves, if its window has room', async () => {
  const scenario = await start();
  await book(scenario, within(1000, 1100, stageOf(4, 100)));
  await book(scenario, within(1000, 1200, stageOf(4, 100, true)));
  await leave(scenario);
  await until(scenario, 900);
  expect((await listed(scenario))[1]).toMatchObject({ slots: [{ start: at(1000) }] });
  await until(scenario, 1000);
  expect((await listed(scenario))[1]).toMatchObject({ state: 'booked', slots: [{ start: at(1100) }] });
});

test.each<[string, Step, Step]>([
  ['a lasting absence', leave, back],
  [
    'a smaller guarantee',
    ({ cluster }) => cluster.configure(yaml(50)),
    ({ cluster }) => cluster.configure(yaml()),
  ],
])('%s costs a recurring booking only the occurrence without room', async (_, away, returned) => {
  const scenario = await start();
  await book(scenario, { ...demo, every: 3600 });
  await away(scenario);
  expect(await listed(scenario)).toMatchObject([{ state: 'booked', slots: [{ start: at(100) }] }]);
  await until(scenario, 1000);
  await returned(scenario);
  expect(await listed(scenario)).toMatchObject([
    { state: 'booked', slots: [{ start: at(3700) }], message: expect.stringContaining('skipped') },
  ]);
  const story = await scenario.cluster.call('audit.explain', { reservation: 'demo' });
  expect(JSON.stringify(story)).toContain('That occurrence was skipped');
  await scenario.submit('job', { reservation: 'demo', tasks: [task(6)] });
  await until(scenario, 3700);
  expect(await scenario.running()).toEqual({ job: 6 });
});

test('the room of a booking at risk is not booked again', async () => {
  const scenario = await start();
  await book(scenario, demo);
  await leave(scenario);
  await expect(book(scenario, within(100, 200, stageOf(3, 100)))).rejects.toMatchObject(
    refusal('conflict', '(n2)'),
  );
  expect(await book(scenario, within(3000, 3100, stageOf(3, 100)))).toEqual([[3000, 3100, 3]]);
});
