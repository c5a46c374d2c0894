import fc from 'fast-check';
import type { Amounts, Request } from '#lib/contracts';
import type { HeartbeatRequest } from './virtual-cluster';

// Few names and coarse sizes, so that requests meet, tie and compete.

type TaskRequest = NonNullable<Request<'app.submit'>['master']>;

/** Absent, but for one time in `oneIn`. */
function seldom<Value>(oneIn: number, values: fc.Arbitrary<Value>): fc.Arbitrary<Value | undefined> {
  return fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: values });
}

function resources(memory: number[], vcores: number[], extras: Amounts[]): fc.Arbitrary<Amounts> {
  return fc
    .tuple(fc.constantFrom(...memory), fc.constantFrom(...vcores), seldom(2, fc.constantFrom(...extras)))
    .map(([memory, vcores, extra]) => ({ memory, vcores, ...extra }));
}

export const nodes = fc.constantFrom('n1', 'n2', 'n3', 'n4', 'n5');
export const users = fc.constantFrom('alice', 'bob');
export const apps = fc.nat(40).map((number) => `job${number}`);
export const taskNames = fc.constantFrom('a', 'b', 'c');
const zones = fc.constantFrom('east', 'west');

export const heartbeat: fc.Arbitrary<HeartbeatRequest> = fc.record({
  resources: resources(
    [8192, 4096, 16384],
    [8, 4],
    [
      { gpu: 2, 'gpu.memory': 16 },
      { gpu: 4, 'gpu.memory': 8, licenses: 2 },
    ],
  ),
  partition: seldom(5, fc.constant('fast')),
  attributes: seldom(2, fc.record({ zone: zones })),
  boot: seldom(2, fc.constantFrom('one', 'two')),
  healthy: seldom(10, fc.constant(false)),
  agent: fc.constantFrom(true, true, false),
});

export const task: fc.Arbitrary<TaskRequest> = fc.record({
  count: fc.integer({ min: 1, max: 6 }),
  resources: resources(
    [1024, 512, 2048, 6144],
    [1, 0.5, 3],
    [
      { gpu: 1 },
      { gpu: 2 },
      { gpu: 0.5 },
      { gpu: 0.25, 'gpu.memory': 6 },
      { 'gpu.memory': 4 },
      { 'gpu[1]': 0.5 },
      { licenses: 1 },
    ],
  ),
  command: seldom(3, fc.constant(['work'])),
  partition: seldom(6, fc.constant('fast')),
  attributes: seldom(6, fc.record({ zone: fc.tuple(zones) })),
  avoid: seldom(6, fc.tuple(nodes)),
  retries: seldom(2, fc.nat(2)),
  maxFailures: seldom(3, fc.nat(2)),
  maxRunning: seldom(5, fc.integer({ min: 1, max: 3 })),
  maxRuntime: seldom(5, fc.constantFrom(1, 3)),
});

export const submission: fc.Arbitrary<Request<'app.submit'>> = fc.record({
  id: apps,
  queue: fc.constantFrom('etl', 'train', 'notebooks', 'spare'),
  priority: seldom(2, fc.nat(3)),
  open: seldom(4, fc.constant(true)),
  master: seldom(5, fc.record({ resources: resources([512], [1], [{}]), retries: fc.nat(1) })),
  tasks: fc
    .array(task, { minLength: 1, maxLength: 2 })
    .map((tasks) => tasks.map((spec, place) => ({ ...spec, name: 'ab'[place] }))),
});

const max = fc.constantFrom('100%', '100%', '75%', '50%');
const weighted = fc.record({ weight: fc.integer({ min: 1, max: 3 }), max });

/** JSON, which is YAML too. */
export const configuration: fc.Arbitrary<string> = fc
  .record({
    nodeExpiry: fc.constant('2s'),
    counted: seldom(4, fc.constant('memory')),
    retention: seldom(2, fc.constantFrom({ apps: 1, containers: 2 }, { age: '2s' })),
    queues: fc.record({
      etl: fc.record({ capacity: fc.constantFrom('50%', '20%'), max }),
      ml: fc.record({
        weight: fc.constant(1),
        max,
        queues: fc.record({ train: weighted, notebooks: weighted }),
      }),
      spare: seldom(2, fc.record({ capacity: fc.constant('0%'), max })),
    }),
  })
  .map((settings) => JSON.stringify(settings));
