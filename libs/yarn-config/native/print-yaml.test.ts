import fc from 'fast-check';
import { type Configuration, type QueueConfiguration, builtInConfiguration } from '#lib/contracts';
import { translate } from '../translate';
import { printYaml } from './print-yaml';

function read(text: string): Configuration {
  return translate([{ name: 'a.yaml', text }]).config;
}

const awkward = [
  '2024',
  '7',
  '007',
  '1e3',
  '0x1F',
  'true',
  'null',
  'Null',
  'constructor',
  'queues',
  '-',
  '---',
];
const name = fc.oneof(fc.constantFrom(...awkward), fc.stringMatching(/^[a-zA-Z][\w-]{0,6}$/));
const names = fc.array(
  fc.oneof(
    name,
    name.map((group) => `@${group}`),
  ),
  { maxLength: 3 },
);
const text = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 8 }).map((inner) => `#${inner}:`);
const upTo = (max: number): fc.Arbitrary<number> => fc.double({ min: 1e-9, max, noNaN: true });

function queues(depth: number): fc.Arbitrary<QueueConfiguration[]> {
  const queue = fc.record(
    {
      name: fc.oneof(name, fc.constant('__proto__')),
      capacity: fc.oneof(
        upTo(25).map((percent) => ({ percent })),
        upTo(100).map((weight) => ({ weight })),
      ),
      max: upTo(100).map((percent) => ({ percent })),
      defaultPriority: fc.oneof(fc.integer({ min: -9, max: -1 }), fc.integer({ min: 1, max: 9 })),
      queues:
        depth === 0
          ? fc.constant<QueueConfiguration[]>([])
          : fc.oneof(fc.constant<QueueConfiguration[]>([]), queues(depth - 1)),
    },
    { requiredKeys: ['name', 'capacity', 'max', 'queues'], noNullPrototype: true },
  );
  return fc.uniqueArray(queue, { selector: (each) => each.name, minLength: 1, maxLength: 4 });
}

const settings = fc.record(
  {
    maxPriority: fc.nat(200),
    nodeExpiry: fc.oneof(
      fc.integer({ min: 100, max: 1e9 }).map((ms) => ms / 1000),
      fc.constantFrom(60, 7200),
    ),
    devices: fc.subarray(['tpu', 'fpga', 'gpu']),
    counted: fc.constantFrom('all', 'memory'),
    allocation: fc.record({
      minimum: fc.record({ memory: fc.integer({ min: 1, max: 9 }) }),
      maximum: fc.record({ vcores: fc.constantFrom(0.5, 8), licenses: fc.constant(3) }, { requiredKeys: [] }),
    }),
    admins: names,
    groups: fc.dictionary(name, names, { maxKeys: 3 }),
    workflowTagPrefix: text,
    retention: fc.record({ age: fc.nat(200_000), apps: fc.nat(9) }, { requiredKeys: [] }),
  },
  { requiredKeys: [] },
);

describe('printed YAML', () => {
  it('leaves out the native defaults', () => {
    expect(printYaml(builtInConfiguration)).toBe('queues:\n  default: {}\n');
    expect(
      printYaml(read('{nodeExpiry: 600, queues: {a: {capacity: 40%, max: 100%}, b: {weight: 1}}}')),
    ).toBe('nodeExpiry: 10m\nqueues:\n  a: { capacity: 40% }\n  b: {}\n');
  });

  it('translates back to the same configuration', () => {
    fc.assert(
      fc.property(settings, queues(2), text, (written, children, workflow) => {
        const config: Configuration = {
          ...read(JSON.stringify(written)),
          workflowPriorities: [
            { workflow: workflow.toLowerCase(), queue: `root.${children[0]?.name}`, priority: 3 },
          ],
          root: { ...builtInConfiguration.root, queues: children },
        };
        expect(read(printYaml(config))).toEqual(config);
      }),
      { seed: 20_251, numRuns: 200 },
    );
  });
});
