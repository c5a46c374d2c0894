import {
  type Values,
  children,
  fairFiles,
  file,
  read as readCapacity,
  settingsOf,
} from '../../../../test/support/hadoop-files';
import { printYaml } from '../../native/print-yaml';
import { translate } from '../../translate';

const read = (body: string, site: Values = {}) => translate(fairFiles(body, site));
const inQueue = (body: string) => `<queue name="a">${body}</queue>`;
const policy = (rules: string) => `<queuePlacementPolicy>${rules}</queuePlacementPolicy>`;
const scheduler = (name: string) => ({
  'yarn.resourcemanager.scheduler.class': `org.apache.hadoop.${name}Scheduler`,
});

const amounts = { max: { resources: { memory: 1024, vcores: 2 } } };
const percents = {
  max: { resources: { memory: { percent: 40 }, vcores: { percent: 60 } } },
  maxOf: 'partition',
};
test.each([
  ['1024 mb, 2 vcores', amounts],
  ['2VCORES,1024.9MB', amounts],
  ['\n 1024 mb 2 vcores ', amounts],
  ['vcores = 2, memory-mb=1024', amounts],
  ['memory-mb=1024, vcores=2, yarn.io/gpu=9223372036854775807', amounts],
  ['50.0 %', { max: { percent: 50 }, maxOf: 'partition' }],
  ['60% CPU, 40% memory', percents],
  ['vcores=60%, memory-mb=40.0%', percents],
])('a maximum may be written %j', (text, expected) => {
  expect(read(inQueue(`<maxResources>${text}</maxResources>`)).config.root.queues).toMatchObject([expected]);
});

test.each([
  '',
  '1024 mb',
  '1 gb, 2 vcores',
  '-1 mb, 2 vcores',
  '40% memory',
  'memory-mb=40%, vcores=2',
  '1,024 mb, 2 vcores',
])('but not %j', (text) => {
  expect(() => read(inQueue(`<maxResources>${text}</maxResources>`))).toThrow(
    /fair.xml:2: queue root.a: <maxResources> is .*"4096 mb, 2 vcores"/,
  );
});

const full = `
  <defaultQueueSchedulingMode>DRF</defaultQueueSchedulingMode>
  <queueMaxAppsDefault>7</queueMaxAppsDefault>
  <queueMaxAMShareDefault>0.29</queueMaxAMShareDefault>
  <queueMaxResourcesDefault>80%</queueMaxResourcesDefault>
  <userMaxAppsDefault>3</userMaxAppsDefault>
  <user name="ann"><maxRunningApps>5</maxRunningApps></user>
  <pool name=" z "><maxAMShare>-1.0f</maxAMShare><schedulingPolicy>fifo</schedulingPolicy><reservation/></pool>
  <queue name="p">
    <schedulingPolicy>fair</schedulingPolicy>
    <maxRunningApps>2</maxRunningApps>
    <maxChildResources>1024 mb, 2 vcores</maxChildResources>
    <maxContainerAllocation>memory-mb=2048</maxContainerAllocation>
    <queue name="x"><aclAdministerApps>ann ops</aclAdministerApps></queue>
  </queue>`;

test('a queue takes the defaults of the file, and not what its parent sets', () => {
  const translation = read(full);
  const queues = settingsOf(translation, 'root.p.made', 'root.p.deep', 'root.p.deep.er');
  const standard = { maxParallelApps: 7, max: { percent: 80 } };
  expect(queues).toMatchObject({
    'root.p': { queueOrder: 'fair-memory', written: { maxParallelApps: 2 } },
    'root.p.x': {
      order: 'fair',
      masterLimit: { percent: 29 },
      maxAllocation: { memory: 2048, vcores: 4 },
      written: { ...standard, administer: ['@ops', 'ann'] },
    },
    'root.p.made': { order: 'fair', written: amounts },
    'root.p.deep': { queueOrder: 'fair', written: amounts },
    'root.p.deep.er': { written: standard },
    'root.z': { order: 'fifo', masterLimit: undefined, written: { reservable: true } },
  });
  expect(translation.config.root.queues.map(({ name }) => name)).toEqual(['p', 'z']);
  expect(translation.config.maxParallelAppsByUser).toEqual({ '*': 3, ann: 5 });
});

test.each([full, '', inQueue('') + policy('<rule name="specified" create="false"/><rule name="reject"/>')])(
  'an import reads back the same (%#)',
  (body) => {
    const { config } = read(body);
    expect(translate([{ name: 'allot.yaml', text: printYaml(config) }]).config).toEqual(config);
  },
);

