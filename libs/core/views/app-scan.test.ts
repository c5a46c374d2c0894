import fc from 'fast-check';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { perform, randomSteps } from '../../../test/simulator/random-steps';
import { VirtualCluster } from '../../../test/simulator/virtual-cluster';
import { runs } from '../../../test/support/thoroughness';
import type { AppQuery } from './app-order';
import { AppScan, pickApps } from './app-scan';

const queries = (['submitted', 'name', 'queue', 'state', 'priority', 'running', 'waiting'] as const).flatMap(
  (sort) =>
    [false, true].flatMap((descending) =>
      [{}, { state: 'running' as const }].map((filter): AppQuery => ({ filter, sort, descending, limit: 2 })),
    ),
);

test('a page that is picked in slices is the page of the last state, whatever was committed between them', async () => {
  const outcomes = { picked: 0, givenUp: 0 };
  const property = fc.asyncProperty(randomSteps, async (steps) => {
    const [cluster, state] = [await VirtualCluster.start(), new Cluster()];
    await perform(cluster, steps);
    const scans = queries.map((query) => new AppScan(state, query, 1));
    for (const { events, atMs } of cluster.database.commits) {
      for (const event of JSON.parse(events) as Event[]) evolve(state, event, atMs);
      queries.forEach((query, place) => {
        if (scans[place]!.advance(state, 2)) return;
        const page = scans[place]!.pageIn(state, query)?.map(({ id }) => id);
        if (page) expect(page).toEqual(pickApps(state, query).map(({ id }) => id));
        outcomes[page ? 'picked' : 'givenUp']++;
        scans[place] = new AppScan(state, query, 1);
      });
    }
  });
  await fc.assert(property, { seed: 1, numRuns: runs(20), endOnFailure: true });
  expect(outcomes.givenUp).toBeGreaterThan(0);
  expect(outcomes.picked).toBeGreaterThan(20 * outcomes.givenUp);
});

test('a scan gives up if the clock is set between its slices, which moves the times that it has compared', async () => {
  const [cluster, state] = [await VirtualCluster.start(), new Cluster()];
  await cluster.configure(JSON.stringify({ queues: { a: {} } }));
  const tasks = [{ count: 1, resources: { memory: 1024, vcores: 1 } }];
  for (const id of 'abcdef') await cluster.call('app.submit', { id, queue: 'a', tasks });
  for (const { events, atMs } of cluster.database.commits)
    for (const event of JSON.parse(events) as Event[]) evolve(state, event, atMs);

  const query: AppQuery = { filter: {}, sort: 'submitted', descending: false, limit: 2 };
  const scan = new AppScan(state, query, 1);
  scan.advance(state, 3);
  const byMs = -3_600_000;
  evolve(state, { type: 'clock.set', cause: 1, byMs, reservations: [] }, state.atMs + byMs);
  while (scan.advance(state, 3));
  expect(scan.pageIn(state, query)?.map(({ id }) => id)).toBeUndefined();
});
