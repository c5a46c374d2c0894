import { Scenario, task } from './scenario';

const holdsOf = async ({ cluster }: Scenario) =>
  (await cluster.call('node.list')).nodes.flatMap(({ id, holds }) =>
    holds.map(({ app }) => `${app} on ${id}`),
  );

describe('four nodes of 8 that each run an endless 2, and an app that asks for four times 8', () => {
  async function start(holds: string) {
    const scenario = await Scenario.start(`holds: { ${holds} }`, 8, 8, 8, 8);
    const tasks = [1, 2, 3, 4].map((place) => task(1, 2, { nodes: [`n${place}`] }));
    await scenario.submit('endless', { tasks });
    await scenario.submit('large', { tasks: [task(4, 8)] });
    // Room is held only against a smaller ask. This one never gets a node.
    await scenario.submit('small', { tasks: [task(1, 1, { attributes: { zone: ['none'] } })] });
    return scenario;
  }

  test('it holds nodes after a wait, up to its cap', async () => {
    const scenario = await start('after: 5, perApp: 50%');
    await scenario.cluster.advance(4999);
    expect(await holdsOf(scenario)).toEqual([]);
    await scenario.cluster.advance(1);
    expect(await holdsOf(scenario)).toEqual(['large on n1', 'large on n2']);
    expect(await scenario.why('large')).toMatch(/^no-room: .*holds 2 node\(s\), first "n1"/);
  });

  test.each(['0', '0%'])('its holds end once perApp is %s', async (perApp) => {
    const scenario = await start('after: 0');
    await scenario.submit('later', { tasks: [{}] });
    expect(await holdsOf(scenario)).toHaveLength(4);
    await scenario.cluster.configure(`holds: { after: 0, perApp: ${perApp} }`);
    expect([await holdsOf(scenario), scenario.nodesOf('later')]).toEqual([[], ['n1']]);
  });

  test('it holds none if it is smaller than least', async () => {
    expect(await holdsOf(await start('after: 0, least: { memory: 9 }'))).toEqual([]);
  });

  test('a later ask waits, and the room that is freed goes to the hold', async () => {
    const scenario = await start('after: 0');
    await scenario.submit('later', { tasks: [{}] });
    expect(await scenario.why('later')).toMatch(
      /^no-room: .*free of each is 6 MiB.*counting room that is held.*"n1" .*held for app "large"/,
    );
    await scenario.release('endless');
    expect([scenario.nodesOf('large'), scenario.nodesOf('later')]).toEqual([['n1'], []]);
  });

  test('an ask of higher priority runs at once', async () => {
    const scenario = await start('after: 0');
    await scenario.submit('urgent', { priority: 1, tasks: [{}] });
    expect(scenario.nodesOf('urgent')).toEqual(['n1']);
    expect(scenario.cluster.events('hold.ended')).toMatchObject([{ node: 'n1', reason: 'yielded' }]);
  });

  test('holds that gain no room lapse, and come back only after as long again', async () => {
    const scenario = await start('after: 0, lapse: 10');
    await scenario.submit('later', { tasks: [{}] });
    await scenario.cluster.advance(10_000);
    expect([await holdsOf(scenario), scenario.nodesOf('later')]).toEqual([[], ['n1']]);
    await scenario.cluster.advance(10_000);
    expect(await holdsOf(scenario)).toHaveLength(4);
  });

  test('a hold is not met while nodes that shrank fill the partition', async () => {
    const scenario = await start('after: 0');
    for (const id of ['n2', 'n3', 'n4']) await scenario.node(id, 1);
    await scenario.release('endless');
    expect([await holdsOf(scenario), scenario.nodesOf('large')]).toEqual([['large on n1'], []]);
    await scenario.release('endless', 3);
    expect(scenario.nodesOf('large')).toEqual(['n1']);
  });

  test('its holds end with it', async () => {
    const scenario = await start('after: 0');
    await scenario.submit('later', { tasks: [{}] });
    await scenario.cluster.call('app.kill', { id: 'large' });
    expect([await holdsOf(scenario), scenario.nodesOf('later')]).toEqual([[], ['n1']]);
  });
});

