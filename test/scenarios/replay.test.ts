import fc from 'fast-check';
import { verify } from '#audit/verify/verify';
import { perform, randomSteps, restartableSteps } from '../simulator/random-steps';
import { VirtualCluster, oneProcess, processPerService } from '../simulator/virtual-cluster';
import { runs } from '../support/thoroughness';

const digestOf = async (cluster: VirtualCluster) =>
  (await cluster.call('cluster.get', { digest: true })).digest;

/** The digest covers the facts; these replies also show the sums and orders that are worked out from them. */
async function repliesOf(cluster: VirtualCluster) {
  const calls = [
    'cluster.get',
    'queue.list',
    'node.list',
    'app.list',
    'container.list',
    'reservation.list',
  ] as const;
  const replies: object[] = [await cluster.call('app.watch', { after: 0 }, 'alice')];
  for (const call of calls) replies.push(await cluster.call(call));
  return replies;
}

test('the live state, a full replay, and a snapshot with its tail agree', async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(randomSteps, fc.nat(), fc.boolean(), async (steps, at, apart) => {
    const cluster = await VirtualCluster.start(apart ? processPerService : oneProcess);
    const cut = at % (steps.length + 1);
    await perform(cluster, steps.slice(0, cut));
    await cluster.snapshot();
    await perform(cluster, steps.slice(cut));
    const [digest, replies] = [await digestOf(cluster), await repliesOf(cluster)];
    for (const event of cluster.events()) seen.add('outcome' in event ? event.outcome : event.type);

    expect(await verify(cluster.database.commits)).toMatchObject({ ok: true, digest });
    await cluster.restart();
    expect(await digestOf(cluster)).toBe(digest);
    expect(await repliesOf(cluster)).toEqual(replies);
  });
  await fc.assert(property, { seed: 1, numRuns: runs(30), endOnFailure: true });

  // The runs prove little unless they get everywhere.
  const wanted =
    `config.applied node.registered node.changed node.assigned node.lost node.removed app.submitted
    task.added task.changed task.waiting container.granted container.stopping app.ended history.retired
    node.draining node.drained node.revived queue.created queue.removed app.admitted app.updated hold.placed hold.ended
    preemption.proposed preemption.accepted container.warned room.reserved room.released
    reservation.created reservation.updated reservation.started reservation.recurred reservation.ended
    maintenance.planned maintenance.started maintenance.ended
    task.ready done retry again failed dropped`.split(/\s+/);
  const missed = () => wanted.filter((name) => !seen.has(name));
  for (let seed = 2; seed < 200 && missed().length > 0; seed++)
    await fc.assert(property, { seed, numRuns: 1 });
  expect(missed()).toEqual([]);
});

test('a restored cluster goes on to decide what one that never stopped decides', async () => {
  // A restart gives a silent node its whole expiry again, so the time of its loss rightly differs.
  const scripts = restartableSteps.map((steps) => steps.filter(({ name }) => name !== 'lose'));
  const property = fc.asyncProperty(scripts, fc.integer({ min: 1, max: 15 }), async (steps, every) => {
    const [steady, restored] = [await VirtualCluster.start(), await VirtualCluster.start()];
    await perform(steady, steps);
    for (let from = 0; from < steps.length; from += every) {
      await perform(restored, steps.slice(from, from + every));
      await restored.snapshot();
      await restored.restart();
    }
    expect(restored.events()).toEqual(steady.events());
  });
  await fc.assert(property, { seed: 2, numRuns: runs(25), endOnFailure: true });
});
