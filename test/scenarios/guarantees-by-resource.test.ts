import fc from 'fast-check';
import type { Amounts } from '#contracts';
import { seldom } from '../simulator/random-requests';
import { runs } from '../support/thoroughness';
import { Scenario } from './scenario';

const machine = { memory: 64, vcores: 64, gpu: 8 };

async function start(queues: object, { nodes = [machine] as Amounts[], preemption = {}, root = {} } = {}) {
  const scenario = await Scenario.start(
    JSON.stringify({ root, queues, preemption: { grace: 1, ...preemption } }),
  );
  for (const [place, resources] of nodes.entries()) await scenario.node(`n${place + 1}`, 0, { resources });
  const submit = (id: string, queue: string, count: number, resources: Amounts, more = {}) =>
    scenario.submit(id, {
      queue,
      tasks: [{ count, resources: { memory: 1, vcores: 1, ...resources }, ...more }],
    });
  const atRest = async () => {
    await scenario.cluster.advance(20_000);
    const kills = scenario.cluster.events('container.ended').filter(({ reason }) => reason === 'preempted');
    return { ...(await scenario.running()), kills: kills.length };
  };
  return { scenario, submit, atRest };
}

const fourGpus = { capacity: { gpu: 4 } };

test.each([
  ['whole GPUs', 6, { gpu: 1 }, {}, 4],
  ['shares', 12, { gpu: 0.5 }, {}, 8],
  ['a gang', 4, { gpu: 1 }, { gang: true }, 4],
  ['a job that states its GPU memory', 6, { gpu: 1, 'gpu.memory': 8 }, {}, 4],
])('a guarantee that names only GPUs is won back for %s', async (_, count, resources, more, owed) => {
  const { submit, atRest } = await start(
    { a: fourGpus, b: fourGpus },
    { nodes: [{ ...machine, 'gpu.memory': 16 }] },
  );
  await submit('hog', 'a', 8, { gpu: 1, memory: 2 });
  await submit('owed', 'b', count, resources, more);
  expect(await atRest()).toEqual({ hog: 4, owed, kills: 4 });
});

test.each([
  [{ gpu: 8 }, { hog: 0, owed: 8, kills: 8 }],
  [{ gpu: 6 }, { hog: 2, owed: 6, kills: 6 }],
  [{ 'gpu.memory': 128 }, { hog: 0, owed: 8, kills: 8 }],
  [{ 'gpu.memory': 96 }, { hog: 2, owed: 6, kills: 6 }],
])('a guarantee of %j leaves a weight only the other GPUs, and their memory', async (named, atEnd) => {
  const { scenario, submit, atRest } = await start(
    { a: { capacity: { memory: 32, vcores: 32, ...named } }, rest: {} },
    { nodes: [{ ...machine, 'gpu.memory': 16 }] },
  );
  await submit('hog', 'rest', 8, { gpu: 1 });
  await submit('owed', 'a', 8, { gpu: 1 });
  expect(await atRest()).toEqual(atEnd);
  const { queues } = await scenario.cluster.call('queue.list', {});
  const { gpu = 0, 'gpu.memory': memory = 0 } = queues.find(({ path }) => path === 'root.rest')!.guaranteed;
  expect([gpu, memory]).toEqual([atEnd.hog, atEnd.hog * 16]);
});

test('an ask that finds idle GPUs wins its memory from a gang with a guaranteed one', async () => {
  const { submit, atRest } = await start({
    a: { capacity: { memory: 48, vcores: 32 } },
    b: { capacity: { memory: 16, vcores: 32, gpu: 1 } },
  });
  await submit('hog', 'b', 2, { memory: 32, gpu: 1 }, { gang: true });
  await submit('owed', 'a', 1, { memory: 16, gpu: 1 });
  expect(await atRest()).toEqual({ hog: 0, owed: 1, kills: 2 });
});

describe.each(['balanceGrace', 'queuePriorityWait'])('under fair-share, %s', (setting) => {
  const begin = (low: object) =>
    start(
      { high: { priority: 2 }, low: { priority: 1, ...low } },
      { preemption: { entitlement: 'fair-share', [setting]: 1 }, root: { queueOrder: 'priority' } },
    );

  test('takes GPUs from an app below its share of memory, for one that is below its own', async () => {
    const { submit, atRest } = await begin({ fairShareTimeout: 0 });
    await submit('hog', 'low', 8, { gpu: 1 });
    await submit('owed', 'high', 4, { gpu: 1 });
    expect(await atRest()).toEqual({ hog: 4, owed: 4, kills: 4 });
  });

  test('takes CPU work from a leaf that waits for its min of GPUs', async () => {
    const { submit, atRest } = await begin({ min: { gpu: 1 }, minShareTimeout: 1 });
    await submit('hog', 'low', 8, { memory: 8 });
    await submit('waits', 'low', 1, { memory: 8, gpu: 1 });
    await submit('owed', 'high', 3, { memory: 8 });
    expect(await atRest()).toMatchObject({ owed: 3, kills: 3 });
  });
});

