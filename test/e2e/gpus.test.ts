import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { AllotProcess, allot, until } from '../support/allot-process';
import { FakeNvidia, lostRow, prints, row, uuidOf } from '../support/fake-nvidia';
import { scratchFolder } from '../support/scratch-home';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
let fake: FakeNvidia;
let agent: AllotProcess;

async function startAgent(flags: string[] = [], wrapper: string[] = [], variables = {}): Promise<void> {
  const args = [
    'agent',
    '--node',
    'n1',
    '--folder',
    join(fake.root, 'agent'),
    '--resources',
    'memory=4g,vcores=8',
  ];
  agent = new AllotProcess([...args, ...flags], { ...rig.variables, PATH: fake.PATH, ...variables }, wrapper);
  await agent.until(() => agent.logged('Joined the cluster').length > 0);
}

const node = async () => (await rig.call('node.list')).nodes[0];
const containersOf = async (app: string) => (await rig.call('container.list', { app })).containers;
const stateOf = async (id: string) => (await rig.call('app.get', { id })).app.state;

async function submit(resources: object, script: string): Promise<string> {
  return (await rig.call('app.submit', { tasks: [{ resources, command: ['sh', '-c', script] }] })).app.id;
}

async function outputOf(app: string, attempt = 1): Promise<string> {
  const { id } = await until(async () =>
    (await containersOf(app)).find((one: any) => one.attempt === attempt),
  );
  const { output } = await until(async () => {
    const reply = await rig.call('container.logs', { id, wait: 1 });
    return reply.output.length > 0 && reply;
  });
  return atob(output[0].data).trim();
}

const tellsGpus = 'echo $CUDA_VISIBLE_DEVICES';
const waitsFor = (name: string) => `until [ -e ${join(fake.root, name)} ]; do sleep 0.1; done`;

beforeAll(async () => (rig = await ServiceRig.start('all')));
afterAll(() => rig.stop());
beforeEach(() => {
  fake = new FakeNvidia(scratchFolder());
  chmodSync(fake.root, 0o755);
  fake.lists(row(0), row(1), row(2));
});
afterEach(async () => {
  for (const { id, state } of (await rig.call('app.list')).apps)
    if (state === 'running') await rig.call('app.kill', { id });
  await agent.end('SIGINT');
  await rig.call('node.remove', { id: 'n1' });
  rmSync(fake.root, { recursive: true });
});

test('a job that dies with its GPU runs again on another at no cost, and the job beside it goes on', async () => {
  await startAgent();
  const beside = await submit({ gpu: 1 }, `${tellsGpus}; ${waitsFor('end')}`);
  expect(await outputOf(beside)).toBe(uuidOf(0));
  const app = await submit({ gpu: 1 }, `${tellsGpus}; ${waitsFor('crash')}; [ $ALLOT_ATTEMPT != 1 ]`);
  expect(await outputOf(app)).toBe(uuidOf(1));
  fake.lists(row(0), lostRow(1), row(2));
  fake.write('crash', '');
  expect(await outputOf(app, 2)).toBe(uuidOf(2));
  await until(async () => (await stateOf(app)) === 'succeeded');
  const problem = expect.stringMatching(/^gpu\[1\] .* is out: Unknown Error\.$/);
  expect(await containersOf(app)).toMatchObject([
    { reason: 'node-lost', exitCode: 1, error: problem },
    { exitCode: 0 },
  ]);
  expect(await node()).toMatchObject({
    accepting: true,
    total: { gpu: 2 },
    devicesOut: { gpu: [1] },
    problem,
  });

  const failing = await submit({ gpu: 1 }, 'exit 1');
  await until(async () => (await stateOf(failing)) === 'failed');
  expect(await containersOf(failing)).toMatchObject([{ reason: 'exited' }]);
  expect(await containersOf(beside)).toMatchObject([{ state: 'running' }]);
});

