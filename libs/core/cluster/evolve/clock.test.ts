import fc from 'fast-check';
import { foldCommit } from '#runtime/replica/follower';
import { perform, randomSteps } from '../../../../test/simulator/random-steps';
import { VirtualCluster } from '../../../../test/simulator/virtual-cluster';
import { runs } from '../../../../test/support/thoroughness';
import { Cluster } from '../cluster';
import { snapshotOf } from '../snapshot';
import { clockSet } from './clock';

const byMs = 86_400_000;
const partsOf = (state: Cluster) => [...snapshotOf(state)].filter((part) => !part.startsWith('{"clock"'));

// A new time in the state that `clockSet` does not move fails here.
test('setting the clock gives the state of a log that was written that much later', async () => {
  const property = fc.asyncProperty(randomSteps, async (steps) => {
    const cluster = await VirtualCluster.start();
    await perform(cluster, steps);
    const [state, later] = [new Cluster(), new Cluster()];
    const set = (ms: number) => {
      state.atMs += ms;
      clockSet(state, { type: 'clock.set', cause: 1, byMs: ms, reservations: [] });
      // A budget's period is bounded by dates, so this flag has the scheduler open it again.
      for (const spending of state.budgets.periods.values()) spending.clockWasSet = false;
    };
    for (const commit of cluster.database.commits) {
      foldCommit(state, commit);
      foldCommit(later, { ...commit, atMs: commit.atMs + byMs });
      set(byMs);
      expect(partsOf(state)).toEqual(partsOf(later));
      set(-byMs);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: runs(20), endOnFailure: true });
});