test.each([
  ['starves without holds', 0, 0],
  ['gets a node with them', 1, 1],
])('a large ask behind a stream of small ones %s', async (_, perApp, large) => {
  const scenario = await Scenario.start(
    `holds: { after: 0, perApp: ${perApp} }\nqueues: { a: {}, b: {} }`,
    4,
  );
  await scenario.submit('small', { queue: 'a', tasks: [task(100)] });
  await scenario.submit('large', { queue: 'b', tasks: [task(1, 4)] });
  for (let turn = 0; turn < 4; turn++) await scenario.release('small');
  expect(await scenario.running()).toMatchObject({ large });
});

test('a task whose claim takes the last room under a maximum holds no other node', async () => {
  const yaml = '{preemption: {grace: 10s}, holds: {after: 2s, perApp: 2}, queues: {a: {}, b: {max: 50%}}}';
  const scenario = await Scenario.start(yaml, 4, 4);
  // Each node keeps 1 free, and an ask of that size waits, so both are worth holding.
  const tasks = ['n1', 'n2', 'absent'].map((name) =>
    task(3, 1, { name, nodes: [name], relaxLocality: false }),
  );
  await scenario.submit('hog', { queue: 'a', tasks });
  await scenario.submit('owed', { queue: 'b', tasks: [task(2, 3)] });
  await scenario.cluster.advance(11_000);
  expect(scenario.cluster.events('hold.placed').filter(({ app }) => app === 'owed')).toHaveLength(1);
  expect(await scenario.running()).toMatchObject({ owed: 1 });
});

test('a master is not barred by its own hold, where its limit goes by what is free', async () => {
  const scenario = await Scenario.start(`
    masterLimitOf: fair-share
    root: { queueOrder: fair-memory }
    holds: { after: 0, counted: true }
    queues: { default: { masterLimit: 100% } }`);
  await scenario.node('n1', 8, { resources: { memory: 8, vcores: 2 } });
  await scenario.node('n2', 4, { resources: { memory: 4, vcores: 1 } });
  const master = (memory: number) => ({ master: { resources: { memory, vcores: 1 } }, open: true });
  await scenario.submit('first', master(1));
  await scenario.submit('second', master(8));
  await scenario.submit('small', { tasks: [task(1, 1, { attributes: { zone: ['none'] } })] });
  expect([await holdsOf(scenario), scenario.cluster.events('hold.ended')]).toEqual([['second on n1'], []]);
  await scenario.release('first');
  expect(scenario.nodesOf('second')).toEqual(['n1']);
});

test('an ask holds a node once a new one makes its dominant share reach that of least', async () => {
  const scenario = await Scenario.start(`
    holds: { after: 0, belowShareOnly: true, least: { memory: 8 } }
    queues: { default: { order: fair } }`);
  await scenario.node('n1', 8, { resources: { memory: 8, vcores: 8 } });
  await scenario.submit('endless', { tasks: [{ resources: { memory: 1, vcores: 4 } }] });
  await scenario.submit('large', { tasks: [{ resources: { memory: 1, vcores: 6 } }] });
  await scenario.submit('small', { tasks: [task(1, 1, { attributes: { zone: ['none'] } })] });
  expect(await holdsOf(scenario)).toEqual([]);
  await scenario.node('n2', 32, { resources: { memory: 32, vcores: 1 } });
  expect(await holdsOf(scenario)).toEqual(['large on n1']);
});

test('a gang whose room is free keeps its holds while a shrunken node has the partition past its total', async () => {
  const scenario = await Scenario.start('{holds: {after: 0}, preemption: {enabled: false}}', 16, 4);
  const on = (node: string, memory: number) => ({
    tasks: [task(1, memory, { nodes: [node], relaxLocality: false })],
  });
  await scenario.submit('long', on('n1', 16));
  await scenario.submit('part', on('n2', 2));
  await scenario.submit('large', on('n2', 4));
  await scenario.submit('small', { tasks: [task(1, 1, { attributes: { zone: ['none'] } })] });
  await scenario.node('n1', 4);
  await scenario.node('n3', 2);
  await scenario.submit('gang', { priority: 1, tasks: [task(2, 1, { gang: true })] });
  expect(await holdsOf(scenario)).toEqual(['large on n2', 'gang on n3', 'gang on n3']);
  expect(scenario.cluster.events('hold.ended')).toEqual([]);
  await scenario.release('long');
  expect(await scenario.running()).toMatchObject({ gang: 2 });
});
