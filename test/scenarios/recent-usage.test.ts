import fc from 'fast-check';
import { RecentUsage } from '#audit/history/usage/recent-usage';
import type { Payer } from '#audit/history/usage/usage-facts';
import { UsageMeter } from '#audit/history/usage/usage-meter';
import { Cluster } from '#core/cluster/cluster';
import { Follower, foldCommit } from '#runtime/replica/follower';
import type { Commit } from '#runtime/replica/ports';
import { perform, randomSteps } from '../simulator/random-steps';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { runs } from '../support/thoroughness';
import { at } from './booking';
import { Scenario, task } from './scenario';

const rowOf = ({ queuePath, user }: Payer) => `${queuePath} ${user}`;

/** The usage after each commit, from the recent facts and from a meter that started there. */
function bothWays(commits: Commit[], maxFacts?: number) {
  const state = new Cluster();
  const recent = new RecentUsage(state, maxFacts);
  const starts: { seq: number; atMs: number; meter: UsageMeter }[] = [];
  for (const commit of commits) {
    foldCommit(state, commit, (event, atMs) => {
      recent.observe(event, atMs);
      for (const { meter } of starts) meter.observe(event, atMs);
    });
    starts.push({ seq: state.seq, atMs: state.atMs, meter: new UsageMeter(state, state.atMs, rowOf) });
  }
  const toMs = state.atMs + 1000;
  return starts.map((start) => ({
    kept: recent.since(start, toMs, rowOf),
    replayed: start.meter.close(toMs),
  }));
}

test('in any history, the recent facts give what a replay does, or nothing once they are forgotten', async () => {
  let [compared, forgotten] = [0, 0];
  const property = fc.asyncProperty(randomSteps, async (steps) => {
    const cluster = await VirtualCluster.start();
    await perform(cluster, steps);
    const { commits } = cluster.database;
    for (const { kept, replayed } of [...bothWays(commits), ...bothWays(commits, 3)]) {
      if (kept) expect(kept).toEqual(replayed);
      if (kept?.length) compared++;
      if (!kept) forgotten++;
    }
  });
  await fc.assert(property, { seed: 5, numRuns: runs(10), endOnFailure: true });
  expect(Math.min(compared, forgotten)).toBeGreaterThan(20);
});

test('usage until now needs no replay, also across a move and a preemption', async () => {
  const scenario = await Scenario.start('{preemption: {grace: 35.75s}, queues: {a: {}, b: {}, c: {}}}', 300);
  const { cluster } = scenario;
  await cluster.call('audit.log');
  await scenario.submit('hog', { queue: 'a', tasks: [task(3, 100)] });
  await scenario.submit('owed', { queue: 'b', tasks: [task(1, 100)] }, 'bob');
  await cluster.advance(72_000);
  await cluster.call('app.update', { id: 'hog', queue: 'c' });
  await cluster.advance(36_000);
  const catchUp = jest.spyOn(Follower.prototype, 'catchUp');
  const { rows } = await cluster.call('audit.usage', { from: at(18) });
  expect(catchUp).not.toHaveBeenCalled();
  catchUp.mockRestore();
  expect(rows.map(({ hours }) => hours.memory)).toEqual([3.5, 2, 2]);
  for (const { kept, replayed } of bothWays(cluster.database.commits)) expect(kept).toEqual(replayed);
});