test.each(['memory', 'vcores'])('a queue above its share of %s wins back its GPUs', async (kind) => {
  const { submit, atRest } = await start({ a: {}, b: {} });
  await submit('hog', 'a', 8, { gpu: 1 });
  await submit('etl', 'b', 1, { [kind]: 48 });
  await submit('owed', 'b', 6, { gpu: 1 });
  expect(await atRest()).toEqual({ hog: 4, etl: 1, owed: 4, kills: 4 });
});

test('a queue above its share of vcores wins back its memory', async () => {
  const { submit, atRest } = await start({ a: {}, b: {} });
  await submit('etl', 'b', 1, { vcores: 40, memory: 8 });
  await submit('hog', 'a', 7, { memory: 8 });
  await submit('owed', 'b', 5, { memory: 8 });
  expect(await atRest()).toEqual({ hog: 4, etl: 1, owed: 3, kills: 3 });
});

test('GPUs are taken from the queue that borrows them, and not from one that borrows only memory', async () => {
  const { submit, atRest } = await start({
    a: { capacity: '25%' },
    b: { capacity: '25%' },
    c: { capacity: '50%' },
  });
  await submit('hog', 'a', 4, { gpu: 1 });
  await submit('within', 'c', 4, { gpu: 1, memory: 12 });
  await submit('owed', 'b', 2, { gpu: 1 });
  expect(await atRest()).toEqual({ hog: 2, within: 4, owed: 2, kills: 2 });
});

test('a queue that is owed only memory takes nothing while it waits for GPUs', async () => {
  const { submit, atRest } = await start({ a: {}, b: {} });
  await submit('hog', 'a', 4, { gpu: 1, memory: 12 });
  await submit('more', 'b', 6, { gpu: 1 });
  expect(await atRest()).toEqual({ hog: 4, more: 4, kills: 0 });
});

test('a queue that is owed only GPUs takes nothing while it waits for memory', async () => {
  const { submit, atRest } = await start({ a: {}, b: {} });
  await submit('hog', 'a', 6, { gpu: 1, memory: 4 });
  await submit('etl', 'b', 1, { memory: 40 });
  await submit('more', 'b', 1, { gpu: 1 });
  expect(await atRest()).toEqual({ hog: 6, etl: 1, more: 0, kills: 0 });
});

test('memory that a guarantee of GPUs does not name is taken from its borrowers, for GPU jobs alone', async () => {
  const { submit, atRest } = await start({ a: { capacity: { memory: 48, vcores: 32 } }, b: fourGpus });
  await submit('hog', 'a', 8, { memory: 8 });
  await submit('etl', 'b', 1, { memory: 8 });
  expect(await atRest()).toEqual({ hog: 8, etl: 0, kills: 0 });
  await submit('owed', 'b', 4, { gpu: 1, memory: 8 });
  expect(await atRest()).toEqual({ hog: 6, etl: 0, owed: 2, kills: 2 });
});

test("GPUs are won back from a sibling under their parent's maximum", async () => {
  const two = { capacity: { gpu: 2 } };
  const { submit, atRest } = await start({
    p: { ...fourGpus, max: { gpu: 4 }, queues: { a: two, b: two } },
    c: fourGpus,
  });
  await submit('hog', 'root.p.a', 4, { gpu: 1 });
  await submit('other', 'c', 1, { gpu: 1 });
  await submit('owed', 'root.p.b', 3, { gpu: 1 });
  expect(await atRest()).toEqual({ hog: 2, other: 1, owed: 2, kills: 2 });
});

test('under fair-share, a min of GPUs is won back and kept', async () => {
  const timeouts = { minShareTimeout: 1, fairShareTimeout: 1 };
  const { submit, atRest } = await start(
    { a: timeouts, b: { ...timeouts, min: { gpu: 4 } } },
    { preemption: { entitlement: 'fair-share' } },
  );
  await submit('hog', 'a', 8, { gpu: 1 });
  await submit('owed', 'b', 6, { gpu: 1, memory: 12 });
  expect(await atRest()).toEqual({ hog: 4, owed: 4, kills: 4 });
});

test('without preemption, freed GPUs go to the queue that is owed them, though it is above in memory', async () => {
  const { scenario, submit } = await start({ a: {}, b: {} }, { preemption: { enabled: false } });
  await submit('etl', 'b', 1, { memory: 52 });
  await submit('hog', 'a', 100, { gpu: 1 });
  await submit('owed', 'b', 6, { gpu: 1 });
  for (let turn = 0; turn < 6; turn++) await scenario.release('hog');
  expect(await scenario.running()).toEqual({ etl: 1, hog: 4, owed: 4 });
});