test("after a restart and a renumbering, a running job's GPU is given to no other", async () => {
  await startAgent();
  const holder = await submit({ 'gpu[1]': 1 }, `${tellsGpus}; ${waitsFor('end')}`);
  expect(await outputOf(holder)).toBe(uuidOf(1));
  await agent.end('SIGKILL');
  fake.lists(row(1, { index: 0 }), row(2, { index: 1 }));
  await startAgent();
  expect(await outputOf(await submit({ gpu: 1 }, tellsGpus))).toBe(uuidOf(2));
  expect(await containersOf(holder)).toMatchObject([{ state: 'running' }]);
});

test('a job reports what it used of its GPU', async () => {
  fake.lists(row(0, { busy: '70' }));
  await startAgent();
  const app = await submit({ gpu: 1 }, `echo $$; ${waitsFor('end')}`);
  fake.answer({ processes: prints(`${uuidOf(0)}, ${await outputOf(app)}, 1234`) });
  const [{ id }] = await containersOf(app);
  await until(async () => (await rig.call('container.stats', { id })).usage.peakGpuMemory === 1234);
  fake.write('end', '');
  await until(async () => (await stateOf(app)) === 'succeeded');
  expect(await containersOf(app)).toMatchObject([{ usage: { gpuUtilization: 70, peakGpuMemory: 1234 } }]);
});

test('an idle job is warned, and stopped with time to save, while a busy one and an unreadable one go on', async () => {
  const configure = (text: string) => rig.call('config.apply', { files: [{ name: 'allot.yaml', text }] });
  const cli = async (...args: string[]) => (await allot(args, rig.variables)).stdout;
  fake.lists(row(0, { busy: '50' }), row(1, { busy: '[N/A]' }), row(2));
  await configure('root: {idleGpuTimeout: 14s}');
  await startAgent();
  const others = [
    await submit({ 'gpu[0]': 1, 'gpu[2]': 0.5 }, 'sleep 600'),
    await submit({ 'gpu[1]': 1 }, 'sleep 600'),
  ];
  const saves = 'trap "echo saved; exit 0" TERM; sleep 600 & wait';
  const run = allot(
    ['run', '--scratch', '--name', 'forgotten', '--gpu', '0.5', '--', 'sh', '-c', saves],
    rig.variables,
  );
  const { id: app } = await until(async () =>
    (await rig.call('app.list')).apps.find(({ name }: any) => name === 'forgotten'),
  );
  await until(async () => (await containersOf(app))[0]?.idle);
  const [queries, seq] = [fake.calls.length, String((await containersOf(app))[0].seq)];
  await until(async () => (await stateOf(app)) === 'failed');
  // At the usual pace there would be two queries of two calls each.
  expect(fake.calls.length - queries).toBeGreaterThan(6);
  expect(await containersOf(app)).toMatchObject([{ reason: 'idle-gpu', exitCode: 0 }]);
  expect(await run).toMatchObject({
    status: 1,
    stdout: 'saved\n',
    stderr: expect.stringMatching(/have been idle since.*was stopped, since its GPUs were idle/s),
  });
  expect(await cli('why', app, '--at', seq)).toMatch(/idle-gpu: The GPUs of c-\S+ have been idle since/);
  for (const id of others) {
    expect(await containersOf(id)).toMatchObject([{ state: 'running' }]);
    await rig.call('app.kill', { id });
    await until(async () => (await containersOf(id))[0].state === 'ended');
  }
  const ends = await rig.sql("SELECT data FROM allot.events WHERE type = 'container.ended' ORDER BY seq");
  const [idle, busy, unread] = ends.slice(-3).map(({ data }: any) => data.gpuTime);
  expect([idle.used, busy.used / busy.measured, unread]).toEqual([0, expect.closeTo(0.25, 2), undefined]);
  expect(await cli('audit', 'usage')).toMatch(/GPU-H +GPU USED-H +GPU UNUSED-H +GPU UNMEASURED-H/);
  expect(await cli('audit', 'usage', '--csv')).toMatch(
    /,gpu_used_hours,gpu_unused_hours,gpu_unmeasured_hours\n.*,0\.\d+,0\.\d+,0\.\d+\n/,
  );
  await configure('{}');
}, 120_000);

