import fc from 'fast-check';
import {
  type AutoCreation,
  type Configuration,
  type QueueConfiguration,
  type QueueRules,
  builtInConfiguration,
} from '#contracts';

/** One generator for every key, so a new setting does not compile until it has one. */
type Generators<Model> = { [Key in keyof Required<Model>]: fc.Arbitrary<Required<Model>[Key]> };

const all = <Model>(model: { [Key in keyof Model]: fc.Arbitrary<Model[Key]> }) =>
  fc.record<Model>(model, { noNullPrototype: true }) as fc.Arbitrary<Model>;
const some = <Model>(model: { [Key in keyof Model]: fc.Arbitrary<Model[Key]> }) =>
  fc.record<Model>(model, { requiredKeys: [], noNullPrototype: true }) as fc.Arbitrary<Partial<Model>>;
const both = <A, B>(a: fc.Arbitrary<A>, b: fc.Arbitrary<B>) =>
  fc.tuple(a, b).map(([x, y]) => ({ ...x, ...y }));

// Names that YAML, JavaScript or the printer could take for something else.
const awkward = '2024 007 1e3 0x1F true null Null constructor queues - --- percent weight resources age none';
const name = fc.oneof(fc.constantFrom(...awkward.split(' ')), fc.stringMatching(/^[a-zA-Z][\w-]{0,6}$/));
const byName = <Value>(value: fc.Arbitrary<Value>, key = name) =>
  fc.dictionary(key, value, { maxKeys: 2, noNullPrototype: true });
const people = fc.array(
  fc.oneof(
    name,
    name.map((group) => `@${group}`),
    fc.constant('*'),
  ),
  { maxLength: 3 },
);
const text = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 8 }).map((inner) => `#${inner}:`);
const upTo = (max: number) =>
  fc.oneof(fc.constantFrom(0, 1, max), fc.double({ min: 1e-9, max, noNaN: true }));
const percent = (max = 100) => upTo(max).map((percent) => ({ percent }));
const weight = upTo(100).map((weight) => ({ weight }));
const positiveSeconds = fc.oneof(
  fc.integer({ min: 100, max: 1e9 }).map((ms) => ms / 1000),
  fc.constantFrom(60, 7200),
);
const seconds = fc.oneof(fc.constant(0), positiveSeconds);
const priority = fc.integer({ min: -2, max: 2 });
const amounts = some({
  memory: fc.integer({ min: 1, max: 4096 }),
  vcores: fc.constantFrom(0.5, 8),
  percent: fc.constant(3),
});
const partition = fc.constantFrom('fast', 'percent');
const portions = <Portion>(portion: fc.Arbitrary<Portion>) =>
  byName(portion, fc.constantFrom('memory', 'gpu', 'weight')).map((resources) => ({ resources }));
const capacity = fc.oneof(percent(25), weight, portions(fc.oneof(fc.nat(9), percent(25), weight)));
const max = fc.oneof(percent(), portions(fc.oneof(fc.nat(9), percent())));

const budget = both(
  all({
    hours: fc.constantFrom<Record<string, number>>({ gpu: 0.002 }, { memory: 2048, vcores: 1e9, weight: 3 }),
    per: fc.constantFrom('day' as const, 'week' as const, 'month' as const),
  }),
  some({ whenSpent: fc.constant('borrow' as const) }),
);

const anywhere = {
  capacity,
  max,
  maxOf: fc.constant('partition' as const),
  min: amounts,
  partitions: byName(some({ capacity, max, masterLimit: percent() }), partition),
  state: fc.constant('stopped' as const),
  priority,
  defaultPriority: priority,
  priorityAcl: fc.array(both(all({ who: people, max: priority }), some({ default: priority })), {
    maxLength: 2,
  }),
  submit: people,
  administer: people,
  maxApps: fc.nat(9),
  maxParallelApps: fc.nat(9),
  halfLife: seconds,
  budget,
  userBudget: budget,
  order: fc.constantFrom('fifo', 'fair', 'fair-memory'),
  queueOrder: fc.constantFrom('utilization', 'priority', 'fair', 'fair-memory'),
  sizeBasedWeight: fc.boolean(),
  userLimit: fc.oneof(
    fc.constant('none' as const),
    both(all({ minimum: percent() }), some({ factor: upTo(9) })),
  ),
  userMax: amounts,
  userWeights: byName(upTo(2), fc.constantFrom('age', 'percent')),
  masterLimit: fc.oneof(fc.constant('none' as const), percent(50)),
  maxAllocation: amounts,
  maxLifetime: fc.constantFrom(0, 90, 7200),
  defaultLifetime: fc.constantFrom(0, 0.5, 60),
  maxRuntime: fc.constantFrom(0, 90, 7200),
  defaultRuntime: fc.constantFrom(0, 0.5, 60),
  defaultResources: fc.constantFrom({ vcores: 0.5 }, { vcores: 0 }, { seats: 1 }),
  defaultPerGpu: fc.constantFrom({ vcores: 0.5 }, { seats: 2 }),
  defaultPartition: fc.constantFrom('', 'fast'),
  maxAppsByCapacity: fc.nat(2),
  preemptable: fc.boolean(),
  preemptableWithin: fc.boolean(),
  minShareTimeout: fc.oneof(fc.constant('none' as const), seconds),
  fairShareTimeout: fc.oneof(fc.constant('none' as const), seconds),
  fairShareThreshold: percent(),
};

function creation(levels: number): fc.Arbitrary<AutoCreation> {
  const parent = levels === 0 ? some(anywhere) : some({ ...anywhere, autoCreate: creation(levels - 1) });
  return all({
    maxQueues: fc.nat(9),
    depth: fc.constantFrom(1, 2),
    expiry: seconds,
    leaf: some(anywhere),
    parent,
  });
}

