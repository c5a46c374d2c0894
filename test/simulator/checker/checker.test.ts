import { builtInConfiguration } from '#contracts';
import type { Writer } from '#contracts/wire';
import { ruleNames, violationsIn } from './checker';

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
const extended = (maxRuntime: number) => ({
  type: 'app.updated',
  by: 'alice',
  app: 'job',
  queue: 'root.default',
  maxRuntime,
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
const planned = (more = {}) => ({
  type: 'maintenance.planned',
  by: 'admin',
  node: 'n1',
  startMs: 5000,
  ...more,
});
const drained = { type: 'node.drained', cause: 1, node: 'n1' };
const admitted = { type: 'app.admitted', cause: 1, app: 'other' };
const fast = node({ partition: 'fast' });
const sharing = configured({}, { sharedPartitions: ['fast'] });
const gpus = (gpu: number) => app({ resources: { gpu }, devices: ['gpu'] });
const on = (index: number, ...gpu: number[]) => grant({ index, devices: { gpu } });
const proposal = { type: 'preemption.proposed', cause: 2, app: 'job', task: 'work', victims: ['c-1-3'] };
const accepted = (grace: number) => ({ type: 'preemption.accepted', cause: 4, grace });
const warned = { type: 'container.warned', cause: 5, app: 'job', container: 'c-1-3' };
const stop = { ...warned, type: 'container.stopping', cause: 6, reason: 'preempted' };
const taken = { ...end('again'), reason: 'preempted' };
const claimed = (grace: number) => [
  node(),
  app(),
  grant(),
  proposal,
  accepted(grace),
  warned,
  hold({ cause: 5 }),
];
const booked = (reservation: string, startMs: number, memory: number, every?: number) => ({
  type: 'reservation.created',
  by: 'alice',
  reservation,
  queue: 'root.default',
  definition: { arrivalMs: 1000, deadlineMs: 9000, every },
  slots: [{ startMs, endMs: startMs + 1000, resources: { memory }, count: 1 }],
});
const room = { type: 'room.reserved', cause: 2, reservation: 'r', node: 'n1', resources: { memory: 70 } };
/** The hold's room is due after 5 s. */
const backfilled = (maxRuntime: number) => [
  node(),
  app({ maxRuntime: 5 }),
  grant(),
  app({ resources: { memory: 70 } }, { app: 'large' }),
  hold({ app: 'large' }),
  app({ maxRuntime }, { app: 'short' }),
  grant({ app: 'short', backfill: true }),
];
/** A container runs for 5 s on an instance that the node has lost, and `other` asks for the one that is left. */
const lostInstance = [
  node(),
  app({ resources: { gpu: 1 }, devices: ['gpu'], maxRuntime: 5 }),
  on(0, 1),
  { ...node({ capacity: { memory: 100, 'gpu[0]': 1 } }), type: 'node.changed', changes: ['resized'] },
  app({ resources: { gpu: 1 }, devices: ['gpu'] }, { app: 'other' }),
];
const writers: Record<string, Writer> = {
  maintenance: 'node-registry',
  node: 'node-registry',
  config: 'queue-config',
  'preemption.proposed': 'preemption',
};

/** One commit for each event. `row` changes the last of them. */
function brokenBy(events: { type: string }[], row = {}) {
  const commits = events.map((event, place) => ({
    firstSeq: place + 1,
    atMs: Math.min(place, 1),
    writer: writers[event.type] ?? writers[event.type.split('.')[0]!] ?? 'scheduler',
    events: JSON.stringify([event]),
    ...(place === events.length - 1 && row),
  }));
  return violationsIn(commits).map(({ rule }) => rule);
}

/** 40 MiB run from 1 ms on, and spend it in 900 ms. */
const period = { cause: 1, per: 'day', fromMs: 0 };
const budgeted = [
  node(),
  app(),
  configured({ budget: { hours: { memory: 0.01 }, per: 'day' } }),
  { type: 'budget.opened', ...period },
  grant(),
];
const reached = {
  type: 'budget.reached',
  ...period,
  queue: 'root.default',
  resource: 'memory',
  percent: 100,
  hours: 0.01,
  spent: 0.01,
};
const markedAtOnce = { ...reached, hours: 0, spent: 0 };

const cases: [rule: string, what: string, events: { type: string }[], row?: object][] = [
  ['budget-mark', 'a mark that comes early', [...budgeted, reached], { atMs: 900 }],
  ['within-budget', 'a grant once all is spent', [...budgeted, grant({ index: 1 })], { atMs: 901 }],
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
  [
    'node-room',
    'a grant before a shrunken node fits its containers',
    [...lostInstance, grant({ app: 'other', devices: { gpu: [0] } })],
  ],
  ['ends-before-maintenance', 'work with no limit', [node(), app(), planned(), grant()]],
  ['ends-before-maintenance', 'a hold for long work', [node(), app({ maxRuntime: 10 }), planned(), hold()]],
  ['ends-before-maintenance', 'an instance', [node(), gpus(1), planned({ devices: { gpu: [1] } }), on(0, 1)]],
  [
    'maintenance-on-time',
    'an early start',
    [node(), planned(), { type: 'maintenance.started', cause: 2, node: 'n1' }],
  ],
  [
    'maintenance-on-time',
    'an early end',
    [node(), planned(), { type: 'maintenance.ended', cause: 2, window: 2, node: 'n1' }],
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
  ['dependencies', 'an app that does not wait', [app(), other({ after: ['job'] })]],
  ['dependencies', 'a grant to a task that waits', [node(), app({ after: ['first'] }), grant()]],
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
    "a grant past an auto-created queue's",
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
  [
    'node-match',
    'two on a node, with onePerNode',
    [node(), app({ onePerNode: true }), grant(), grant({ index: 1 })],
  ],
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
  [
    'user-max',
    'a grant past it',
    [node(), app(), configured({ userMax: { memory: 79 } }), grant(), grant({ index: 1 })],
  ],
  ['user-max', 'a hold past it', [node(), app(), configured({ userMax: { memory: 79 } }), grant(), hold()]],
  ['spent-budget', 'a hold after its mark', [...budgeted.slice(0, -1), markedAtOnce, hold()]],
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
  ['writer', "the scheduler's own proposal", [node(), app(), grant(), proposal], { writer: 'scheduler' }],
  ['writer', 'a kill by the planner', [node(), app(), grant(), end('done')], { writer: 'preemption' }],
  ['proposed', 'a second answer', [node(), app(), grant(), proposal, accepted(1), accepted(1)]],
  ['proposed', 'another victim', [node(), app(), grant(), { ...proposal, victims: [] }, accepted(1), warned]],
  ['warned-first', 'no warning', [node(), app(), grant(), taken]],
  ['warned-first', 'a stop within the grace', [...claimed(1), stop], { atMs: 1000 }],
  ['warned-first', 'a stop after sparing', [...claimed(0), { ...stop, type: 'container.spared' }, stop]],
  ['warned-first', 'a stop for nobody', [...claimed(0), { ...warned, type: 'preemption.withdrawn' }, stop]],
  [
    'stuck',
    'a running container',
    [node(), app(), grant(), { ...stop, type: 'container.stuck', cause: 1, node: 'n1' }],
  ],
  ['gang-whole', 'one member alone', [node(), app({ gang: true }), grant()]],
  ['runtime-limited', 'a task past the maximum', [configured({ maxRuntime: 5 }), app({ maxRuntime: 6 })]],
  ['runtime-limited', 'a task without the default', [configured({ defaultRuntime: 5 }), app()]],
  [
    'runtime-changed',
    'an extension past the maximum',
    [configured({ maxRuntime: 5 }), app({ maxRuntime: 5 }), extended(6)],
  ],
  [
    'runtime-changed',
    'an extension into a reservation',
    [node(), booked('r', 2000, 70), room, app({ maxRuntime: 1 }), grant({ backfill: true }), extended(60)],
  ],
  [
    'timeout',
    'an early one',
    [node(), app({ maxRuntime: 60 }), grant(), { ...stop, cause: 3, reason: 'timeout' }],
  ],
  ['default-size', 'a task without the default', [configured({ defaultResources: { vcores: 2 } }), app()]],
  ['backfill', 'work that ends after a hold is due', backfilled(6)],
  [
    'backfill',
    'work that ends after a reservation starts',
    [node(), booked('r', 2000, 70), room, app({ maxRuntime: 2 }), grant({ backfill: true })],
  ],
  ['held-room', 'a grant into reserved room', [node(), booked('r', 2000, 70), room, app(), grant()]],
  ['within-plan', 'two that overlap', [node(), booked('r', 2000, 70), booked('s', 2500, 31)]],
  ['within-plan', 'one that meets a recurrence', [node(), booked('r', 2000, 70, 3), booked('s', 8000, 31)]],
  [
    'outlives-absence',
    'a booking cancelled with no admin behind it',
    [
      node(),
      booked('r', 2000, 70),
      { type: 'reservation.ended', cause: 2, reservation: 'r', reason: 'cancelled' },
    ],
  ],
  [
    'recurs-on-time',
    'an occurrence between two periods',
    [
      node(),
      booked('r', 2000, 70, 3),
      { type: 'reservation.recurred', cause: 2, reservation: 'r', offsetMs: 4000 },
    ],
  ],
  [
    'gpu-time',
    'more measured than run',
    [node(), gpus(1), on(0, 0), { ...end('done'), gpuTime: { measured: 9, used: 1 } }],
  ],
  [
    'idle-gpus',
    'a stop with no warning',
    [node(), gpus(1), on(0, 0), { ...stop, cause: 3, reason: 'idle-gpu' }],
  ],
  [
    'idle-gpus',
    'a warning with no timeout',
    [node(), gpus(1), on(0, 0), { ...warned, type: 'container.idle', cause: 3, seconds: 9 }],
  ],
  ['within-plan', 'a slot after the deadline', [node(), booked('r', 8001, 1)]],
  [
    'reservation-started',
    'an early start',
    [node(), booked('r', 2000, 70), app({}, { reservation: 'r' }), grant()],
  ],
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

test('a grace, a plan and the time until a hold is due may be used up exactly', () => {
  expect(brokenBy([...claimed(1), stop], { atMs: 1001 })).toEqual([]);
  expect(brokenBy([node(), booked('r', 2000, 70), booked('s', 2500, 30), booked('t', 3500, 100)])).toEqual(
    [],
  );
  expect(brokenBy(backfilled(5))).toEqual([]);
});

test('a hold on a shrunken node is due when the container on the lost instance ends', () => {
  const beside = (maxRuntime: number) => [
    ...lostInstance,
    hold({ app: 'other', devices: { gpu: [0] } }),
    app({ maxRuntime }, { app: 'short' }),
    grant({ app: 'short', backfill: true }),
  ];
  expect(brokenBy(beside(5))).toEqual([]);
  expect(brokenBy(beside(6))).toEqual(['backfill']);
});

test('a minimum lifts a maximum, borrowed room lies outside it, and a hold is met by its own task', () => {
  const max = { percent: 10 };
  expect(brokenBy([node(), app(), configured({ max, min: { memory: 40 } }), grant()])).toEqual([]);
  expect(brokenBy([fast, app(), configured({ max }, { sharedPartitions: ['fast'] }), grant()])).toEqual([]);
  expect(brokenBy([node(), large, hold(), grant({ hold: 3 })])).toEqual([]);
});
