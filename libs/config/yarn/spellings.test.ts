import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { applyConfiguration } from '#core/commands/apply-configuration';
import { chooseQueue } from '#core/commands/mappings';
import { PartitionDivider } from '#core/queues/partition-divider';
import { split } from '#core/queues/split';
import { resolveQueues } from '#core/queues/tree';
import { type Values, children, fairFiles, read, settingsOf } from '../../../test/support/hadoop-files';
import { printYaml } from '../native/print-yaml';
import { type Translation, translate } from '../translate';

// The expected values are those of Hadoop 3.4.1.

const leaf = (key: string, value: string, site: Values = {}) =>
  read({ ...children(100), [`root.q0.${key}`]: value }, site);
const fair = (body: string) => translate(fairFiles(`<queue name="a">${body}</queue>`));
const first = ({ config }: Translation) => config.root.queues[0]!;
const reread = ({ config }: Translation) => translate([{ name: 'a.yaml', text: printYaml(config) }]).config;
const warned = ({ warnings }: Translation) => warnings.join('\n');

test.each([
  ['0', 0],
  ['-3', 0],
  ['1e-60', 0],
  ['1e-12', 1e-12],
  ['2147483647', 2147483647],
  ['1E10', 1e10],
  ['3e38', 3e38],
  ['Infinity', 3.4028235e38],
  ['+2.f', 2],
  ['.5D', 0.5],
  ['0x1.8p1', 3],
])('the weight %s is %d, also after an import', (text, weight) => {
  const translation = fair(`<weight>${text}</weight>`);
  expect(first(translation).capacity).toEqual({ weight });
  expect(reread(translation)).toEqual(translation.config);
});

test.each([1e-40, 1e-12, 1, 1e10, 1e38])('weights of %d and three times that share 1 to 3', (unit) => {
  const weights = [unit, Number((3 * unit).toPrecision(1))];
  const queues = weights.map((weight, place) => `<queue name="q${place}"><weight>${weight}</weight></queue>`);
  const { config } = translate(fairFiles(queues.join('')));
  const fractions = new PartitionDivider(config, resolveQueues(config)).fractionsOf('', {
    kind: 'memory',
    total: 400,
  });
  expect(fractions.map(({ capacity }) => capacity.partOf(400))).toEqual([400, 100, 300]);
  expect(
    split(
      400,
      weights.map((weight) => ({ weight, min: 0, max: 400 })),
    ),
  ).toEqual([100, 300]);
});

test('the smallest weight gets what the largest leaves', () => {
  const shares = [
    { weight: 3e38, min: 0, max: 300 },
    { weight: 1e-45, min: 0, max: 400 },
  ];
  expect(split(400, shares)).toEqual([300, 100]);
});

test.each([
  ['maximum-applications', '0X64', { maxApps: 100 }],
  ['priority', '-0x1', { priority: -1 }],
  ['maximum-capacity', '0x3cp0', { max: { percent: 60 } }],
  ['maximum-capacity', '150', { max: { percent: 100 } }],
  ['user-limit-factor', '2e9', { userLimit: { factor: 2e9 } }],
  ['maximum-allocation', 'memory=4G,vcores=2', { maxAllocation: { memory: 4096, vcores: 2 } }],
])('%s may be %s', (key, value, expected) => {
  const translation = leaf(key, value);
  expect(first(translation)).toMatchObject(expected);
  expect(warned(translation)).not.toContain('YARN would');
  expect(reread(translation)).toEqual(translation.config);
});

test('an allocation file has no hexadecimal whole numbers', () => {
  expect(() => fair('<maxRunningApps>0x10</maxRunningApps>')).toThrow('in digits alone');
});

test.each([',1024 mb,, 2 vcores', 'memory-mb=1024,vcores=2,'])('resources may be %s', (text) => {
  expect(first(fair(`<minResources>${text}</minResources>`)).min).toEqual({ memory: 1024, vcores: 2 });
});

test('a misspelt switch keeps its default in a property, and is false in an allocation file', () => {
  const property = leaf('disable_preemption', 'yes');
  expect(settingsOf(property)['root.q0']!.preemptable).toBe(true);
  expect(warned(property)).toContain('is "yes"; as in YARN, that has no effect');
  const element = fair('<allowPreemptionFrom>ture</allowPreemptionFrom>');
  expect(first(element).preemptable).toBe(false);
  expect(warned(element)).toContain('counts as false');
  const rules = '<rule name="user" create="yes"/><rule name="reject"/>';
  const { config } = translate(fairFiles(`<queuePlacementPolicy>${rules}</queuePlacementPolicy>`));
  expect(config.mappings[0]).toEqual({ queue: 'root.%user', create: false });
});

