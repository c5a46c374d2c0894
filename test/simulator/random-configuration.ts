import fc from 'fast-check';
import { seldom } from './random-requests';

// Limits are tight and waits are short, so that a run of a few seconds on five nodes meets them.

type Keys = Record<string, fc.Arbitrary<unknown>>;

const rarely = (oneIn: number, ...values: unknown[]): fc.Arbitrary<unknown> =>
  seldom(oneIn, fc.constantFrom(...values));

const max = fc.constantFrom<unknown>('100%', '100%', '75%', '50%', { memory: 12_288, gpu: '50%' });

const plainQueueKeys: Keys = {
  max,
  maxOf: rarely(8, 'partition'),
  min: rarely(8, { memory: 4096 }, { memory: 2048, vcores: 4 }),
  allowedPartitions: rarely(12, []),
  masterLimit: rarely(2, '1%', '10%', 'none'),
  maxParallelApps: rarely(6, 1, 3),
  maxApps: rarely(12, 4),
  userMax: rarely(8, { memory: 6144 }, { gpu: 1 }, { memory: 12_288, vcores: 6, gpu: 2 }),
  state: rarely(40, 'stopped'),
};
const plainLeafKeys: Keys = {
  partitions: rarely(5, { fast: { max: '50%' } }, { fast: { weight: 2, masterLimit: '10%' } }),
  maxLifetime: rarely(10, 4),
};
const plainSettings: Keys = {
  nodeExpiry: fc.constant('2s'),
  agentExpiry: fc.constantFrom('2s', '2s', '5s'),
  counted: rarely(4, 'memory'),
  retention: rarely(2, { apps: 1, containers: 2 }, { age: '2s' }),
  partitionCapacity: rarely(4, 'zero'),
  maxParallelAppsByUser: rarely(6, { '*': 2 }, { alice: 1 }),
  mappings: rarely(2, [{ user: 'alice', queue: 'etl' }, { queue: 'root.labs.%user' }]),
  mappingsOverride: rarely(10, true),
  drainTimeout: rarely(4, 2),
  placement: rarely(3, 'pack', 'spread'),
  // The plain twin of placement does not model holds.
  holds: fc.constant({ perApp: 0 }),
  preemption: fc.constant({ enabled: false }),
};

const preemptionKeys: Keys = {
  enabled: rarely(8, false),
  grace: fc.constantFrom(0, 0.5, 1, 2),
  minRuntime: rarely(8, 1),
  entitlement: rarely(3, 'fair-share'),
  perRound: rarely(5, '10%'),
  pace: rarely(5, '20%'),
  deadZone: rarely(6, '10%'),
  conservative: rarely(6, true),
  balanceGrace: rarely(4, 1),
  queuePriorityWait: rarely(4, 1),
  withinQueue: rarely(2, 'user-limit', 'priority'),
  withinQueuePerRound: rarely(5, '20%'),
};

/** From a second of one container to some seconds of a few. */
const budgets = [
  { hours: { memory: 0.3 }, per: 'day' },
  { hours: { memory: 2, gpu: 0.0003 }, per: 'month' },
  { hours: { vcores: 0.0003 }, per: 'week', whenSpent: 'borrow' },
];

