import { type Values, children, read, settingsOf } from '../../../../test/support/hadoop-files';
import { printYaml } from '../../native/print-yaml';
import { translate } from '../../translate';

const tree = { ...children('1w', '1w'), 'root.q0.queues': 'x', 'root.q0.x.capacity': '1w' };
const site = { 'yarn.acl.enable': true, 'yarn.cluster.max-application-priority': 6 };
const limit = (percent: number, factor?: number) => ({ minimum: { percent }, ...(factor && { factor }) });
const v2 = 'auto-queue-creation-v2';

/** Also checks that the YAML of an import means the same. */
function imported(values: Values, ...autoCreated: string[]) {
  const translation = read({ ...tree, ...values }, site);
  expect(translate([{ name: 'a.yaml', text: printYaml(translation.config) }]).config).toEqual(
    translation.config,
  );
  return { ...translation, queues: settingsOf(translation, ...autoCreated) };
}

describe('a leaf', () => {
  it.each<[Values, object]>([
    [
      {},
      { userLimit: limit(100, 1), masterLimit: { percent: 10 }, order: 'fifo', maxAppsByCapacity: 10_000 },
    ],
    [{ 'minimum-user-limit-percent': 20, 'user-limit-factor': '2.0' }, { userLimit: limit(20, 2) }],
    [
      {
        'minimum-user-limit-percent': 20,
        'root.q0.x.minimum-user-limit-percent': 15,
        'root.q0.x.user-limit-factor': 1.5,
      },
      { userLimit: limit(15, 1.5) },
    ],
    [
      { 'root.q0.user-limit-factor': 5, 'root.q0.maximum-am-resource-percent': 1 },
      { userLimit: limit(100, 1), masterLimit: { percent: 10 } },
    ],
    [{ 'maximum-am-resource-percent': 0.07 }, { masterLimit: { percent: 7 } }],
    [{ 'root.q0.x.maximum-am-resource-percent': -1 }, { masterLimit: { percent: 0 } }],
    [{ 'root.q0.x.maximum-am-resource-percent': 50 }, { masterLimit: undefined }],
    [
      {
        'root.q0.accessible-node-labels.red.capacity': '1w',
        'root.q0.x.accessible-node-labels.red.maximum-am-resource-percent': 0.3,
      },
      { written: { partitions: { red: { masterLimit: { percent: 30 } } } } },
    ],
    [
      {
        'user-limit-factor': 2,
        'minimum-user-limit-percent': 25,
        'root.user-settings.a.b.weight': 2,
        'root.q0.x.user-settings.c.weight': 0.5,
      },
      {
        userWeights: new Map([
          ['a.b', 2],
          ['c', 0.5],
        ]),
      },
    ],
    [
      {
        'root.q0.x.ordering-policy': 'fair',
        'root.q0.x.ordering-policy.fair.enable-size-based-weight': true,
      },
      { order: 'fair-memory', sizeBasedWeight: true },
    ],
    [
      { 'root.ordering-policy': 'priority-utilization', 'root.q0.x.priority': 3 },
      { parent: { queueOrder: 'priority' }, written: { priority: 3 } },
    ],
    [{ 'maximum-applications': 50, 'global-queue-max-application': 70 }, { written: { maxApps: 50 } }],
    [
      { 'global-queue-max-application': 70, 'root.q0.x.maximum-applications': 0 },
      { written: { maxApps: 0 } },
    ],
    [
      { 'max-parallel-apps': 5, 'root.max-parallel-apps': 99, 'root.q0.max-parallel-apps': 9 },
      { written: { maxParallelApps: 5 }, parent: { written: { maxParallelApps: 9 } } },
    ],
    [
      { 'root.maximum-application-lifetime': 60, 'root.q0.default-application-lifetime': 30 },
      { maxLifetime: 60, defaultLifetime: 30 },
    ],
    [
      { 'root.maximum-application-lifetime': 60, 'root.q0.maximum-application-lifetime': 0 },
      { maxLifetime: 0, defaultLifetime: 0 },
    ],
    [{ 'root.q0.default-application-lifetime': 30 }, { maxLifetime: 0, defaultLifetime: 0 }],
    [
      { 'root.q0.maximum-allocation-mb': 2048, 'root.q0.x.maximum-allocation-vcores': 2 },
      { maxAllocation: { memory: 2048, vcores: 2 } },
    ],
    [
      { 'root.q0.maximum-allocation-mb': 2048, 'root.q0.x.maximum-allocation': 'memory-mb=4Gi, vcores=1' },
      { maxAllocation: { memory: 4096, vcores: 1 } },
    ],
    [{ 'root.q0.state': 'stopped' }, { stopped: true }],
    [{ 'root.q0.x.reservable': true }, { leaf: true, written: { reservable: true } }],
    [{ 'root.q0.default-node-label-expression': 'red' }, { defaultPartition: 'red' }],
    [
      { 'root.q0.default-node-label-expression': 'red', 'root.q0.x.accessible-node-labels': 'red' },
      { defaultPartition: '' },
    ],
    [
      { 'root.q0.default-node-label-expression': 'red', 'root.q0.x.default-node-label-expression': ' ' },
      { defaultPartition: '' },
    ],
    [
      { 'root.q0.x.acl_submit_applications': ' eng', 'root.q0.x.acl_administer_queue': 'ann,bob ops' },
      {
        written: { submit: ['@eng'], administer: expect.arrayContaining(['ann', 'bob', '@ops']) as unknown },
      },
    ],
    [
      {
        'root.q0.x.acl_application_max_priority':
          '[user=ann max_priority=9 default_priority=2] [group=ops max_priority=1]',
      },
      {
        written: {
          priorityAcl: [
            { who: ['ann'], max: 6, default: 2 },
            { who: ['@ops'], max: 1, default: 0 },
          ],
        },
      },
    ],
  ])('follows %j', (values, expected) => {
    expect(imported(values).queues['root.q0.x']).toMatchObject(expected);
  });

  it('has no factor at -1', () => {
    expect(imported({ 'root.q1.user-limit-factor': -1 }).queues['root.q1']?.userLimit).toEqual(limit(100));
  });
});

