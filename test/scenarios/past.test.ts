import fc from 'fast-check';
import { type PastCall, pastCalls } from '#contracts';
import type { Refusal } from '#contracts/wire';
import { perform, randomSteps } from '../simulator/random-steps';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { runs } from '../support/thoroughness';

type Read = [PastCall, object];

/** Every read, of every app there has been, and of one that may come. */
function readsOf(cluster: VirtualCluster): Read[] {
  const ids = [...cluster.events('app.submitted').map(({ app }) => app), 'a1'];
  const bodies: Partial<Record<PastCall, object[]>> = {
    'app.get': ids.map((id) => ({ id })),
    'app.why': ids.map((id) => ({ id })),
    'container.list': [{}, { limit: 2 }, { state: 'running' }],
    'reservation.list': [{}, { ended: true }],
    'cluster.get': [{ digest: true }],
    'config.get': [{}, { version: 2 }],
  };
  return pastCalls.flatMap((call) => (bodies[call] ?? [{}]).map((body): Read => [call, body]));
}

/** Less what only one of the two has: the moment, the forecast, and the heartbeats that were refused. */
const outcomeOf = (reply: Promise<object>) =>
  reply.then(
    (answer) => ({
      ...answer,
      at: undefined,
      noEstimate: undefined,
      refused: undefined,
      warnings: undefined,
    }),
    (refusal: Refusal) => refusal.toReply(),
  );

test('every past reply is what the live read said then, with and without snapshots', async () => {
  let readsOfRetired = 0;
  const property = fc.asyncProperty(randomSteps, fc.boolean(), async (steps, snapshots) => {
    const cluster = await VirtualCluster.start();
    const moments = [];
    for (let from = 0; from < steps.length; from += 20) {
      await perform(cluster, steps.slice(from, from + 20));
      const said = [];
      for (const read of readsOf(cluster)) said.push({ read, live: await outcomeOf(cluster.call(...read)) });
      const { seq, apps } = await cluster.call('app.list');
      readsOfRetired += cluster.events('app.submitted').length - apps.length;
      moments.push({ seq, time: new Date(cluster.database.wallMs()).toISOString(), said });
      if (snapshots) await cluster.snapshot();
      // Later commits then have a later time.
      await cluster.advance(1);
    }

    // Backwards each state is loaded; forwards it is folded from the one before.
    for (const { time, said } of moments.toReversed())
      for (const { read, live } of said) {
        const past = cluster.call('audit.query', { at: time, call: read[0], with: read[1] });
        expect({ read, ...(await outcomeOf(past)) }).toEqual({ read, ...live });
      }
    for (const { seq, said } of moments) {
      const past = cluster.call('audit.query', { at: seq, call: 'cluster.get', with: { digest: true } });
      expect(await outcomeOf(past)).toEqual(said.find(({ read }) => read[0] === 'cluster.get')!.live);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: runs(25), endOnFailure: true });
  expect(readsOfRetired).toBeGreaterThan(0);
});

test('a position inside a commit means its end, and one past the log is refused', async () => {
  const cluster = await VirtualCluster.start();
  await cluster.heartbeat('n1', { resources: { memory: 8192, vcores: 8 } });
  const { seq } = await cluster.call('app.submit', { id: 'job', tasks: [{ count: 3 }] });
  const ask = (at: number | string) => cluster.call('audit.query', { at, call: 'app.list' });

  expect(await ask(cluster.events('app.submitted')[0]!.seq)).toMatchObject({ seq, apps: [{ running: 3 }] });
  for (const at of [0, '2001-01-01T00:00:00Z']) expect(await ask(at)).toMatchObject({ seq: 0, apps: [] });
  await expect(ask(seq + 1)).rejects.toThrow(`at: the log ends at position ${seq}`);
  expect((await cluster.call('audit.query', { at: seq, call: 'node.list' })).warnings).toEqual([
    expect.stringContaining('Refused heartbeats are not in the log'),
  ]);
});

test('the past and the log are for those who are admins or auditors now', async () => {
  const cluster = await VirtualCluster.start();
  const { seq: at } = await cluster.configure('auditors: [former]');
  await cluster.configure('{ admins: [boss], auditors: [ann] }');
  const outcomesFor = async (user: string) => [
    await outcomeOf(cluster.call('audit.query', { at, call: 'app.list' }, user)),
    await outcomeOf(cluster.call('audit.log', { user }, user)),
  ];

  for (const user of ['boss', 'ann'])
    expect(await outcomesFor(user)).toMatchObject([{ ok: true }, { ok: true }]);
  const refused = { error: { code: 'forbidden' } };
  for (const user of ['former', 'bob']) expect(await outcomesFor(user)).toMatchObject([refused, refused]);
});