test.each([
  ['ann,* ops', ['@ops', 'ann']],
  ['ann ops,*', ['@ops', 'ann']],
  ['ann *', ['*']],
])('the ACL %j lets in %j', (acl, people) => {
  expect(first(leaf('acl_submit_applications', acl, { 'yarn.acl.enable': true })).submit).toEqual(people);
});

test.each([
  ['capacity', '100%'],
  ['capacity', '2W'],
  ['capacity', '[MEMORY=2048,VCORES=2]'],
  ['maximum-capacity', ' '],
  ['maximum-capacity', '[memory=2Gi , vcores=2]'],
  ['user-limit-factor', ' '],
  ['max-parallel-apps', ' 10'],
  ['state', 'RUNNING '],
  ['ordering-policy', 'FIFO'],
  ['maximum-allocation', 'memory=4Gi,vcores=2'],
  ['maximum-allocation', 'memory=4096,vcores=2'],
  ['maximum-allocation', 'memory-mb=4096'],
  ['maximum-allocation-mb', '-4096'],
])('%s of %j is read, with a warning that YARN differs', (key, value) => {
  expect(warned(leaf(key, value))).toMatch(/queue root.q0: .*YARN would (refuse|misread)/);
});

test.each<Values>([
  { 'root.queues': 'q0,\n  ' },
  { 'root.q0.capacity': '[memory=2048,vcores=2]', 'root.q0.maximum-capacity': '+80' },
  { 'root.maximum-am-resource-percent': '0x1' },
  { 'resource-calculator': 'dominantresourcecalculator' },
])('so is %j', (values) => {
  expect(warned(read({ ...children(100), ...values }))).toContain('YARN would refuse');
});

test.each([
  '<aclSubmitApps></aclSubmitApps>',
  '<allowPreemptionFrom/>',
  '<maxRunningApps>NaN</maxRunningApps><maxRunningApps>2</maxRunningApps>',
  '<weight>two</weight><weight>2</weight>',
  '<minResources>MEMORY-MB=1024, VCORES=2</minResources>',
])('and %s', (body) => {
  expect(warned(fair(body))).toContain('YARN would refuse');
});

function queueOf(translation: Translation, user: string, askedQueue?: string) {
  const state = new Cluster();
  const emit = (event: Parameters<typeof evolve>[1]) => (evolve(state, event, 0), state.seq);
  applyConfiguration({ state, nowMs: 0, emit }, translation, {}, 'admin');
  return chooseQueue(state, { user, appName: undefined, askedQueue }).settings.path;
}

test.each(['data science', 'données', '研究', 'a/b', 'x=1', '50%', '$ops', '#1', "o'neil", '*', '>', '=1+1'])(
  'a queue may be named %s, asked for and mapped to',
  (name) => {
    const translation = read({
      'root.queues': name,
      [`root.${name}.capacity`]: 100,
      'queue-mappings': `u:ann:${name}`,
    });
    expect([queueOf(translation, 'ann'), queueOf(translation, 'bo', name)]).toEqual([
      `root.${name}`,
      `root.${name}`,
    ]);
    expect(reread(translation)).toEqual(translation.config);
    expect(first(translate(fairFiles(`<queue name="${name}"/>`))).name).toBe(name);
  },
);

test("a user's declared queue is found by their exact name, and a created one has a plain name", () => {
  const translation = translate(fairFiles('<queue name="ann@corp"/>'));
  expect(['ann@corp', 'bo@corp'].map((user) => queueOf(translation, user))).toEqual([
    'root.ann@corp',
    'root.bo_corp',
  ]);
});

test('a mapping creates a queue only under a parent that it names', () => {
  const mapped = (target: string) =>
    read({
      'root.queues': 'default',
      'root.default.capacity': '1w',
      'root.auto-queue-creation-v2.enabled': true,
      'queue-mappings': `u:%user:${target}`,
    });
  expect(['%user', 'root.%user'].map((target) => queueOf(mapped(target), 'ann'))).toEqual([
    'root.default',
    'root.ann',
  ]);
});

test.each(['a.b', 'a&#9;b', 'a&#x202e;b', '&lt;&lt;'])('no queue is named %s', (name) => {
  expect(() => translate(fairFiles(`<queue name="${name}"/>`))).toThrow(/cannot name a queue|another name/);
});

test('a default that differs from YARN gets a warning', () => {
  const site = { 'yarn.acl.enable': 'true' };
  expect(warned(read(children(100), site))).toContain('where YARN lets everyone');
  expect(warned(read({ ...children(100), 'root.acl_administer_queue': ' ' }, site))).not.toContain(
    'everyone',
  );
  const creating = { ...children('1w'), 'root.auto-queue-creation-v2.enabled': 'true' };
  expect(warned(read(creating))).toContain('creates root.default');
});
