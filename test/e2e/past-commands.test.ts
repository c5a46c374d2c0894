import { AllotProcess, allot } from '../support/allot-process';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
let then: string;
const out = async (...args: string[]) => (await rig.cli(...args)).stdout;

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  await rig.configure('queues: { etl: { capacity: 40%, max: 50% }, ml: { capacity: 60% } }');
  await rig.heartbeat('n1');
  await rig.call(
    'app.submit',
    { id: 'job', name: 'red\x1b[31m x=1', queue: 'etl', tasks: [{ count: 5, resources: { vcores: 1 } }] },
    'ann',
  );
  then = String((await rig.call('cluster.get', { settled: true })).seq);
  await rig.call('app.kill', { id: 'job' });
  await rig.configure('queues: { etl: { capacity: 25%, max: 50% }, ml: { capacity: 75% } }');
  await rig.heartbeat('n2');
  await rig.callUntilAnswered('audit.log');
});
afterAll(() => rig.stop());

test('the reading commands answer as of a position or a time', async () => {
  const [apps, why, queues, nodes, config, versions, reservations, stranger] = await Promise.all([
    rig.cli('apps', '--at', then),
    out('why', 'job', '--at', then),
    out('queues', '--at', then),
    rig.cli('nodes', '--at', then, '--json'),
    out('config', 'show', '--at', then),
    out('config', 'history', '--at', '2h ago'),
    out('reservations', '--at', 'yesterday 14:00'),
    allot(['apps', '--at', then], { ...rig.variables, ALLOT_USER: 'ann' }),
  ]);
  expect(apps.stdout).toMatch(/\njob .* ann +root.etl +running +0 +4 +1 /);
  expect(apps.stderr).toMatch(new RegExp(`^As of .*, position ${then}\\.`));
  expect(why).toMatch(/^job waits in root.etl:\n {2}queue-max: /);
  expect(queues).toMatch(/etl .* 40% +50% /);
  expect(nodes.json()).toMatchObject({ seq: Number(then), nodes: [{ id: 'n1' }] });
  expect(config).toMatch(/^# Version 1\n/);
  expect(versions).toMatch(/^The built-in configuration/);
  expect(reservations).toBe('No reservations.\n');
  expect(stranger).toMatchObject({ status: 1, stderr: expect.stringContaining('auditors') });
});

test('diff compares two moments', async () => {
  const text = await out('audit', 'diff', then);
  expect(text).toMatch(/\nConfiguration, version 1 → 2\n {2}root.etl\n {4}capacity: 40% → 25%\n/);
  expect(text).toMatch(/\nQueues\n[^]*~ root.ml: guaranteed .* → /);
  expect(text).toMatch(/\nNodes\n[^]*\+ n2: state running/);
  expect(text).toMatch(/\nApps\n {2}~ job: state running → killed/);
  expect((await rig.cli('audit', 'diff', then, then, '--json')).json()).toMatchObject({
    config: [],
    queues: [],
    nodes: [],
    apps: [],
  });
});

test('log prints a line for each event, says where to go on, and follows', async () => {
  const first = await rig.cli('audit', 'log', '--user', 'ann', '--limit', '2');
  expect(first.stdout).toMatch(
    /^ +3 {2}\S+Z {2}app.submitted +app=job name="red\\u001b\[31m x=1" .* by=ann\n +5 .*\n$/,
  );
  expect(first.stderr).toContain('Go on with --from 6');
  const january = ['--from', '2025-01', '--to', '2025-01'];
  const inUtc = { ...rig.variables, TZ: 'UTC' };
  expect((await allot(['audit', 'log', ...january], inUtc)).stderr).toContain(
    'From 2025-01-01T00:00:00.000Z to 2025-01-31T23:59:59.999Z.',
  );
  expect((await allot(['audit', 'usage', '--csv', ...january], inUtc)).stderr).toContain(
    'from 2025-01-01T00:00:00.000Z to 2025-02-01T00:00:00.000Z',
  );

  const follower = new AllotProcess(
    ['audit', 'log', '--follow', '--json', '--from', '1', '--type', 'node.registered'],
    rig.variables,
  );
  rig.processes.push(follower);
  await follower.until(() => follower.stdout.includes('"n2"'));
  await rig.heartbeat('n3');
  await follower.until(() => follower.stdout.includes('"n3"'));
  expect(await follower.end('SIGINT')).toBe(0);
  const lines = follower.stdout.trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line).node)).toEqual(['n1', 'n2', 'n3']);
});
