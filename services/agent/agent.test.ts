import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { gangPortFor } from '#core/placement/gang-port';
import { AgentRig, alive, textOf } from '../../test/support/agent-rig';
import { type AllotProcess, until } from '../../test/support/allot-process';

let rig: AgentRig;
let agent: AllotProcess;

beforeAll(async () => {
  rig = await AgentRig.start();
  agent = await rig.agent('n1', ['--keep-count', '50']);
});
afterAll(() => rig.stop());

const withChild = ['sh', '-c', 'trap "" TERM; sleep 600 & echo $$ $!; wait'];

const linesOf = (program: string, ...args: string[]) =>
  spawnSync(program, args, { encoding: 'utf8' }).stdout.split('\n').filter(Boolean);
const onLinux = process.platform === 'linux';
const descriptorsOf = (pid: number) =>
  (onLinux ? readdirSync(`/proc/${pid}/fd`) : linesOf('lsof', '-p', `${pid}`)).length;

test('arguments pass through no shell, and the output and status come back', async () => {
  const result = await rig.run(['sh', '-c', 'echo "$0"; echo oh >/dev/stderr; exit 3', 'a; $(b) *']);
  expect(result).toMatchObject({ stdout: 'a; $(b) *\n', stderr: 'oh\n', exitCode: 3, done: true });
});

test("the environment has the order's variables, and none of the agent's credentials", async () => {
  const { stdout, id } = await rig.run(['env'], { env: { COLOUR: 'red' } });
  const env = Object.fromEntries(
    stdout
      .trim()
      .split('\n')
      .map((line: string) => line.split('=')),
  );
  expect(env).toMatchObject({ COLOUR: 'red', ALLOT_CONTAINER: id, HOME: `${env.ALLOT_FOLDER}/work` });
  expect(
    Object.keys(env)
      .filter((name) => !/^(ALLOT|CUDA)_/.test(name))
      .sort(),
  ).toEqual(['COLOUR', 'HOME', 'LANG', 'LOGNAME', 'PATH', 'TMPDIR', 'USER']);
  expect(stdout).not.toMatch(/_URL=|ALLOT_HOME/);
});

test.each([
  [['no-such-program'], 'Cannot start "no-such-program" on node "n1": there is no such program'],
  [['echo hello'], 'No shell splits the command'],
  [['./train.sh'], 'no files are copied there'],
  [[__filename], 'not a file that the user who runs commands may execute'],
  [['sh', '-c', 'kill -9 $$'], 'ended by SIGKILL'],
  [['sh', '-c', 'kill -34 $$'], 'ended by signal 34'],
])('the failure of %j is explained', async (command, message) => {
  const { error, app, done } = await rig.run(command);
  expect([error, done]).toEqual([expect.stringContaining(message), true]);
  expect((await rig.services.call('app.get', { id: app })).app.state).toBe('failed');
});

test('a gang whose port is in use starts again on one that is free, and the node goes on taking work', async () => {
  const { seq } = await rig.services.call('app.submit', { id: 'meets', open: true }, 'alice');
  // The task is the next event, and the grant follows it.
  const taken = gangPortFor(seq + 2);
  const server = createServer().listen(taken, '127.0.0.1').unref();
  await once(server, 'listening');
  const tasks = [{ gang: true, command: ['sh', '-c', 'echo $MASTER_PORT'] }];
  await rig.services.call('app.allocate', { id: 'meets', tasks }, 'alice');
  await until(async () => (await rig.services.call('app.get', { id: 'meets' })).tasks[0]?.done === 1);
  server.close();
  const { containers } = await rig.services.call('container.list', { app: 'meets', state: 'ended' });
  expect(containers).toMatchObject([
    { reason: 'node-lost', error: `Its gang's port ${taken} is in use here.` },
    { reason: 'exited', exitCode: 0 },
  ]);
  expect((await rig.services.call('node.list', {})).nodes[0].problem).toBeUndefined();
});

test('a kill reaches the whole group, though it ignores SIGTERM', async () => {
  const container = await rig.submit(withChild);
  const pids = await rig.pidsOf(container);
  expect(alive(pids)).toHaveLength(2);
  await rig.services.call('app.kill', { id: container.app });
  expect(await rig.ended(container)).toMatchObject({ reason: 'killed', exitCode: 137 });
  expect(alive(pids)).toEqual([]);
});