const otherQueueKeys: Keys = {
  priority: rarely(3, 1, 2),
  halfLife: rarely(10, 2),
  budget: rarely(16, ...budgets),
  userBudget: rarely(24, ...budgets),
  preemptable: rarely(12, false),
};
const otherLeafKeys: Keys = {
  order: rarely(2, 'fair', 'fair-memory'),
  sizeBasedWeight: rarely(5, true),
  maxRuntime: rarely(8, 4, 6),
  defaultRuntime: rarely(8, 2, 4),
  defaultResources: rarely(6, { memory: 512 }, { memory: 2048, vcores: 1 }),
  defaultPerGpu: rarely(6, { memory: 2048, vcores: 1 }),
  userLimit: rarely(2, { minimum: '25%' }, { minimum: '50%', factor: 2 }, { minimum: '100%', factor: 1 }),
  userWeights: rarely(5, { alice: 2 }, { bob: 0.5 }),
};
const otherParentKeys: Keys = { queueOrder: rarely(2, 'priority', 'fair', 'fair-memory') };
const otherSettings: Keys = {
  allocation: rarely(4, { minimum: { memory: 1024, vcores: 1 }, increment: { memory: 1024, vcores: 1 } }),
  sharedPartitions: rarely(2, ['fast']),
  timeZone: rarely(3, 'Asia/Kathmandu', 'America/New_York'),
  atLimit: fc.constantFrom('skip', 'wait'),
  taskOrder: fc.constantFrom('any', 'strict', 'possible'),
  masterLimitOf: rarely(3, 'fair-share'),
  locality: rarely(2, { nodeWait: 1, rackWait: 1 }, { rackWait: 2 }),
  holds: fc.record({
    after: fc.constantFrom(0, 0, 1),
    lapse: fc.constantFrom(1, 3, 600),
    perApp: fc.constantFrom<unknown>(1, 32, '50%'),
    least: rarely(5, { memory: 2048 }),
    counted: fc.boolean(),
    belowShareOnly: rarely(4, true),
    strictAfter: rarely(5, 2),
  }),
};

/** JSON, which is YAML too. */
function configurationWith(settings: Keys, leaf: Keys, parent: Keys, root: Keys): fc.Arbitrary<string> {
  const weight = fc.integer({ min: 1, max: 3 });
  const weighted = fc.record({ ...leaf, weight });
  const queues = fc.record({
    etl: fc.record({
      ...leaf,
      reservable: fc.constant(true),
      reservations: rarely(3, { onExpiry: 'kill' }, { enforcement: 1 }),
      capacity: fc.constantFrom<unknown>('50%', '20%', { memory: 8192, vcores: 4 }),
    }),
    ml: fc.record({ ...parent, weight, queues: fc.record({ train: weighted, notebooks: weighted }) }),
    labs: fc.record({
      ...parent,
      autoCreate: fc.record({ expiry: fc.constantFrom(1, 2, 0), leaf: weighted }),
    }),
    spare: seldom(2, fc.record({ ...leaf, capacity: fc.constant('0%') })),
  });
  return fc.record({ ...settings, ...root, queues }).map((written) => JSON.stringify(written));
}

/** The settings that the plain walk knows. */
export const plainConfiguration = configurationWith(
  plainSettings,
  { ...plainQueueKeys, ...plainLeafKeys },
  plainQueueKeys,
  {},
);

function everythingWith(preemption: Keys, timeouts: number[], rootKeys: Keys = {}): fc.Arbitrary<string> {
  const starvationKeys = {
    minShareTimeout: rarely(2, ...timeouts),
    fairShareTimeout: fc.constantFrom(...timeouts),
  };
  return configurationWith(
    { ...plainSettings, ...otherSettings, preemption: fc.record({ ...preemptionKeys, ...preemption }) },
    { ...plainQueueKeys, ...plainLeafKeys, ...otherQueueKeys, ...otherLeafKeys, ...starvationKeys },
    { ...plainQueueKeys, ...otherQueueKeys, ...otherParentKeys },
    { root: fc.record({ ...otherParentKeys, ...rootKeys }) },
  );
}

/**
 * Every setting but `appExpiry`: apps' keep-alive calls are not in the log, so a restart rightly changes when
 * an app expires.
 */
export const anyConfiguration = everythingWith({ observeOnly: rarely(12, true) }, [0, 1], {
  idleGpuTimeout: rarely(2, 1, 2),
});

/**
 * Also without the settings that depend on what only the preemption service remembers: how long a queue has
 * been starved, and what it has observed. Nor `idleGpuTimeout`: a new scheduler must hear from all of a gang's nodes.
 */
export const restartableConfiguration = everythingWith({}, [0]);
