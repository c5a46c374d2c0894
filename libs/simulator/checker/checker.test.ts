import { builtInConfiguration } from '#lib/contracts';
import type { Writer } from '#lib/wire';
import { ruleNames, violationsIn } from '.';

const node = (more = {}) => ({
  type: 'node.registered',
  by: 'n1',
  node: 'n1',
  description: { capacity: { memory: 100, 'gpu[0]': 1, 'gpu[1]': 1 }, healthy: true, agent: false, ...more },
});
const app = (task = {}, more = {}) => ({
  type: 'app.submitted',
  by: 'alice',
  app: 'job',
  queue: 'root.default',
  tasks: [{ name: 'work', count: 3, resources: { memory: 40 }, ...task }],
  ...more,
});
const grant = (more = {}) => ({
  type: 'container.granted',
  cause: 2,
  app: 'job',
  task: 'work',
  index: 0,
  attempt: 1,
  node: 'n1',
  ...more,
});
const end = (outcome: string) => ({
  type: 'container.ended',
  by: 'n1',
  app: 'job',
  container: 'c-1-3',
  outcome,
});
const secondNode = { ...node(), node: 'n2' };
const lost = { type: 'node.lost', cause: 1, node: 'n1' };
const killed = { type: 'app.ended', by: 'alice', app: 'job', state: 'killed' };
const { root } = builtInConfiguration;
const capped = (percent: number) => configured({ max: { percent } });
const configured = (queue: object, settings = {}) => ({
  type: 'config.applied',
  by: 'admin',
  config: {
    ...builtInConfiguration,
    ...settings,
    root: { ...root, queues: [{ ...root.queues[0], ...queue }] },
  },
});
const hold = (more = {}) => ({
  type: 'hold.placed',
  cause: 2,
  app: 'job',
  task: 'work',
  node: 'n1',
  ...more,
});
const other = (more = {}) => app({}, { app: 'other', ...more });
const large = app({ resources: { memory: 70 } });
const draining = { type: 'node.draining', by: 'admin', node: 'n1' };
const drained = { type: 'node.drained', cause: 1, node: 'n1' };
const admitted = { type: 'app.admitted', cause: 1, app: 'other' };
const fast = node({ partition: 'fast' });
const sharing = configured({}, { sharedPartitions: ['fast'] });
const gpus = (gpu: number) => app({ resources: { gpu }, devices: ['gpu'] });
const on = (index: number, ...gpu: number[]) => grant({ index, devices: { gpu } });
const writers: Record<string, Writer> = { node: 'node-registry', config: 'queue-config' };

/** One commit for each event. `row` changes the last of them. */
function brokenBy(events: { type: string }[], row = {}) {
  const commits = events.map((event, place) => ({
    firstSeq: place + 1,
    atMs: Math.min(place, 1),
    writer: writers[event.type.split('.')[0]!] ?? 'scheduler',
    events: JSON.stringify([event]),
    ...(place === events.length - 1 && row),
  }));
  return violationsIn(commits).map(({ rule }) => rule);
}