describe('without preemption, a CPU job within its guarantee, in a queue that also waits to borrow GPUs', () => {
  const contest = (nodes: Amounts[]) =>
    start({ a: fourGpus, b: {} }, { nodes, preemption: { enabled: false } });

  test('gets freed memory before a queue that has all its GPUs', async () => {
    const { scenario, submit } = await contest([{ ...machine, gpu: 4 }]);
    await submit('train', 'a', 4, { gpu: 1 });
    await submit('etl', 'a', 100, { memory: 10 });
    await submit('owed', 'b', 1, { memory: 10 });
    await submit('borrower', 'b', 1, { gpu: 1 });
    await scenario.release('etl');
    expect(await scenario.running()).toEqual({ train: 4, etl: 5, owed: 1, borrower: 0 });
  });

  test('keeps the node that it holds from a stream of GPU jobs', async () => {
    const { scenario, submit } = await contest([{ ...machine, gpu: 4 }]);
    await submit('train', 'a', 100, { gpu: 1 });
    await submit('owed', 'b', 1, { memory: 64 });
    await submit('borrower', 'b', 1, { gpu: 1 });
    await scenario.cluster.advance(120_000);
    for (let turn = 0; turn < 4; turn++) await scenario.release('train');
    expect(await scenario.running()).toEqual({ train: 0, owed: 1, borrower: 0 });
  });
});

test('whatever each queue is guaranteed and asks for, a quiet cluster stops preempting', async () => {
  const part = (...amounts: number[]) => seldom(2, fc.constantFrom(...amounts));
  const capacity = fc.record({
    memory: part(8, 16),
    vcores: part(4, 8),
    gpu: fc.constantFrom(undefined, 1, 2, 3),
  });
  const app = fc.record({
    queue: fc.constantFrom('a', 'b', 'c'),
    count: fc.integer({ min: 1, max: 6 }),
    gang: seldom(6, fc.constant(true)),
    memory: fc.constantFrom(1, 2, 6, 10),
    vcores: fc.constantFrom(1, 1, 3, 5),
    gpu: fc.constantFrom(0, 0.5, 1, 1, 2),
  });
  let kills = 0;
  const property = fc.asyncProperty(
    seldom(2, fc.tuple(capacity, capacity, capacity)),
    fc.array(app, { minLength: 4, maxLength: 9 }),
    fc.constantFrom(0, 0, 1),
    async (capacities, apps, balanceGrace) => {
      const [a, b, c] = [0, 1, 2].map((place) =>
        capacities ? { capacity: { gpu: 0, ...JSON.parse(JSON.stringify(capacities[place])) } } : {},
      );
      const node = { memory: 24, vcores: 12, gpu: 4 };
      const { scenario, submit, atRest } = await start(
        { a, b, c },
        { nodes: [node, node], preemption: { balanceGrace } },
      );
      for (const [place, { queue, count, gang, gpu, ...rest }] of apps.entries())
        await submit(`job${place}`, queue, count, gpu ? { ...rest, gpu } : rest, { gang });
      const first = await atRest();
      kills += first.kills;
      await scenario.cluster.advance(8000);
      const log = scenario.cluster.events();
      const submittedAtMs = log.findLast(({ type }) => type === 'app.submitted')!.atMs;
      expect(
        log.filter(({ type, atMs }) => type === 'preemption.proposed' && atMs > submittedAtMs + 20_000),
      ).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: runs(60), endOnFailure: true });
  expect(kills).toBeGreaterThan(40);
});

test('a job within a guarantee of GPUs starts, whoever borrows them and whatever else its queue uses', async () => {
  const filler = fc.record({
    queue: fc.constantFrom('a', 'c'),
    count: fc.integer({ min: 1, max: 4 }),
    gang: seldom(5, fc.constant(true)),
    gpu: fc.constantFrom(0.5, 1, 2),
  });
  let kills = 0;
  const property = fc.asyncProperty(
    fc.array(filler, { maxLength: 4 }),
    fc.constantFrom<object>(fourGpus, { capacity: { gpu: 4, memory: 8, vcores: 8 } }, { capacity: '50%' }),
    fc.constantFrom<Amounts>({}, { memory: 40 }, { vcores: 40 }),
    fc.constantFrom([1, 4], [2, 2], [4, 1], [8, 0.5]),
    async (fillers, b, other, [count, gpu]) => {
      const { submit, atRest } = await start({ a: {}, b, c: {} });
      await submit('etl', 'b', 1, other);
      for (const [place, { queue, count, gang, gpu }] of fillers.entries())
        await submit(`job${place}`, queue, count, { gpu }, { gang });
      await submit('rest', 'a', 8, { gpu: 1 });
      await submit('owed', 'b', count, { gpu });
      const result = await atRest();
      kills += result.kills;
      expect(result).toMatchObject({ etl: 1, owed: count });
    },
  );
  await fc.assert(property, { seed: 2, numRuns: runs(25), endOnFailure: true });
  expect(kills).toBeGreaterThan(25);
});