test('the scheduler takes limits by user, and locality delays as waits', () => {
  const { config } = imported({
    'user.max-parallel-apps': 3,
    'user.a.b.max-parallel-apps': 7,
    'node-locality-delay': -1,
    'rack-locality-additional-delay': 20,
  });
  expect(config).toMatchObject({
    maxParallelAppsByUser: { '*': 3, 'a.b': 7 },
    locality: { nodeWait: 0, rackWait: 1 },
  });
});

describe('ACLs', () => {
  const acls = { 'root.q0.acl_submit_applications': 'ann', 'root.q1.acl_submit_applications': 'bob' };
  const about = (warnings: string[]) => warnings.filter((warning) => warning.includes('acl_'));

  it('are left out, with one warning, until they are enabled', () => {
    const { config, warnings } = read({ ...tree, ...acls });
    expect(JSON.stringify(config)).not.toContain('submit');
    expect(about(warnings)).toEqual([expect.stringContaining('until yarn.acl.enable is true')]);
  });

  it("keep nobody out while root's is unset", () => {
    const { config, warnings } = imported(acls);
    expect(config.root.submit).toEqual(['*']);
    expect(config.root.administer).toBeUndefined();
    expect(about(warnings)).toEqual([
      expect.stringContaining('where YARN lets everyone'),
      expect.stringContaining('keeps nobody out'),
    ]);
  });

  it('take a single space for nobody', () => {
    const { config, warnings } = imported({
      ...acls,
      'root.acl_submit_applications': ' ',
      'root.acl_administer_queue': ' ',
    });
    expect([config.root.submit, about(warnings)]).toEqual([[], []]);
  });
});

