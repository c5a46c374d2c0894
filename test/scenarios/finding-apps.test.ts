import type { Request } from '#contracts';
import type { VirtualCluster } from '../simulator/virtual-cluster';
import { Scenario, refusal, task } from './scenario';

let s: Scenario;
let cluster: VirtualCluster;
const all = { sort: 'submitted', descending: true, withArchived: true } as const;
const ids = async (body: Request<'app.list'>) =>
  (await cluster.call('app.list', body)).apps.map(({ id }) => id).join('');
const archive = () => cluster.advance(130_000);

/** `a` and `c` are archived, `b` runs, and `d` waits for `b`. */
beforeEach(async () => {
  s = await Scenario.start('{queues: {default: {}, other: {}}, retention: {age: 1m}, appExpiry: 0}', 100);
  cluster = s.cluster;
  for (const [id, user, more] of [
    ['a', 'ann', { name: 'Zebra (100%)', tags: ['Nightly'] }],
    ['b', 'bob', { name: 'apple', queue: 'other' }],
    ['c', 'ann', { name: 'Émile', after: ['a'] }],
    ['d', 'ann', { name: 'Mango', after: ['a', 'b'] }],
  ] as [string, string, object][]) {
    await s.submit(id, { queue: 'default', tasks: [task(1)], ...more }, user);
    await cluster.advance(10);
  }
  await s.release('a');
  await s.release('c');
  await archive();
  expect(await ids({})).toBe('bd');
});

test('one order runs through the apps in memory and the archived ones', async () => {
  expect(await ids(all)).toBe('dcba');
  expect(await ids({ ...all, withArchived: false })).toBe('db');
  expect(await ids({ sort: 'name', withArchived: true })).toBe('bdac');
  expect(await ids({ sort: 'state', withArchived: true })).toBe('dbac');
  expect(await ids({ ...all, sort: 'user' })).toBe('bdca');
});

test('a search takes words in any case, and as text', async () => {
  const found = (search: string) => ids({ ...all, search });
  expect([await found('éMILE'), await found('ann night'), await found('OTHER')]).toEqual(['c', 'a', 'b']);
  expect([await found('(100%)'), await found('.*'), await found('[')]).toEqual(['a', '', '']);
  expect([await ids({ search: 'mango' }), await ids({ archived: true, search: 'zeb' })]).toEqual(['d', 'a']);
  expect(await ids({ ...all, after: 'a' })).toBe('dc');
});

test('apps that arrive or are archived between two pages neither repeat nor hide any', async () => {
  const first = await cluster.call('app.list', { ...all, limit: 1 });
  await s.submit('e', { queue: 'default', tasks: [task(1)] });
  await s.release('b');
  await archive();
  expect(await ids({})).toBe('de');
  expect(first.apps[0]!.id + (await ids({ ...all, cursor: first.next }))).toBe('dcba');
});

test('a past moment has the archive as it then was', async () => {
  const { seq: at } = await cluster.call('cluster.get');
  await s.release('b');
  await archive();
  const then = await cluster.call('audit.query', { at, call: 'app.list', with: all });
  expect(then.apps).toMatchObject(
    ['pending', 'succeeded', 'running', 'succeeded'].map((state) => ({ state })),
  );
  const containers = async (app: string) =>
    (await cluster.call('audit.query', { at, call: 'container.list', with: { app, archived: true } }))
      .containers;
  expect([await containers('a'), await containers('b')]).toMatchObject([[{ app: 'a' }], []]);
});

test("archived containers are their owner's and the admins' to list", async () => {
  const list = (user: string) => cluster.call('container.list', { app: 'a', archived: true }, user);
  expect((await list('ann')).containers).toMatchObject([{ app: 'a', state: 'ended' }]);
  await expect(list('bob')).rejects.toMatchObject({ code: 'forbidden' });
});

test.each<[Request<'app.list'>, string]>([
  [{ withArchived: true }, 'needs sort'],
  [{ sort: 'name', archived: true }, 'beside sort'],
  [{ sort: 'priority', cursor: '0 1 a 5 apple' }, 'cursor'],
])('%j is refused', async (body, words) => {
  await expect(ids(body)).rejects.toMatchObject(refusal('invalid', words));
});

test("the log is searched in its events' values, and a story says which of its words are names", async () => {
  const found = async (search: string) => (await cluster.call('audit.log', { search })).events;
  expect(await found('ZEBRA ann')).toMatchObject([{ type: 'app.submitted', app: 'a' }]);
  expect(await found('priorityRule')).toEqual([]);
  const { names } = await cluster.call('audit.explain', { app: 'c' });
  expect(names).toEqual({
    app: ['c', 'a'],
    user: expect.arrayContaining(['ann']),
    node: ['n1'],
    reservation: [],
  });
});
