import fc from 'fast-check';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { perform, plainSteps } from '../../../test/simulator/random-steps';
import { VirtualCluster } from '../../../test/simulator/virtual-cluster';
import { runs } from '../../../test/support/thoroughness';
import { plainWalk } from '../../../test/twins/plain-walk';

function nextIn(state: Cluster, nowMs: number) {
  const found = plainWalk(state, nowMs);
  return found && { app: found.task.app.id, task: found.task.record.name, node: found.node.id };
}

test('every grant is the one that the plain walk makes, and none that it would make is left out', async () => {
  let grants = 0;
  const property = fc.asyncProperty(plainSteps, fc.boolean(), async (steps, growing) => {
    const [cluster, state] = [await VirtualCluster.start(), new Cluster()];
    let folded = 0;
    for (const [place, step] of steps.entries()) {
      // Enough nodes that the index of them must be rebuilt larger.
      if (growing) await cluster.heartbeat(`small${place}`, { resources: { memory: 1024, vcores: 1 } });
      await perform(cluster, [step]);
      for (const { events, atMs } of cluster.database.commits.slice(folded)) {
        folded++;
        for (const event of JSON.parse(events) as Event[]) {
          if (event.type === 'container.granted') {
            grants++;
            expect({ app: event.app, task: event.task, node: event.node }).toEqual(nextIn(state, atMs));
          }
          evolve(state, event, atMs);
        }
      }
      expect(nextIn(state, cluster.database.wallMs())).toBeUndefined();
    }
  });
  await fc.assert(property, { seed: 3, numRuns: runs(60) });
  expect(grants).toBeGreaterThan(500);
});
