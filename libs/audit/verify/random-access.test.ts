import fc from 'fast-check';
import type { CallName } from '#contracts';
import { originMs } from '../../../test/simulator/ports/memory-database';
import { seldom } from '../../../test/simulator/random-requests';
import { type Step, perform } from '../../../test/simulator/random-steps';
import { VirtualCluster } from '../../../test/simulator/virtual-cluster';
import { runs } from '../../../test/support/thoroughness';
import { verify } from './verify';

const any = fc.constantFrom;
const rarely = <Value>(oneIn: number, ...values: Value[]) => seldom(oneIn, any(...values));
const some = <Value>(item: fc.Arbitrary<Value>, maxLength: number) =>
  fc.array(item, { maxLength, size: 'max' });

const user = any('ann', 'ann', 'bob', 'bob', 'cy.d@corp', 'admin');
const people = fc.subarray(['ann', 'bob', '@ops', '@a'], { minLength: 1 });
const priority = fc.nat(8);
const lists = { submit: seldom(5, people), administer: seldom(3, people) };
const aclEntry = fc.record({
  who: people,
  max: fc.integer({ min: 4, max: 8 }),
  default: seldom(2, fc.nat(4)),
});
const leafKeys = {
  ...lists,
  defaultPriority: seldom(2, priority),
  priorityAcl: seldom(3, some(aclEntry, 3)),
};
const leaf = fc.record(leafKeys);
const targets = [
  ...['root.labs.%user', 'labs.%primary_group.%user', 'root.labs.%application', 'root.ml.%secondary_group'],
  ...['%specified', 'root.%specified', '%primary_group', 'b'],
];
const conditions = any({}, {}, { user: 'ann' }, { group: 'ops' }, { appName: 'x.y' });
const choice = fc.record({
  queue: any(...targets),
  create: rarely(5, false),
  createParent: rarely(5, false),
  otherwise: rarely(4, 'default', 'default', 'reject'),
});
const mapping = fc.oneof(
  { weight: 12, arbitrary: fc.tuple(conditions, choice).map(([when, what]) => ({ ...when, ...what })) },
  { weight: 1, arbitrary: fc.constant({ user: 'bob', reject: true }) },
);
const configuration = fc.record({
  maxPriority: any(5, 100),
  admins: rarely(4, ['@ops'], ['ann']),
  groups: fc.constant({ a: ['ann'], ops: ['ann', 'bob'], train: ['bob', 'ann'] }),
  primaryGroups: rarely(2, { ann: 'ops' }),
  mappings: some(mapping, 4),
  mappingsOverride: fc.boolean(),
  workflowPriorities: fc.uniqueArray(
    fc.record({
      workflow: any('w1', 'w2'),
      queue: any('root.a', 'root.ml', 'root.ml.train', 'root.labs'),
      priority,
    }),
    { selector: ({ workflow, queue }) => workflow + queue },
  ),
  queues: fc.record({
    default: leaf,
    a: fc.record({
      ...leafKeys,
      reservable: fc.constant(true),
      reservations: fc.record({
        submit: seldom(2, people),
        administer: seldom(2, people),
        onExpiry: rarely(2, 'kill'),
      }),
    }),
    b: leaf,
    ml: fc.record({ ...lists, queues: fc.record({ train: leaf, ops: seldom(2, leaf) }) }),
    labs: fc.record({
      ...lists,
      autoCreate: fc.record({ depth: any(1, 2, 2), maxQueues: any(2, 9), expiry: any(0, 1), leaf }),
    }),
  }),
});

const queue = any(
  'default',
  'root.default',
  'a',
  'a',
  'b',
  'train',
  'ml',
  'ml.train',
  'labs.new',
  'root.labs.p.q',
);
const id = fc.nat(9).map((number) => `app-${number}`);
const tasks = any(
  [{ name: 't', resources: { memory: 1 } }],
  [{ name: 't', count: 2, resources: { memory: 1 } }],
);
const timeIn = (seconds: number) => new Date(originMs + seconds * 1000).toISOString();
const booking = fc.record({
  id: any('r1', 'r2'),
  queue: fc.constant('a'),
  arrival: fc.constant(timeIn(0)),
  deadline: fc.constant(timeIn(60)),
  stages: any(2, 3).map((duration) => [{ resources: { memory: 2 }, duration }]),
});

function call(weight: number, name: CallName, bodies: fc.Arbitrary<object>, callers = user) {
  const arbitrary = fc.tuple(bodies, callers).map(([body, by]): Step => ({
    name,
    run: (cluster) => cluster.call(name, body, by),
    toString: () => `\n${by}: ${name} ${JSON.stringify(body)}`,
  }));
  return { weight, arbitrary };
}

const files = configuration.map((written) => ({
  files: [{ name: 'allot.yaml', text: JSON.stringify(written) }],
}));
const submission = fc.record({
  id: seldom(2, id),
  name: rarely(2, 'x.y', 'z z'),
  queue: seldom(2, queue),
  priority: seldom(3, priority),
  tags: rarely(2, ['workflowid:w1'], ['workflowid:w1', 'other', 'WORKFLOWID:W2'], ['workflowid:']),
  reservation: rarely(8, 'r1'),
  lifetime: rarely(6, 1),
  tasks,
});
const step = fc.oneof(
  call(14, 'app.submit', submission),
  call(8, 'app.update', fc.record({ id, queue: seldom(2, queue), priority: seldom(2, priority) })),
  call(2, 'app.allocate', fc.record({ id, tasks })),
  call(3, 'app.kill', fc.record({ id })),
  call(2, 'config.apply', files),
  call(2, 'reservation.create', booking),
  call(1, 'reservation.update', booking),
  call(1, 'reservation.delete', fc.record({ id: any('r1', 'r2') })),
  { weight: 2, arbitrary: fc.constant<Step>({ name: 'wait', run: (cluster) => cluster.advance(1500) }) },
);

test('no log raises an alarm, whatever the mappings, lists and priorities', async () => {
  const seen = new Set<string | undefined>();
  const steps = fc.tuple(call(1, 'config.apply', files, any('admin')).arbitrary, some(step, 100));
  const property = fc.asyncProperty(steps, async ([first, rest]) => {
    const cluster = await VirtualCluster.start();
    await first.run(cluster);
    await cluster.heartbeat('n1', { resources: { memory: 100, vcores: 100 } });
    await perform(cluster, rest);
    expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });

    const versions = cluster.events('config.applied');
    const owners = new Map(cluster.events('app.submitted').map(({ app, by }) => [app, by]));
    for (const { priorityRule, mapping, configVersion, reservation } of cluster.events('app.submitted')) {
      seen
        .add(priorityRule.rule)
        .add(priorityRule.capped && 'capped')
        .add(reservation);
      seen.add(versions[configVersion - 1]!.config.mappings[mapping ?? -1]?.queue);
    }
    for (const { app, by } of cluster.events('app.updated'))
      if (by !== 'admin' && by !== owners.get(app)) seen.add('administered');
    for (const { type } of cluster.events()) seen.add(type);
  });
  await fc.assert(property, { seed: 3, numRuns: runs(60), endOnFailure: true });
  const expected = [
    ...targets,
    ...['asked', 'workflow', 'acl-default', 'queue-default', 'capped', 'administered', 'r1'],
    ...['queue.created', 'queue.removed', 'reservation.updated', 'reservation.ended'],
  ];
  expect(expected.filter((what) => !seen.has(what))).toEqual([]);
});
