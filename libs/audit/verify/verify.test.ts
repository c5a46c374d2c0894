import fc from 'fast-check';
import { builtInConfiguration } from '#contracts';
import { snapshotFormat, snapshotOf } from '#core/cluster/snapshot';
import { endOf, genesis } from '#runtime/replica/chain';
import { perform, randomSteps } from '../../../test/simulator/random-steps';
import { VirtualCluster } from '../../../test/simulator/virtual-cluster';
import { commitAfter } from '../../../test/support/log-samples';
import { withTrueVersions } from '../../../test/support/true-versions';
import { runs } from '../../../test/support/thoroughness';
import type { StoredCheck } from './stored/stored-check';
import { verify } from './verify';

/** Requires each of the simulator's snapshots to equal the replay. */
async function snapshotsOf(cluster: VirtualCluster) {
  const store = cluster.database.store();
  const heads = await store.snapshots(snapshotFormat);
  const positions: number[] = [];
  const check: StoredCheck = {
    async reach({ seq }, state) {
      const head = heads.find((kept) => kept.seq === seq);
      if (!head) return;
      const parts = Array.from({ length: head.parts }, (_, index) => store.snapshotPart(head, index));
      expect(await Promise.all(parts)).toEqual([...snapshotOf(state)]);
      positions.push(seq);
    },
    finish: () =>
      Promise.resolve({ table: 'snapshots', status: 'checked', rows: positions.length, positions }),
  };
  return { snapshots: heads, check };
}

test('no log or snapshot that the services wrote raises an alarm', async () => {
  let grants = 0;
  const property = fc.asyncProperty(randomSteps, async (steps) => {
    const cluster = await VirtualCluster.start();
    for (let from = 0; from < steps.length; from += 20) {
      await perform(cluster, steps.slice(from, from + 20));
      await cluster.snapshot();
    }
    const { snapshots, check } = await snapshotsOf(cluster);
    const granted = cluster.events('container.granted').length;
    expect(await verify(cluster.database.commits, { checks: [check] })).toEqual(
      expect.objectContaining({
        ok: true,
        grants: granted,
        snapshots: snapshots.map(({ seq }) => seq).sort((one, other) => one - other),
      }),
    );
    grants += granted;
  });
  await fc.assert(property, { seed: 7, numRuns: runs(30), endOnFailure: true });
  expect(grants).toBeGreaterThan(200);
});