const cases: [rule: string, what: string, events: { type: string }[], row?: object][] = [
  ['order', 'a gap', [node(), app()], { firstSeq: 3 }],
  ['order', 'time going back', [node(), app(), grant()], { atMs: 0 }],
  ['origin', 'a cause that is not earlier', [node(), app(), grant({ cause: 3 })]],
  ['origin', 'no origin', [node(), app(), grant({ cause: undefined })]],
  ['writer', "another service's grant", [node(), app(), grant()], { writer: 'preemption' }],
  ['known-names', 'an unknown node', [node(), app(), grant({ node: 'n2' })]],
  ['known-names', 'an app submitted twice', [app(), app()]],
  ['known-names', 'a container ending twice', [node(), app(), grant(), end('done'), end('done')]],
  ['node-match', 'a lost node', [node(), app({ resources: {} }), lost, grant()]],
  [
    'known-names',
    'a hold that has gone with a change to its node',
    [node(), app(), hold(), draining, { ...hold(), type: 'hold.ended', cause: 3 }],
  ],
  ['node-match', 'a draining node', [node(), app(), draining, grant()]],
  ['node-match', 'a hold on an avoided node', [node(), app({ avoid: ['n1'] }), hold()]],
  [
    'node-match',
    'strict locality ignored',
    [node({ rack: 'r1' }), app({ nodes: ['n2'], racks: ['r2'], relaxLocality: false }), grant()],
  ],
  ['partition', 'another partition', [fast, app(), grant()]],
  ['partition', 'a master that borrows', [fast, sharing, app({}, { master: { name: 'work' } }), grant()]],
  [
    'partition',
    'one that the queue may not use',
    [fast, app({ partition: 'fast' }), configured({ allowedPartitions: [] }), grant()],
  ],
  ['held-room', 'a grant into it', [node(), large, other(), hold(), grant({ app: 'other' })]],
  [
    'hold-needed',
    'more holds than containers',
    [node(), app({ count: 1 }), secondNode, hold(), hold({ node: 'n2' })],
  ],
  ['hold-needed', 'a node that is too small', [node(), app({ resources: { memory: 101 } }), hold()]],
  [
    'hold-needed',
    'more than perApp',
    [node(), app(), secondNode, configured({}, { holds: { perApp: 1 } }), hold(), hold({ node: 'n2' })],
  ],
  ['parallel-apps', "a submission past the queue's", [configured({ maxParallelApps: 1 }), app(), other()]],
  [
    'parallel-apps',
    "an admission past the user's",
    [configured({}, { maxParallelAppsByUser: { '*': 1 } }), app(), other({ gate: 'app-limit' }), admitted],
  ],
  [
    'progress',
    'a hold that comes straight back',
    [node(), app(), hold(), { ...hold(), type: 'hold.ended', cause: 3 }, hold()],
  ],
  [
    'welcome',
    'a move past maxParallelApps',
    [
      configured({ maxParallelApps: 1 }),
      app(),
      other({ queue: 'root.made' }),
      { ...other(), type: 'app.updated' },
    ],
  ],
  ['welcome', 'a stopped queue', [configured({ state: 'stopped' }), app()]],
  ['welcome', 'more than maxApps', [configured({ maxApps: 1 }), app(), other()]],
  [
    'queue-max',
    'a grant past an amount',
    [node(), app(), configured({ max: { resources: { memory: 39 } } }), grant()],
  ],
  [
    'queue-max',
    "a grant past a partition's",
    [
      fast,
      app({ partition: 'fast' }),
      configured({ partitions: { fast: { max: { percent: 39 } } } }),
      grant(),
    ],
  ],
  [
    'queue-max',
    "a grant past a made queue's",
    [
      node(),
      configured({ autoCreate: { leaf: { max: { percent: 39 } } } }),
      app({}, { queue: 'root.default.ann' }),
      grant(),
    ],
  ],
  ['task-may-run', 'an app at a gate', [node(), app({}, { gate: 'master-limit' }), grant()]],
  ['leftovers', 'a container on a drained node', [node(), app(), grant(), draining, drained]],
  ['node-match', 'a command without an agent', [node(), app({ command: true }), grant()]],
  ['node-match', 'an avoided node', [node(), app({ avoid: ['n1'] }), grant()]],
  ['node-match', 'a missing attribute', [node(), app({ attributes: { zone: ['east'] } }), grant()]],
  [
    'node-room',
    'too much memory',
    [node(), app(), secondNode, grant(), grant({ index: 1 }), grant({ index: 2 })],
  ],
  ['node-room', 'too much of one instance', [node(), gpus(0.6), on(0, 1), on(1, 1)]],
  ['device-binding', 'too few instances', [node(), gpus(2), on(0, 0)]],
  ['device-binding', 'one instance twice', [node(), gpus(2), on(0, 0, 0)]],
  [
    'device-binding',
    'a pin ignored',
    [node(), app({ resources: { 'gpu[1]': 1 }, devices: ['gpu'] }), on(0, 0)],
  ],
  ['queue-max', 'a grant past it', [node(), app(), capped(79), grant(), grant({ index: 1 })]],
  ['index-once', 'an index running twice', [node(), app(), grant(), grant({ attempt: 2 })]],
  ['index-once', 'a finished index', [node(), app(), grant(), end('done'), grant({ attempt: 2 })]],
  ['index-once', 'an index beyond the count', [node(), app(), grant({ index: 3 })]],
  ['index-once', 'a skipped attempt', [node(), app(), grant({ attempt: 2 })]],
  ['task-may-run', 'maxRunning passed', [node(), app({ maxRunning: 1 }), grant(), grant({ index: 1 })]],
  ['task-may-run', 'work before its master', [node(), app({}, { master: { name: 'master' } }), grant()]],
  ['retries', 'one too many', [node(), app(), grant(), end('retry')]],
  ['retries', 'one withheld', [node(), app({ retries: 1 }), grant(), end('failed')]],
  ['leftovers', 'a container on a lost node', [node(), app(), grant(), lost]],
  ['leftovers', 'a container of an ended app', [node(), app(), grant(), killed]],
];

test.each(cases.map(([rule, what, events, row]) => ({ rule, what, events, row })))(
  '$rule catches $what',
  ({ rule, events, row }) => {
    expect(brokenBy(events.slice(0, -1))).toEqual([]);
    expect(brokenBy(events, row)).toContain(rule);
  },
);

test('every rule is shown to fail', () => {
  expect(new Set(cases.map(([rule]) => rule))).toEqual(new Set(ruleNames));
});

test('a queue and an instance may be filled exactly', () => {
  expect(brokenBy([node(), app(), capped(80), grant(), grant({ index: 1 })])).toEqual([]);
  expect(brokenBy([node(), gpus(0.5), on(0, 1), on(1, 1)])).toEqual([]);
});

test('a minimum lifts a maximum, borrowed room lies outside it, and a hold is met by its own task', () => {
  const max = { percent: 10 };
  expect(brokenBy([node(), app(), configured({ max, min: { memory: 40 } }), grant()])).toEqual([]);
  expect(brokenBy([fast, app(), configured({ max }, { sharedPartitions: ['fast'] }), grant()])).toEqual([]);
  expect(brokenBy([node(), large, hold(), grant({ hold: 3 })])).toEqual([]);
});
