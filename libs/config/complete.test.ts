import { complete } from './complete';
import { type ConfigurationDraft, emptyDraft, mergeDrafts } from './draft';
import { readNative } from './native/read-native';
import { Source } from './source';
import { translate } from './translate';
import { Findings } from './validate/findings';

const read = (text: string) => translate([{ name: 'a.yaml', text }]);

describe('the canonical form', () => {
  it.each([
    [
      'queues: {a: {state: running, parent: false, halfLife: 0, min: {memory: 0}, masterLimit: 50%}}',
      'queues: {a: {}}',
    ],
    ['root: {order: fair}\nqueues: {a: {order: drf}}', 'root: {order: fair}\nqueues: {a: {}}'],
    [
      'root: {userWeights: {x: 2}}\nqueues: {a: {userWeights: {x: 2, y: 1, z: 3}}}',
      'root: {userWeights: {x: 2}}\nqueues: {a: {userWeights: {z: 3}}}',
    ],
    [
      'allocation: {maximum: {vcores: 8}}\nqueues: {a: {maxAllocation: {vcores: 8}}}',
      'allocation: {maximum: {vcores: 8}}\nqueues: {a: {}}',
    ],
    [
      `queues: {a: {maxApps: 1, submit: [b, '*'], administer: [b, a]}}`,
      `queues: {a: {administer: [a, b], submit: ['*'], maxApps: 1}}`,
    ],
    [
      'queues: {a: {parent: true, autoCreate: {leaf: {weight: 1, order: fifo}}}}',
      'queues: {a: {autoCreate: true}}',
    ],
    ['queues: {a: {partitions: {y: {weight: 1}, x: {max: 100%}}}}', 'queues: {a: {partitions: {x: , y: }}}'],
    [
      `mappings: [{queue: default, user: '*', create: true, otherwise: next}]`,
      'mappings: [{queue: default}]',
    ],
  ])('of %j is that of %j', (one, other) => {
    expect(JSON.stringify(read(one).config)).toBe(JSON.stringify(read(other).config));
  });

  it('keeps what an auto-created leaf would not inherit from an auto-created parent', () => {
    const { root } = read('root: {autoCreate: {leaf: {order: fifo}, parent: {order: fair}}}').config;
    expect(root.autoCreate).toMatchObject({ leaf: { order: 'fifo' }, parent: { order: 'fair' } });
  });

  const withQueue = (settings: ConfigurationDraft['root']['settings']): ConfigurationDraft => ({
    ...emptyDraft(),
    root: { name: 'root', settings: {}, queues: [{ name: 'a', settings, queues: [] }] },
  });

  it('raises a share that would round to nothing', () => {
    const { root } = complete(withQueue({ capacity: { percent: 1e-12 } }), new Findings());
    expect(root.queues[0]?.capacity).toEqual({ percent: 1e-9 });
  });

  it("lets YAML set another file's setting back to its default", () => {
    const findings = new Findings();
    const over = readNative(new Source({ name: 'a.yaml', text: 'queues: {a: {state: running}}' }), findings);
    const { root } = complete(mergeDrafts(withQueue({ state: 'stopped', maxApps: 3 }), over), findings);
    expect(root.queues[0]).toStrictEqual(read('queues: {a: {maxApps: 3}}').config.root.queues[0]);
  });
});

describe('the checks across settings', () => {
  it.each([
    [
      'queues: {a: {partitions: {x: {capacity: 60%}}}, b: {partitions: {x: {capacity: 60%}}}}',
      /in partition x add up to 120%/,
    ],
    ['queues: {a: {capacity: {vcores: 60%}}, b: {capacity: 60%}}', /for vcores add up to 120%/],
    [
      'allocation: {maximum: {vcores: 4}}\nqueues: {a: {maxAllocation: {vcores: 8}}}',
      /:2: queue root.a: .*8, is above the cluster's/,
    ],
    ['root: {maxLifetime: 1m}\nqueues: {a: {defaultLifetime: 2m}}', /120 s, is above its maxLifetime, 60 s/],
    ['queues: {a: {allowedPartitions: [x], defaultPartition: y}}', /"y", which it may not use/],
    [
      `root: {allowedPartitions: [x]}\nqueues: {a: {allowedPartitions: ['*']}}`,
      /"\*", which those of root lack/,
    ],
    ['queues: {a: {parent: true, reservable: true}}', /only a leaf can be reservable/],
    ['root: {autoCreate: {leaf: {parent: true}}}', /would make parents/],
    ['mappings:\n- {queue: default}\n- {queue: nowhere}', /:3: mapping 2: "nowhere" is no queue/],
    ['mappings: [{queue: root}]', /is a parent/],
    ['mappings: [{queue: x}]\nqueues: {a: {queues: {x: }}, x: }', /several queues/],
    ['mappings: [{queue: root.%usr}]', /unknown variable "%usr"/],
    ['mappings: [{user: eve}]', /either a queue or reject: true/],
  ])('refuse %j', (text, problem) => {
    expect(() => read(text)).toThrow(problem);
  });

  it.each([
    ['queues: {a: {min: {memory: 2Gi}, max: {memory: 1Gi}}}', /min of memory, 2048, is above its max/],
    [
      'allocation: {minimum: {memory: 1Gi}}\nroot: {maxAllocation: {memory: 512}}',
      /below the minimum allocation/,
    ],
    [
      'queues: {a: {allowedPartitions: [], partitions: {x: {}}}}',
      /share of partition "x", which it may not use/,
    ],
    ['queues: {a: {priority: 2}}', /set queueOrder: priority on root/],
    ['root: {priorityAcl: [{who: [a], max: 1}]}', /priorityAcl is not inherited/],
    [
      'root: {autoCreate: {leaf: {maxLifetime: 1, defaultLifetime: 2}}}',
      /autoCreate.leaf: its defaultLifetime/,
    ],
    ['mappings: [{queue: root.users.%user}]', /"root.users" is no parent/],
    [
      `queues:\n  a:\n    submit: ['@ops']\n    administer: ['@ops']`,
      /:3: queue root.a: submit names the group "ops"/,
    ],
    ['mappings: [{group: ops, reject: true}]', /mapping 1 names the group "ops"/],
  ])('warn of %j', (text, warning) => {
    expect(read(text).warnings).toEqual([expect.stringMatching(warning)]);
  });

  it.each([
    'root: {defaultLifetime: 2h}\nqueues: {a: {maxLifetime: 1h}}',
    'root: {defaultPartition: x}\nqueues: {a: {allowedPartitions: []}}',
    'mappings: [{queue: users.ann}, {queue: users.%primary_group.%user}]\nqueues: {users: {autoCreate: true}}',
  ])('pass %j', (text) => {
    expect(read(text).warnings).toEqual([]);
  });

  it('report all at once, each at its line', () => {
    const text =
      'mappings: [{queue: x}]\nqueues:\n  a:\n    maxLifetime: 1\n    defaultLifetime: 2\n    weight: heavy';
    expect(() => read(text)).toThrow(/^a.yaml:6: .*\na.yaml:5: .*\na.yaml:1: .*$/);
  });
});
