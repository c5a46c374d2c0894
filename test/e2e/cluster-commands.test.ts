import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allot } from '../support/allot-process';
import { scratchFolder } from '../support/scratch-home';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
const folder = scratchFolder();
beforeAll(async () => (rig = await ServiceRig.start('all')));
afterAll(async () => {
  await rig.stop();
  rmSync(folder, { recursive: true });
});

function file(text: string): string {
  writeFileSync(join(folder, 'file.yaml'), text);
  return join(folder, 'file.yaml');
}
const out = async (...args: string[]) => (await rig.cli(...args)).stdout;

test('configure, submit, look, ask why and kill', async () => {
  const config = file(
    'queues: { etl: { capacity: 40%, max: 50% }, ml: { capacity: 60%, queues: { a: {} } } }',
  );
  expect(await out('config', 'apply', config, '--dry-run')).toMatch(/root\.etl[^]*Nothing was applied/);
  expect(await rig.head()).toBe(0);
  expect(await out('config', 'apply', config, '--comment', 'first')).toContain('at version 1.');
  expect((await rig.call('config.history')).versions.at(-1).comment).toBe('first');
  expect(await out('config', 'show')).toMatch(/^# Version 1\n[^]*etl:/);

  await rig.heartbeat('n1');
  const app = file('name: "red\\e[31m\\nline"\ntasks: [{ count: 5, resources: { vcores: 1 } }]');
  expect(await out('submit', app, '--queue', 'etl', '--id', 'job')).toBe('job\n');
  expect(await out('why', 'job')).toMatch(/^job waits in root.etl:\n {2}queue-max: /);
  expect((await rig.cli('why', '--json')).json().apps).toMatchObject([
    { id: 'job', reasons: [{ code: 'queue-max' }] },
  ]);
  expect(await out('apps')).toMatch(/\njob +red\\u001b\[31m\\u000aline +admin +root.etl +running +0 +4 +1 /);
  expect(await out('nodes')).toMatch(/\nn1 +running +- +no +4 +█████░░░░░ +50% /);
  expect(await out('queues')).toMatch(
    /\n├─ etl +█████░░░░░ +50% +40% +50% +1 .*\n└─ ml .*\n {3}└─ a +░{10} +0%/,
  );

  expect(await allot(['kill', 'job'], { ...rig.variables, ALLOT_USER: 'bob' })).toMatchObject({ status: 1 });
  expect((await rig.cli('kill', 'job', '-m', 'enough', '--json')).json().app).toMatchObject({
    state: 'killed',
    message: 'enough',
  });
  expect((await rig.cli('apps', '--state', 'running', '--json')).json()).toMatchObject({
    ok: true,
    apps: [],
  });
});

test('review changes, roll back, move an app and drain a node', async () => {
  await out('config', 'apply', file('queues: { etl: {}, ml: { queues: { a: {} } } }'));
  const before = (await rig.call('config.get')).yaml;
  const config = file(
    'appExpiry: 600\nqueues: { etl: { userLimit: { factor: 2 } }, ml: { queues: { b: {} } } }',
  );
  expect((await out('config', 'apply', config, '--dry-run')).split('\n')).toEqual([
    'cluster',
    '  appExpiry: 0s → 10m',
    'root.etl',
    '  userLimit.minimum: unset → 100%',
    '  userLimit.factor: unset → 2',
    'root.ml.b',
    '  added: weight 1, max 100%',
    'root.ml.a',
    '  removed: weight 1, max 100%',
    'Nothing was applied: this was a dry run.',
    '',
  ]);
  await out('config', 'apply', config);
  await out('config', 'rollback', '--comment', 'too soon');
  expect((await rig.call('config.get')).yaml).toBe(before);
  expect(await out('config', 'history')).toMatch(
    /admin +Roll back to version \d: too soon +appExpiry, .* and 2 more\n$/,
  );

  await rig.heartbeat('n2');
  const placed = ['--queue', 'etl', '--node', 'n2', '--strict-locality', '--lifetime', '1h'];
  await out('run', '--id', 'roamer', '--detach', ...placed, '--', 'true');
  expect(await out('update', 'roamer', '--queue', 'a', '--priority', '3')).toBe(
    'roamer is in root.ml.a, with priority 3.\n',
  );
  expect(await out('node', 'partition', 'n2', 'fast')).toMatch(/^n2 is running in partition fast/);
  expect(await out('queues')).toMatch(/\n├─ etl .* fast 50%\n/);
  expect(await out('node', 'drain', 'n2', '--timeout', '1h')).toMatch(/^n2 is drain/);
  expect(await out('node', 'revive', 'n2')).toMatch(/^n2 is running/);
  expect(await out('node', 'partition', 'n2', '--reset')).toContain('the default partition');
  await out('node', 'remove', 'n2');
  expect(await out('nodes')).not.toContain('n2');
});

test('a rollback from XML does not warn of a forgotten file', async () => {
  const { yaml } = await rig.call('config.get');
  const queues = '<name>yarn.scheduler.capacity.root.queues</name><value>solo</value>';
  const capacity = '<name>yarn.scheduler.capacity.root.solo.capacity</name><value>100</value>';
  for (const { id } of (await rig.call('app.list')).apps) await rig.cli('kill', id);
  const xml = `<configuration><property>${queues}</property><property>${capacity}</property></configuration>`;
  expect(await out('config', 'apply', file(xml))).toMatch(/root\.solo/);
  expect((await rig.cli('config', 'apply', file(yaml), '--dry-run')).stderr).toMatch(/is reset/);
  expect(await rig.cli('config', 'rollback')).toMatchObject({ status: 0, stderr: '' });
  expect((await rig.call('config.get')).yaml).toBe(yaml);
});

test("with no cluster, config import prints YARN's files as YAML", async () => {
  const property = '<name>yarn.cluster.max-application-priority</name><value>7</value>';
  const site = file(`<configuration><property>${property}</property></configuration>`);
  const { stdout } = await allot(['config', 'import', site]);
  expect(stdout).toMatch(/^maxPriority: 7\n[^]*\nqueues:\n/);
  expect((await allot(['config', 'import', file(stdout), '--json'])).json().yaml).toBe(stdout);
});

test.each([
  ['update job', 2, 'stderr', /give --queue, --priority or --max-runtime/],
  ['node partition n1', 2, 'stderr', /either a partition or --reset/],
  ['config schema', 0, 'stdout', /"title": "Allot configuration"/],
  ['apps', 1, 'stderr', /No cluster is running.*allot up/],
  ['nodes --json', 1, 'stdout', /^{"ok":false.*"unavailable"/],
  ['run -- echo --json', 1, 'stdout', /^$/],
  ['run', 2, 'stderr', /missing required argument/],
  ['simulate --config new.yaml week.jsonl', 2, 'stderr', /name it first/],
  ['run --count 0 -- true', 2, 'stderr', /whole number from 1/],
  ['run --env A -- true', 2, 'stderr', /NAME=VALUE/],
  ['run --help', 0, 'stdout', /Examples:/],
] as const)('with no cluster, allot %s exits with %i', async (line, status, stream, text) => {
  expect(await allot(line.split(' '))).toMatchObject({ status, [stream]: expect.stringMatching(text) });
});
