import { GrantAudit } from '#audit/verify/grants/grant-audit';
import type { Event } from '#contracts';
import { book, stageOf, within } from './booking';
import { Scenario, task } from './scenario';

let s: Scenario;
const apart = (count: number, more = {}, memory = 1) => ({
  tasks: [task(count, memory, { onePerNode: true, ...more })],
});
const breachesIn = (events: Event[]) => {
  const audit = new GrantAudit();
  return events.flatMap((event, at) => audit.take(event, at + 1, 0) ?? []);
};
const heldBy = (id: string) =>
  s.cluster.events('hold.placed').flatMap(({ app, node }) => (app === id ? node : []));

afterEach(() => expect(breachesIn(s.cluster.events())).toEqual([]));

describe.each(['usable', 'pack', 'spread'])('under placement: %s', (placement) => {
  test('a task waits for its own container to end, or for a new node, and blocks nobody', async () => {
    s = await Scenario.start(`{placement: ${placement}}`, 9, 4);
    await s.submit('a', apart(4));
    await s.submit('b', apart(2));
    expect([s.nodesOf('a').sort(), s.nodesOf('b').sort()]).toEqual(Array(2).fill(['n1', 'n2']));
    expect(await s.why('a')).toMatch(/^one-per-node: .*onePerNode/);
    await s.release('b');
    await s.release('a');
    await s.node('n3', 4);
    expect(s.nodesOf('a').slice(2)).toEqual([s.nodesOf('a')[0], 'n3']);
  });

  test('a gang needs as many nodes as it has members', async () => {
    s = await Scenario.start(`{placement: ${placement}}`, 20, 4);
    await s.submit('a', apart(3, { gang: true }));
    expect(await s.why('a')).toMatch(/^gang: .*room for only 2 .*onePerNode, its 3 members/);
    await s.node('n3', 4);
    await s.submit('b', apart(3, { gang: true }));
    expect([s.nodesOf('a').sort(), s.nodesOf('b').sort()]).toEqual(Array(2).fill(['n1', 'n2', 'n3']));
  });
});

test.each([
  [true, ['n1', 'n2']],
  [false, ['n2']],
])('holds are on different nodes (gang: %s)', async (gang, held) => {
  s = await Scenario.start('{holds: {after: 1s}}', 9, 4);
  await s.submit('hog', { tasks: [task(3, 1, { avoid: ['n1'] })] });
  await s.submit('small', { tasks: [task(1, 1, { attributes: { none: 'has' } })] });
  await s.submit('a', apart(2, { gang }, 2));
  await s.cluster.advance(2000);
  expect(heldBy('a')).toEqual(held);
  expect(await s.why('a')).toContain('With onePerNode');
  await s.release('hog');
  expect(s.nodesOf('a').sort()).toEqual(['n1', 'n2']);
});

test.each([true, false])('preemption makes room on different nodes (gang: %s)', async (gang) => {
  s = await Scenario.start('{preemption: {grace: 10s}, queues: {a: {}, b: {}}}', 4, 4, 4);
  await s.submit('hog', { queue: 'a', tasks: [task(12)] });
  await s.submit('owed', { queue: 'b', ...apart(gang ? 3 : 4, { gang }) });
  await s.cluster.advance(60_000);
  expect(s.nodesOf('owed').sort()).toEqual(['n1', 'n2', 'n3']);
  expect(s.cluster.events('container.warned')).toHaveLength(3);
});

test('reserved room is used once on each node, and is lent once', async () => {
  s = await Scenario.start('queues: {booked: {reservable: true}}', 4, 4);
  await book(s, { id: 'demo', ...within(10, 20, stageOf(8, 10)) });
  await s.cluster.advance(1000);
  await s.submit('short', { queue: 'booked', ...apart(3, { maxRuntime: 5 }) });
  expect(s.cluster.events('container.granted')).toMatchObject([{ backfill: true }, { backfill: true }]);
  await s.cluster.call('app.kill', { id: 'short' });
  await s.submit('gang', { reservation: 'demo', ...apart(2, { gang: true }) });
  await s.submit('each', { reservation: 'demo', ...apart(3) });
  await s.cluster.advance(10_000);
  expect(['short', 'gang', 'each'].map((id) => s.nodesOf(id).sort())).toEqual(Array(3).fill(['n1', 'n2']));
});

test('turning it off opens the nodes, and verify catches a second container on one', async () => {
  s = await Scenario.start('{}', 4);
  await s.submit('a', apart(2));
  await s.cluster.call('app.allocate', { id: 'a', tasks: [{ onePerNode: false }] });
  expect(s.nodesOf('a')).toEqual(['n1', 'n1']);
  expect(breachesIn(s.cluster.events().filter(({ type }) => type !== 'task.changed'))).toEqual([
    expect.stringContaining('has onePerNode, and already ran on node n1'),
  ]);
});
