import fc from 'fast-check';
import type { Amounts, Request } from '#contracts';
import type { HeartbeatRequest } from './virtual-cluster';

// Few names and coarse sizes, so that requests meet, tie and compete.

type TaskRequest = NonNullable<Request<'app.submit'>['master']>;

/** Absent, but for one time in `oneIn`. */
export function seldom<Value>(oneIn: number, values: fc.Arbitrary<Value>): fc.Arbitrary<Value | undefined> {
  return fc.oneof(
    { withCrossShrink: true },
    { weight: oneIn - 1, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary: values },
  );
}

function resources(memory: number[], vcores: number[], extras: Amounts[]): fc.Arbitrary<Amounts> {
  return fc
    .tuple(fc.constantFrom(...memory), fc.constantFrom(...vcores), seldom(2, fc.constantFrom(...extras)))
    .map(([memory, vcores, extra]) => ({ memory, vcores, ...extra }));
}

export const nodes = fc.constantFrom('n1', 'n2', 'n3', 'n4', 'n5');
export const users = fc.constantFrom('alice', 'bob', 'carol');
export const apps = fc.nat(40).map((number) => `job${number}`);
export const taskNames = fc.constantFrom('a', 'b', 'c');
export const queues = fc.constantFrom(
  'etl',
  'train',
  'notebooks',
  'etl',
  'train',
  'spare',
  'labs.x',
  'labs.y.z',
);
const racks = fc.constantFrom('r1', 'r2');
const zones = fc.constantFrom('east', 'west');

export const heartbeat: fc.Arbitrary<HeartbeatRequest> = fc.record({
  resources: resources(
    [8192, 4096, 16384],
    [8, 4],
    [
      { gpu: 2, 'gpu.memory': 16 },
      { gpu: 4, 'gpu.memory': 8, licenses: 2 },
      { gpu: 2, 'gpu.memory': 8, 'gpu[1].memory': 40 },
      { gpu: 2 },
    ],
  ),
  devicesOut: seldom(4, fc.record({ gpu: fc.subarray([0, 1, 3]) })),
  partition: seldom(5, fc.constant('fast')),
  attributes: seldom(2, fc.record({ zone: zones })),
  rack: seldom(2, racks),
  boot: seldom(2, fc.constantFrom('one', 'two')),
  healthy: seldom(10, fc.constant(false)),
  agent: fc.constantFrom(true, true, false),
});

const relaxedTask: fc.Arbitrary<TaskRequest> = fc.record({
  count: fc.integer({ min: 1, max: 8 }),
  resources: resources(
    [1024, 512, 2048, 6144, 3072],
    [1, 0.5, 3],
    [
      { gpu: 1 },
      { gpu: 2 },
      { gpu: 0.5 },
      { gpu: 0.25, 'gpu.memory': 6 },
      { 'gpu.memory': 4 },
      { 'gpu.memory': 8 },
      { gpu: 0.333 },
      { gpu: 2, 'gpu.memory': 5 },
      { 'gpu[1]': 0.5 },
      { licenses: 1 },
    ],
  ),
  command: seldom(3, fc.constant(['work'])),
  partition: seldom(6, fc.constant('fast')),
  attributes: seldom(6, fc.record({ zone: fc.tuple(zones) })),
  avoid: seldom(6, fc.tuple(nodes)),
  nodes: seldom(6, fc.tuple(nodes)),
  racks: seldom(8, fc.tuple(racks)),
  retries: seldom(2, fc.nat(2)),
  maxFailures: seldom(3, fc.nat(2)),
  maxRunning: seldom(5, fc.integer({ min: 1, max: 3 })),
  maxRuntime: seldom(3, fc.constantFrom(1, 3, 5)),
  onePerNode: seldom(5, fc.constant(true)),
});

export const task: fc.Arbitrary<TaskRequest> = fc
  .tuple(relaxedTask, fc.boolean())
  .map(([spec, strict]) => (strict && (spec.nodes ?? spec.racks) ? { ...spec, relaxLocality: false } : spec));

export const taskOrGang: fc.Arbitrary<TaskRequest> = fc.oneof(
  { weight: 3, arbitrary: task },
  {
    weight: 1,
    arbitrary: task.map(({ resources: { memory: _memory, ...resources } = {}, ...spec }) => ({
      ...spec,
      resources,
    })),
  },
  {
    weight: 1,
    arbitrary: fc
      .tuple(task, fc.array(fc.nat(7), { maxLength: 6 }))
      .map(([spec, indexes]) => ({ ...spec, indexes: indexes.map((index) => index % spec.count!) })),
  },
  {
    weight: 1,
    arbitrary: task.map((spec) => ({
      ...spec,
      count: Math.ceil(spec.count! / 2),
      gang: true,
      maxRunning: undefined,
      maxFailures: undefined,
    })),
  },
);

export function submissionOf(tasks: fc.Arbitrary<TaskRequest>): fc.Arbitrary<Request<'app.submit'>> {
  return fc.record({
    id: apps,
    queue: fc.option(queues, { nil: undefined, freq: 8 }),
    lifetime: seldom(8, fc.constantFrom(2, 5)),
    priority: seldom(2, fc.nat(3)),
    open: seldom(4, fc.constant(true)),
    master: seldom(2, fc.record({ resources: resources([512, 2048], [1], [{}]), retries: fc.nat(1) })),
    tasks: fc
      .array(tasks, { minLength: 1, maxLength: 2 })
      .map((tasks) => tasks.map((spec, place) => ({ ...spec, name: 'ab'[place] }))),
  });
}

/** Its window is in seconds from when it is sent. */
export const booking = fc.record({
  id: fc.nat(12).map((number) => `booking${number}`),
  after: fc.nat(3),
  within: fc.constantFrom(3, 6),
  stages: fc.array(
    fc.record({
      resources: resources([1024, 2048], [0.5], [{}, {}, { gpu: 0.5 }]),
      count: fc.integer({ min: 1, max: 3 }),
      gang: fc.boolean(),
      duration: fc.constantFrom(1, 3),
    }),
    { minLength: 1, maxLength: 2 },
  ),
  interpreter: seldom(2, fc.constantFrom('any', 'all', 'order', 'order-no-gap')),
  prefer: seldom(4, fc.constant('late' as const)),
  every: seldom(4, fc.constantFrom(6, 6, 6, 86_400)),
  timeZone: seldom(2, fc.constantFrom('Europe/Berlin', 'America/New_York')),
});

/** A window of a few seconds, from now or soon. It always ends, so that nothing waits for ever. */
export const maintenance = fc.record({
  id: nodes,
  after: fc.constantFrom(undefined, 1, 2, 4),
  lasts: fc.integer({ min: 1, max: 3 }),
  gpus: seldom(2, fc.subarray([0, 1], { minLength: 1 })),
  timeout: seldom(3, fc.nat(1)),
});

export function maintenanceAt(
  { id, after, lasts, gpus, timeout }: typeof maintenance extends fc.Arbitrary<infer Drawn> ? Drawn : never,
  nowMs: number,
): Request<'node.update'> {
  const timeIn = (seconds: number): string => new Date(nowMs + seconds * 1000).toISOString();
  const terms = gpus ? { devices: { gpu: gpus } } : { timeout };
  const at = after === undefined ? undefined : timeIn(after);
  return { id, drain: true, at, until: timeIn((after ?? 0) + lasts), reason: 'repairs', ...terms };
}
