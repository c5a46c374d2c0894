import fc from 'fast-check';
import type { AppView, Body } from '#contracts';
import { appSorts, appStates } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { firstInOrder, rowOfView, sortKeyOf } from '#core/views/app-order';
import { genesis } from '#runtime/replica/chain';
import type { ArchiveStore, Commit } from '#runtime/replica/ports';
import { sortAppsInMemory, sortedPage } from '#runtime/replica/sorted-apps';
import { DatabaseRig } from '../support/database-rig';
import { appView, append } from '../support/log-samples';

const words = [
  'Ab',
  'aB_',
  'b%',
  'É',
  'é"',
  'x\\y',
  "o'n",
  '[a',
  '😀',
  '\uFFFD',
  'ß',
  '.*',
  'after',
  'A'.repeat(101),
];
const word = fc.constantFrom(...words);
const [user, queue] = [fc.constantFrom('ann', 'Bob'), fc.constantFrom('root.a', 'root.a.b', 'root.ab')];
const maybe = <Value>(some: fc.Arbitrary<Value>) =>
  fc.oneof(fc.constant(undefined), fc.constant(undefined), some);
/** The log's time at a position. */
const timeAt = (seq: number) => Date.UTC(2030, 0) + 7 * seq;

const apps: AppView[] = fc
  .sample(
    fc.record({
      name: fc.tuple(word, word).map((two) => two.join(' ')),
      user,
      queue,
      tags: fc.array(word, { maxLength: 2 }),
      after: maybe(fc.constantFrom(['app-1'], ['app-12', 'app-2'])),
      state: fc.constantFrom(...appStates),
      priority: fc.integer({ min: -2, max: 2 }),
    }),
    { seed: 1, numRuns: 300 },
  )
  .map((fields, place) => ({
    ...appView(`app-${place}`, 'ann', place + 1),
    ...fields,
    submittedAt: new Date(timeAt(place % 9 === 0 ? place - 40 : place - (place % 2))).toISOString(),
  }));

let rig: DatabaseRig, store: ArchiveStore;
beforeAll(async () => {
  rig = await DatabaseRig.migrated();
  await append(rig.log(), genesis, { apps: apps.map((app) => ({ app, fingerprint: '' })) });
  const commitAt = (seq: number) => Promise.resolve({ atMs: timeAt(seq) } as Commit);
  store = Object.assign(await rig.store(), { commitAt });
});
afterAll(() => rig.close());

const idsOf = (some: AppView[]) => some.map(({ id }) => id);

test('Postgres picks the same page from the archive as the scheduler would from memory', async () => {
  const search = fc.oneof(
    word,
    word.map((one) => `${one.toUpperCase()} ann`),
    fc.constant('P-1'),
  );
  const filter = fc.record({
    user: maybe(user),
    queue: maybe(queue),
    state: maybe(fc.constantFrom(...appStates)),
    tag: maybe(word),
    after: maybe(fc.constant('app-1')),
    search: maybe(search),
  });
  const asked = fc.record({ filter, sort: fc.constantFrom(...appSorts), descending: fc.boolean() });
  let found = 0;
  await fc.assert(
    fc.asyncProperty(asked, maybe(fc.constantFrom(...apps)), async (rest, last) => {
      const query = { ...rest, limit: 20, past: last && sortKeyOf(rest.sort, rowOfView(last)) };
      const page = await store.searchArchive({ ...query, above: 10, through: 290 });
      expect(idsOf(page)).toEqual(idsOf(firstInOrder(apps.slice(10, 290), rowOfView, query)));
      found += page.length;
    }),
    { numRuns: 150, seed: 1 },
  );
  expect(found).toBeGreaterThan(1000);
});

function pageOf(body: Body<'app.list'>, retiredThrough = apps.length) {
  const state = Object.assign(new Cluster(), { retiredThrough });
  return sortedPage(sortAppsInMemory(state, { ...body, withArchived: true }), store, 100);
}

test.each(['name', 'submitted'] as const)(
  'pages by %s go through the whole archive, a batch at a time',
  async (sort) => {
    const listed: AppView[] = [];
    let cursor: string | undefined;
    do {
      const page = await pageOf({ sort, descending: true, limit: 7, cursor });
      listed.push(...page.apps);
      expect(page.warnings?.length).toBe(sort === 'name' ? 1 : undefined);
      cursor = page.next;
    } while (cursor);
    const query = { filter: {}, sort, descending: true, limit: 100 };
    const batches = [200, 100, 0].flatMap((from) =>
      firstInOrder(apps.slice(from, from + 100), rowOfView, query),
    );
    expect(idsOf(listed)).toEqual(idsOf(batches));
  },
);

test('a cursor that the archive has outgrown by a batch is refused', async () => {
  const { next: cursor } = await pageOf({ sort: 'name', limit: 1 }, 150);
  expect((await pageOf({ sort: 'name', limit: 1, cursor }, 250)).apps).toHaveLength(1);
  await expect(pageOf({ sort: 'name', cursor }, 251)).rejects.toMatchObject({ code: 'conflict' });
});
