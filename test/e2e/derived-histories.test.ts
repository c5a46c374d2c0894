// Whatever the services have been through, the tables that they wrote agree with the log.
import fc from 'fast-check';
import { repair } from '#audit/verify/repair';
import { verifyDatabase } from '#audit/verify/verify-database';
import { indexFormat } from '#audit/history/keys';
import { lastingStepMs } from '#core/commands/set-clock';
import { endOf, genesis } from '#runtime/replica/chain';
import type { Batch } from '#runtime/replica/ports';
import { Scenario, task } from '../scenarios/scenario';
import { Tables } from '../simulator/ports/tables';
import { perform, randomSteps } from '../simulator/random-steps';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { DatabaseRig } from '../support/database-rig';
import { append, commitAfter } from '../support/log-samples';
import { runs } from '../support/thoroughness';

let rig: DatabaseRig;
beforeEach(async () => (rig = await DatabaseRig.migrated()));
afterEach(() => rig.close());

/** Writes into Postgres what a virtual cluster commits, and gives the rows of each table that verified. */
async function verifiedRows(play: (cluster: VirtualCluster) => Promise<void>) {
  const insert = jest.spyOn(Tables.prototype, 'insert');
  const cluster = await VirtualCluster.start();
  await play(cluster);
  const batches: Batch[] = insert.mock.calls.map(([batch]) => batch);
  insert.mockRestore();
  await rig.sql(`
    ALTER TABLE allot.commits DISABLE TRIGGER append_only;
    TRUNCATE allot.commits, allot.payloads, allot.archived_apps, allot.archived_containers;
    UPDATE allot.secret SET secret = '${await cluster.database.store().secret()}'`);
  const log = rig.log();
  // Commits are written together, and each retirement's rows by themselves, as the scheduler writes them.
  await append(log, genesis, { commits: batches.flatMap(({ commits }) => commits) });
  for (const { apps, containers } of batches)
    if (apps.length + containers.length > 0) await append(log, genesis, { apps, containers });
  await append(log, genesis, { payloads: [...cluster.database.tables.payloads.values()] });
  await log.close();
  const result = await verifyDatabase(rig.url);
  expect(result).toEqual(expect.objectContaining({ ok: true }));
  return Object.fromEntries(
    result.stored!.map((finding) => [finding.table, 'rows' in finding ? finding.rows : 0]),
  );
}

test('an archive written after random work, from a snapshot, verifies', async () => {
  let archived = 0;
  const property = fc.asyncProperty(randomSteps, async (steps) => {
    const rows = await verifiedRows(async (cluster) => {
      await perform(cluster, steps);
      await cluster.snapshot();
      await cluster.restart();
      await cluster.advance(3000);
    });
    archived += rows.archived_apps! + rows.archived_containers!;
  });
  await fc.assert(property, { seed: 7, numRuns: runs(10), endOnFailure: true });
  expect(archived).toBeGreaterThan(0);
});

test.each([86_400_000, -86_400_000])(
  'an archive verifies around a step of the clock by %d ms',
  async (byMs) => {
    const rows = await verifiedRows(async (cluster) => {
      const s = new Scenario(cluster);
      await cluster.configure('nodeExpiry: 1h\nretention: {apps: 1, containers: 1}\nqueues: {default: {}}');
      await s.node('n1', 100);
      for (const id of ['a', 'b', 'c', 'd']) {
        await s.submit(id, { lifetime: '1h', tasks: [task(1)] });
        await cluster.call('app.kill', { id });
        if (id === 'b') cluster.database.clockErrorMs = byMs;
        await cluster.advance(id === 'b' ? lastingStepMs + 5000 : 1000);
      }
      expect(cluster.events('clock.set')).toHaveLength(1);
    });
    expect(rows).toMatchObject({ archived_apps: 3, archived_containers: 3 });
  },
);

test('index rows that are missing for longer than any row spans are built again in pieces', async () => {
  const [log, events] = [
    rig.log(),
    Array<object>(110_000).fill({ type: 'clock.stepped', cause: 0, offsetMs: 0 }),
  ];
  let end = genesis;
  for (let count = 0; count < 6; count++) {
    const commit = commitAfter(end, events);
    await append(log, end, { commits: [commit] });
    end = endOf(commit);
  }
  await rig.sql(
    `INSERT INTO allot.event_index_head VALUES (true, ${indexFormat}, ${end.seq}, '${end.hash}')`,
  );
  await repair(rig.url);
  expect((await verifyDatabase(rig.url)).stored).toContainEqual({
    table: 'event_index',
    status: 'checked',
    rows: 3,
  });
});