describe('an auto-created queue', () => {
  it('has the template of v1, over the ordinary defaults', () => {
    const { queues } = imported(
      { 'root.q1.auto-create-child-queue.enabled': true, 'root.q1.leaf-queue-template.capacity': 20 },
      'root.q1.ann',
    );
    expect(queues['root.q1']?.written.autoCreate).toMatchObject({ depth: 1, expiry: 0, maxQueues: 1000 });
    expect(queues['root.q1.ann']).toMatchObject({
      userLimit: limit(100, 1),
      written: { capacity: { percent: 20 } },
    });
  });

  it('has no user factor and no master limit under v2, on both levels', () => {
    const { queues } = imported({ [`root.q1.${v2}.enabled`]: true }, 'root.q1.ml', 'root.q1.ml.ann');
    expect(queues['root.q1']?.written.autoCreate).toMatchObject({ depth: 2, expiry: 300 });
    expect(queues['root.q1.ml']?.written.autoCreate?.depth).toBe(1);
    expect(queues['root.q1.ml.ann']?.userLimit).toEqual(limit(100));
    expect(queues['root.q1.ml.ann']?.masterLimit).toEqual({ percent: 100 });
  });

  it("takes its own kind's template first, and then the most exact path", () => {
    const autoCreated = ['root.q1.ann', 'root.q1.ml', 'root.q1.ml.bob'];
    const { queues, warnings } = imported(
      {
        [`root.q1.${v2}.enabled`]: true,
        [`root.q1.${v2}.template.capacity`]: '2w',
        [`root.*.${v2}.template.capacity`]: '9w',
        [`root.*.${v2}.leaf-template.capacity`]: '3w',
        [`root.q1.*.${v2}.template.capacity`]: '4w',
        [`root.q1.${v2}.template.${v2}.queue-auto-removal.enable`]: false,
      },
      ...autoCreated,
    );
    expect(autoCreated.map((path) => queues[path]?.written.capacity)).toEqual([
      { weight: 3 },
      { weight: 2 },
      { weight: 4 },
    ]);
    expect(queues['root.q1']?.written.autoCreate?.expiry).toBe(0);
    expect(warnings.join()).not.toContain('no effect');
  });

  it('is not made beside percents in legacy mode', () => {
    const { config, warnings } = read({ ...children(100), [`root.${v2}.enabled`]: true });
    expect(config.root.autoCreate).toBeUndefined();
    expect(warnings[0]).toContain('makes no queues');
  });
});

test.each<[Values, RegExp]>([
  [
    { 'root.q0.state': 'STOPPED', 'root.q0.x.state': 'RUNNING' },
    /cs.xml:8: queue root.q0.x: is RUNNING under a stopped/,
  ],
  [{ 'root.q1.state': 'DRAINING' }, /RUNNING or STOPPED/],
  [{ 'root.q0.ordering-policy': 'fair' }, /as this queue is a parent/],
  [{ 'root.q1.ordering-policy': 'utilization' }, /as this queue is a leaf/],
  [{ 'root.q0.reservable': true }, /only a leaf can be reservable/],
  [{ 'root.q1.user-settings.ann.weight': 2 }, /weight of ann, 2, .* is over 100/],
  [{ 'root.q1.maximum-allocation-mb': 9000 }, /above the cluster's maximum allocation of 8192/],
  [
    { 'root.maximum-application-lifetime': 5, 'root.q1.default-application-lifetime': 6 },
    /above the maximum of 5/,
  ],
  [{ 'root.q1.acl_application_max_priority': '[user=ann]' }, /must be groups such as/],
  [
    { 'root.q1.user-limit-factor': 'x', 'root.q1.priority': 'y' },
    /priority is "y".*\n.*user-limit-factor is "x"/,
  ],
])('%j is refused', (values, problem) => {
  expect(() => read({ ...tree, ...values }, site)).toThrow(problem);
});

test('each default that leaves a cluster idle is warned of once', () => {
  expect(read(children(20, 20, 20, 20, 20)).warnings).toEqual([
    expect.stringMatching(/root.q0, root.q1, root.q2 and 2 more: user-limit-factor is 1/),
    expect.stringContaining('maximum-am-resource-percent is 0.1'),
    expect.stringContaining('only memory is counted'),
  ]);
});