test("the site's properties count", () => {
  const { config, warnings } = read('', {
    'yarn.scheduler.minimum-allocation-mb': 0,
    'yarn.scheduler.increment-allocation-mb': 128,
    'yarn.resource-types.memory-mb.increment-allocation': '512Mi',
    'yarn.scheduler.fair.locality.threshold.node': 0.25,
    'yarn.scheduler.fair.locality.threshold.rack': 3,
    'yarn.scheduler.fair.reservable-nodes': 0.1,
  });
  expect(warnings).toEqual([]);
  expect(config).toMatchObject({
    allocation: { minimum: { memory: 512 }, increment: { memory: 512, vcores: 1 } },
    locality: { nodeWait: 0.25, rackWait: 1 },
    holds: {
      after: 0,
      perApp: { percent: 10 },
      least: { memory: 1024 },
      belowShareOnly: true,
      strictAfter: 30,
    },
  });
});

test('all problems come at once, each with its line', () => {
  const lines = [
    [inQueue('<weight>heavy</weight>'), 'queue root.a: <weight> is "heavy"'],
    ['<queue name="b.c"/>', 'queue root: "b.c" cannot name a queue'],
    ['<pool/>', 'queue root: a <pool> in it has no name'],
    [
      '<queue name="p" type="parent"><maxAMShare>1</maxAMShare></queue>',
      'queue root.p: a parent cannot have',
    ],
    [
      '<defaultQueueSchedulingPolicy>fifo</defaultQueueSchedulingPolicy>',
      '<defaultQueueSchedulingPolicy> is "fifo"',
    ],
    [
      '<defaultMinSharePreemptionTimeout>5s</defaultMinSharePreemptionTimeout>',
      '<defaultMinSharePreemptionTimeout> is',
    ],
    ['<queue name="root"/>'],
  ];
  const attempt = () => read(lines.map(([text]) => text).join('\n'));
  for (const [place, [, words]] of lines.slice(0, -1).entries())
    expect(attempt).toThrow(`fair.xml:${place + 2}: ${words}`);
  expect(attempt).toThrow('"a" stands beside root');
});

test.each([
  ['', 'has 0 rules'],
  ['<rule name="specified"/>', 'could get past the last rule'],
  ['<rule name="user"/><rule name="default"/>', 'after rule 1 can never be reached'],
  ['<rule name="group"/>', 'must be one of specified'],
  ['<rule name="nestedUserQueue"/>', 'needs a <rule> in it'],
  ['<rule name="nestedUserQueue"><rule name="reject"/></rule>', 'cannot choose the parent'],
  ['<rule name="default" create="no"/>', 'could get past the last rule'],
])('the rules %j are refused', (rules, words) => {
  expect(() => read(policy(rules))).toThrow(words);
});

test.each([
  [inQueue('<Weight>2</Weight>'), 'did you mean <weight>?'],
  [inQueue('<queueMaxAppsDefault>2</queueMaxAppsDefault>'), 'move it directly under <allocations>'],
  ['<maxAMShare>1</maxAMShare>', 'or write <queueMaxAMShareDefault>'],
  ['<user name="ann"><maxRunningJobs>1</maxRunningJobs></user>', 'did you mean <maxRunningApps>?'],
  [inQueue('<minResources>10%</minResources>'), 'no effect as a percent'],
  [inQueue('<maxResources>vcore=2</maxResources>'), 'check its spelling'],
  [inQueue('<weight>1</weight><weight>2</weight>'), 'replaces its value from line 2'],
  [inQueue('<schedulingPolicy>drf</schedulingPolicy>'), 'drf under a fair parent'],
  [inQueue('<aclSubmitApps>ann</aclSubmitApps>'), 'keeps nobody out'],
  [
    inQueue('<minSharePreemptionTimeout>5</minSharePreemptionTimeout>'),
    'until yarn.scheduler.fair.preemption',
  ],
  [inQueue('<maxContainerAllocation>vcores=9</maxContainerAllocation>'), 'maximum allocation of 4 holds'],
  [policy('<rule name="default" create="false" queue="x"/><rule name="reject"/>'), 'root.x is no leaf'],
])('%s gets a warning', (body, words) => {
  const { warnings } = read(body);
  expect(warnings).toEqual([expect.stringContaining(words)]);
  expect(warnings[0]).toMatch(/^fair.xml:2: /);
});

describe('the choice of scheduler', () => {
  it('needs no allocation file', () => {
    expect(translate([file('site.xml', scheduler('Fair'))]).config).toEqual(read('').config);
  });

  it('refuses files that disagree', () => {
    expect(() => read('', scheduler('Fifo'))).toThrow(/fair.xml:1: .* site.xml:2 chooses FifoScheduler/);
    expect(() => readCapacity(children(100), scheduler('Fair'))).toThrow(
      /cs.xml:2: has queues for CapacityScheduler/,
    );
    expect(() => readCapacity(children(100), {}, ...fairFiles(''))).toThrow('pass only one of the two');
    expect(() => translate([...fairFiles(''), ...fairFiles('')])).toThrow('second allocation file');
  });
});

test('a root that creates its queues is given no default one', () => {
  expect(read('').config.root.queues).toEqual([]);
  expect(readCapacity({ 'root.auto-queue-creation-v2.enabled': true }).config.root.queues).toEqual([]);
});