test.each([
  'trap "" TERM; sleep 600 & echo $!',
  'setsid sleep 600 >/dev/null 2>&1 & echo $!',
  'timeout 600 sleep 600 & echo $!',
  '(env -i setsid sh -c \'trap "" TERM; sleep 600 & echo $!\' &) | head -1',
])('no process is left after %s', async (script) => {
  const { stdout, exitCode } = await rig.run(['sh', '-c', script]);
  expect([exitCode, Number(stdout) > 0, alive([Number(stdout)])]).toEqual([0, true, []]);
});

test('maxRuntime ends a process', async () => {
  expect(await rig.run(['sleep', '600'], { maxRuntime: 1 })).toMatchObject({
    reason: 'timeout',
    exitCode: 143,
  });
});

test('a process that floods its output is still stopped, and the reader is told what was dropped', async () => {
  const container = await rig.submit(['yes']);
  await until(async () => (await rig.logs({ id: container.id })).dropped > 0);
  await rig.services.call('app.kill', { id: container.app });
  expect(await rig.ended(container)).toMatchObject({ reason: 'killed', exitCode: 143 });
});

test('output is refused to other users, for a lease and for an unknown id', async () => {
  const [{ id }, lease] = [await rig.run(['true']), await rig.submit(undefined)];
  expect((await rig.logs({ id }, 'bob')).error.code).toBe('forbidden');
  expect(await rig.logs({ id }, 'admin')).toMatchObject({ output: [], offset: 0, done: true });
  expect((await rig.logs({ id: lease.id })).error.message).toMatch('is a lease');
  for (const unknown of ['c-1-1', 'c-1-0', 'c-1-99999999', 'other'])
    expect((await rig.logs({ id: unknown })).error.code).toBe('not-found');
  await rig.services.call('app.kill', { id: lease.app });
});

test.each([
  [() => ['--node', 'n2', '--folder', join(rig.scratch, 'n1')], 1, 'An agent is already running in'],
  [() => ['--node', 'n1'], 1, 'Node "n1" already has an agent'],
  [() => ['--node', 'n2', '--resources', 'memory=lots'], 1, 'memory is "lots"'],
  [() => ['--node', 'a b'], 2, '--node: use letters'],
  [() => ['--resources', 'memory'], 2, 'is not KEY=VALUE'],
  [() => ['--max-output', '0'], 2, '--max-output: must be from 1Mi'],
])('a start is refused with the cause (%#)', async (flags, status, message) => {
  const refused = await rig.services.cli('agent', '--folder', join(rig.scratch, 'other'), ...flags());
  expect(refused).toMatchObject({ status, stderr: expect.stringContaining(message) });
});

test('1,000 commands leave no file behind, and no descriptor but those of idle monitors', async () => {
  const descriptors = () => descriptorsOf(agent.pid);
  const before = descriptors();
  const { app, id } = await rig.submit(['true'], { count: 1000, resources: { vcores: 0.1 } });
  await until(async () => (await rig.services.call('app.get', { id: app })).app.state === 'succeeded');
  await until(
    () => readdirSync(join(rig.scratch, 'n1/containers')).length === 50 && descriptors() <= before + 100,
  );
  expect(readdirSync(join(rig.scratch, 'n1/running'))).toEqual([]);
  expect((await rig.logs({ id })).error.message).toMatch('has been cleaned up');
});

test('the output of an archived container is still read, by its owner alone', async () => {
  const { id, app } = await rig.run(['echo', 'kept']);
  await rig.services.configure('retention: { age: 1s }');
  await until(async () => (await rig.containersOf(app)).length === 0);
  expect(textOf(await rig.logs({ id }, 'alice'))).toBe('kept\n');
  expect((await rig.logs({ id }, 'bob')).error.code).toBe('forbidden');
});

test('a process that answers SIGTERM can still print through its pipeline', async () => {
  const saving = `$| = 1; $SIG{TERM} = sub { select undef, undef, undef, 0.5; print "saving\\n"; print STDERR "saved\\n"; exit }; print "1\\n"; sleep 60`;
  await rig.agent('patient', ['--kill-grace', '30s', '--resources', 'memory=1g,vcores=1,patience=1']);
  const task = { resources: { patience: 1 } };
  const started = await rig.submit(['sh', '-c', 'perl -e "$0" | cat | cat', saving], task);
  await rig.pidsOf(started);
  await rig.services.call('app.kill', { id: started.app });
  expect(await rig.result(started)).toMatchObject({ stdout: '1\nsaving\n', stderr: 'saved\n' });
});