export const queueSettings: Generators<QueueRules> = {
  ...anywhere,
  allowedPartitions: fc.constantFrom(['fast'], ['percent', 'fast']),
  parent: fc.constant(true),
  autoCreate: creation(1),
  reservable: fc.constant(true),
  reservations: some({
    submit: people,
    list: people,
    administer: people,
    userMax: percent(),
    userAverage: percent(),
    window: fc.constantFrom(1, 90, 86_400),
    onExpiry: fc.constant('kill' as const),
    enforcement: fc.constantFrom(0, 0.5, 3600),
  }),
};

function queues(depth: number): fc.Arbitrary<QueueConfiguration[]> {
  const { allowedPartitions, parent, autoCreate, reservable, reservations } = queueSettings;
  const own = both(some(anywhere), all({ name: fc.oneof(name, fc.constant('__proto__')), capacity, max }));
  const childless = fc.oneof(
    some({ allowedPartitions }),
    both(all({ reservable }), some({ reservations, allowedPartitions })),
    some({ parent, autoCreate }),
  );
  const kinds: fc.Arbitrary<{ queues: QueueConfiguration[] }>[] = [
    childless.map((rest) => ({ ...rest, queues: [] })),
  ];
  if (depth > 0) kinds.push(all({ queues: queues(depth - 1) }));
  return fc.uniqueArray(both(own, fc.oneof(...kinds)), {
    selector: (each) => each.name,
    minLength: 1,
    maxLength: 2,
  });
}

const mapping = some({
  user: name,
  group: name,
  appName: text,
  queue: fc.constantFrom('%user', 'root.%primary_group.%application'),
  create: fc.constant(false as const),
  createParent: fc.constant(false as const),
  otherwise: fc.constantFrom('default', 'reject'),
});

const atLeastOne = fc.integer({ min: 1, max: 9 });

const clusterSettings: Generators<Omit<Configuration, 'workflowPriorities'>> = {
  maxPriority: fc.nat(200),
  nodeExpiry: positiveSeconds,
  agentExpiry: positiveSeconds,
  devices: fc.subarray(['tpu', 'fpga', 'gpu']),
  counted: fc.constantFrom('all', 'memory'),
  allocation: all({
    minimum: amounts.map((least) => ({ ...builtInConfiguration.allocation.minimum, ...least })),
    increment: amounts.map((step) => ({ ...builtInConfiguration.allocation.increment, ...step })),
    maximum: some({ vcores: fc.constantFrom(8, 9), licenses: fc.nat(3) }),
  }),
  admins: people,
  auditors: people,
  groups: byName(fc.array(name, { maxLength: 3 })),
  primaryGroups: byName(name),
  mappings: fc.array(mapping, { maxLength: 3 }),
  mappingsOverride: fc.boolean(),
  sharedPartitions: fc.array(partition, { maxLength: 2 }),
  partitionCapacity: fc.constantFrom('same', 'zero'),
  maxParallelAppsByUser: byName(fc.nat(9), fc.oneof(name, fc.constant('*'))),
  atLimit: fc.constantFrom('skip', 'wait'),
  placement: fc.constantFrom('usable', 'pack', 'spread'),
  taskOrder: fc.constantFrom('any', 'strict', 'possible'),
  masterLimitOf: fc.constantFrom('reach', 'fair-share'),
  headroom: fc.constantFrom('limits', 'fair-share'),
  locality: all({ nodeWait: seconds, rackWait: seconds }),
  holds: both(
    all({
      after: seconds,
      lapse: positiveSeconds,
      perApp: fc.oneof(fc.nat(40), percent()),
      least: amounts,
      counted: fc.boolean(),
      belowShareOnly: fc.boolean(),
    }),
    some({ strictAfter: seconds }),
  ),
  preemption: all({
    enabled: fc.boolean(),
    observeOnly: fc.boolean(),
    grace: seconds,
    interval: fc.constantFrom(0.05, 3, 3600),
    minRuntime: seconds,
    entitlement: fc.constantFrom('guarantee', 'fair-share'),
    utilization: percent(),
    perRound: percent(),
    pace: percent(),
    deadZone: percent(),
    conservative: fc.boolean(),
    defragment: fc.boolean(),
    balanceGrace: seconds,
    queuePriorityWait: seconds,
    withinQueue: fc.constantFrom('off', 'user-limit', 'priority'),
    withinQueueFrom: percent(),
    withinQueuePerRound: percent(),
  }),
  capacityAboveMax: fc.constantFrom('lower', 'keep'),
  appExpiry: seconds,
  drainTimeout: seconds,
  workflowTagPrefix: text.map((prefix) => prefix.toLowerCase()),
  retention: all({ age: seconds, apps: fc.nat(9), containers: fc.nat(9), payloads: seconds }),
  perUser: some({
    apps: atLeastOne,
    queues: atLeastOne,
    requestsPerSecond: atLeastOne,
    backlog: atLeastOne,
    waits: atLeastOne,
  }),
  root: both(
    some({ ...anywhere, autoCreate: queueSettings.autoCreate }),
    all({ name: fc.constant('root'), capacity: fc.constant({ percent: 100 }), max, queues: queues(2) }),
  ),
};

/** Valid, but not in canonical form. */
export const configurations: fc.Arbitrary<Configuration> = fc
  .tuple(all(clusterSettings), text)
  .map(([config, workflow]) => ({
    ...config,
    workflowPriorities: [
      { workflow: workflow.toLowerCase(), queue: `root.${config.root.queues[0]?.name}`, priority: 3 },
    ],
  }));