test('while the health script fails, also in its first run, the node takes nothing and its work goes on', async () => {
  const commands = `${waitsFor('go')}; echo >> $0.runs; [ ! -e ${fake.root}/sick ] || echo ERROR in run $(wc -l < $0.runs)`;
  const script = fake.write('check', `#!/bin/sh\n${commands}\n`, 0o755);
  await startAgent(['--health-script', script, '--health-interval', '100ms']);
  const first = await submit({}, `echo started; ${waitsFor('end')}`);
  expect(await node()).toMatchObject({ accepting: false, problem: 'Its health check has not ended yet.' });
  fake.write('go', '');
  expect(await outputOf(first)).toBe('started');

  fake.write('sick', '');
  const { problem } = await until(async () => ((await node()).accepting ? undefined : node()));
  expect(problem).toMatch(/^Its health check says: ERROR in run \d+\.$/);
  const second = await submit({}, 'true');
  const changes = () => rig.sql("SELECT seq FROM allot.events WHERE type = 'node.changed' ORDER BY seq");
  const [before, failures] = [await changes(), agent.logged('The health check failed').length];
  await agent.until(() => agent.logged('The health check failed').length > failures + 20);
  expect([await changes(), await containersOf(second), await stateOf(first)]).toEqual([
    before,
    [],
    'running',
  ]);
  rmSync(join(fake.root, 'sick'));
  await until(async () => (await stateOf(second)) === 'succeeded');
});

/** In a mount namespace with a /dev and a /proc/driver of its own. The GPUs are copies of /dev/null. */
const standInDevices = `set -e
  mount -t tmpfs none "$0/dev"
  for name in null nvidiactl nvidia0 nvidia1 nvidia2; do mknod -m 666 "$0/dev/$name" c 1 3; done
  mount --bind "$0/dev" /dev
  mount --bind "$0/proc/driver" /proc/driver
  exec "$@"`;
const mayMount = existsSync('/proc/driver') && spawnSync('unshare', ['--mount', 'true']).status === 0;

(mayMount ? test : test.skip)(
  'a job can open the device files of its own GPUs, and of no other',
  async () => {
    fake.installDriver(2, 0, 1);
    const hostDevices = readdirSync('/dev');
    const wrapper = ['unshare', '--mount', '--propagation', 'private', 'sh', '-c', standInDevices, fake.root];
    await startAgent([], wrapper, { CUDA_VISIBLE_DEVICES: '0,1' });
    const opens = 'cd /dev; echo $(for file in nvidia*; do cat $file 2>/dev/null && echo $file; done)';
    expect((await node()).enforces.gpus).toBe('mount-namespace');
    expect(await outputOf(await submit({ 'gpu[0]': 1 }, opens))).toBe('nvidia2 nvidiactl');
    expect(await outputOf(await submit({ 'gpu[1]': 1 }, opens))).toBe('nvidia0 nvidiactl');
    expect(await outputOf(await submit({}, opens))).toBe('nvidiactl');
    expect(await outputOf(await submit({ gpu: 2 }, opens))).toBe('nvidia0 nvidia2 nvidiactl');

    // A reload of the driver makes the files anew.
    const file = join(`/proc/${agent.pid}/root`, fake.root, 'dev/nvidia1');
    expect(spawnSync('sh', ['-c', 'rm "$0" && mknod -m 666 "$0" c 1 3', file]).status).toBe(0);
    expect(await outputOf(await submit({ gpu: 2 }, opens))).toBe('nvidia0 nvidia2 nvidiactl');
    expect(readdirSync('/dev')).toEqual(hostDevices);
  },
);