describe('a forged grant on a valid chain', () => {
  const description = (more = {}) => {
    const capacity = { memory: 100, 'gpu[0]': 1, 'gpu[1]': 1 };
    return { resources: capacity, capacity, healthy: true, agent: false, ...more };
  };
  const node = (id: string, more = {}) => ({
    type: 'node.registered',
    by: id,
    node: id,
    description: description(more),
  });
  const leaf = builtInConfiguration.root.queues[0]!;
  const configured = (rules: object, settings = {}) => ({
    type: 'config.applied',
    by: 'admin',
    version: 1,
    sources: ['native'],
    changes: [],
    config: {
      ...builtInConfiguration,
      ...settings,
      root: {
        ...builtInConfiguration.root,
        queues: [
          { ...leaf, ...rules },
          { ...leaf, name: 'other' },
        ],
      },
    },
  });
  const app = (task = {}, more = {}) => ({
    type: 'app.submitted',
    by: 'alice',
    app: 'job',
    queue: 'root.default',
    priority: 0,
    priorityRule: { rule: 'queue-default' },
    configVersion: 0,
    fingerprint: 'f',
    tasks: [{ name: 'work', count: 9, resources: { memory: 40 }, ...task }],
    ...more,
  });
  const grant = (index: number, more = {}) => ({
    type: 'container.granted',
    cause: 2,
    app: 'job',
    task: 'work',
    index,
    attempt: 1,
    node: 'n1',
    ...more,
  });
  const gpus = (gpu: number) => app({ resources: { memory: 1, gpu }, devices: ['gpu'] });
  const on = (...gpu: number[]) => ({ devices: { gpu } });
  const [n1, n2, half] = [node('n1'), node('n2'), configured({ max: { percent: 50 } })];
  const shrunk = { ...node('n1', { capacity: { memory: 50 } }), type: 'node.changed', changes: ['resized'] };
  const drain = { type: 'node.draining', by: 'admin', node: 'n2' };
  const moved = {
    type: 'app.updated',
    by: 'alice',
    app: 'job',
    askedQueue: 'default',
    queue: 'root.default',
    priority: 0,
  };
  const assigned = { type: 'node.assigned', by: 'admin', node: 'n1', partition: 'fast' };
  const silent = { type: 'node.silent', cause: 1, node: 'n1', expiry: 30 };
  const changed = (more = {}) => ({
    ...node('n1', { agent: true, ...more }),
    type: 'node.changed',
    changes: [],
  });
  const [command, inFolder] = [app({ command: true }), app({ command: true, features: ['cwd', 'output'] })];
  const closed = node('n1', { agent: true, runsFor: ['bob'] });
  const admins = (...admins: string[]) =>
    configured({}, { admins, groups: { ops: ['alice'], other: ['bob'] } });

  test.each<[string, object[]]>([
    ['node n1 was silent', [n1, app(), silent, changed(), grant(0), silent, grant(1)]],
    ['node n1 took no new work', [n1, app(), grant(0), changed({ accepting: false }), grant(1)]],
    [
      'node n1 lacked the feature output',
      [
        n1,
        changed({ features: ['cwd', 'output'] }),
        inFolder,
        grant(0),
        changed({ features: ['cwd'] }),
        grant(1),
      ],
    ],
    ...['alice', '*'].flatMap((entry): [string, object[]][] => [
      [
        'did not run the commands of alice',
        [n1, changed({ runsFor: [entry] }), command, grant(0), changed({ runsFor: [] }), grant(1)],
      ],
      [
        'did not run the commands of alice',
        [admins(entry), closed, command, grant(0), { ...admins(), version: 2 }, grant(1)],
      ],
    ]),
    [
      'did not run the commands of alice',
      [admins('@ops'), closed, command, grant(0), { ...admins('@other'), version: 2 }, grant(1)],
    ],
    // A lease is no command, so the node takes it from anybody.
    ['past its size', [closed, app(), grant(0), grant(1), grant(2)]],
    ['node n1 to 120 of memory, past its size of 100', [n1, n2, app(), grant(0), grant(1), grant(2)]],
    ['node n1 to 80 of memory, past its size of 50', [n1, app(), grant(0), shrunk, grant(1)]],
    ['1.2 of gpu[0], past its size of 1', [n1, gpus(0.6), grant(0, on(0)), grant(1, on(0))]],
    ['1 of gpu[2], past its size of 0', [n1, gpus(1), grant(0, on(2))]],
    ['instances of gpu do not match', [n1, gpus(2), grant(0, on(1, 1))]],
    ['instances of gpu do not match', [n1, gpus(2), grant(0, on(1))]],
    ['root.default to 80 of memory, past its maximum of 50', [half, n1, app(), grant(0), grant(1)]],
    ['past its maximum of 50', [half, n1, n2, app(), grant(0), drain, grant(1)]],
    [
      'past its maximum of 50',
      [half, n1, app({}, { askedQueue: 'other', queue: 'root.other' }), grant(0), moved, grant(1)],
    ],
    ['past its maximum of 50', [n1, app(), grant(0), half, grant(1)]],
    ['was in partition "fast"', [n1, app(), grant(0), assigned, grant(1)]],
    [
      'no access to partition "fast"',
      [configured({ allowedPartitions: [] }), n1, assigned, app({ partition: 'fast' }), grant(0)],
    ],
    ['node n2 was not running', [n2, drain, app(), grant(0, { node: 'n2' })]],
    ['there was no node n1', [n2, app(), grant(0)]],
    ['there was no live app', [n1, grant(0)]],
  ])('is found at its position: %s', async (words, written) => {
    const events = withTrueVersions(written);
    const first = commitAfter(genesis, events.slice(0, 1));
    const logOf = (rest: object[]) => (rest.length > 0 ? [first, commitAfter(endOf(first), rest)] : [first]);
    expect(await verify(logOf(events.slice(1, -1)))).toMatchObject({ ok: true });
    expect(await verify(logOf([...events.slice(1), node('n9')]))).toMatchObject({
      error: { seq: events.length, message: expect.stringContaining(words) },
    });
  });
});

test('an event that throws unexpectedly fails the verification, with the stack', async () => {
  expect(
    await verify([commitAfter(genesis, [{ type: 'node.registered', by: 'n1', node: 'n1' }])]),
  ).toMatchObject({
    error: {
      seq: 1,
      message: expect.stringMatching(/malformed, or this is a fault in Allot: TypeError.*\n +at /),
    },
  });
});
