import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { subjects } from '#contracts/wire';
import { AgentRig, textOf } from '../support/agent-rig';
import { type AllotProcess, until } from '../support/allot-process';

const main = join(__dirname, '../../dist/services/cli/main.js');
const flags = ['--session-timeout', '10s'];

let rig: AgentRig;
let agent: AllotProcess;
const children: ChildProcessWithoutNullStreams[] = [];

function start(program: string, args: string[]) {
  const env = { PATH: process.env.PATH, ALLOT_HOME: '/nonexistent', ALLOT_USER: 'alice', SHELL: '/bin/sh' };
  const child = spawn(program, args, { env: { ...env, ...rig.services.variables } });
  children.push(child);
  const chunks: Buffer[] = [];
  child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
  const output = () => Buffer.concat(chunks);
  const shows = (pattern: RegExp) => until(() => pattern.exec(output().toString()));
  return { stdin: child.stdin, output, shows, status: new Promise((resolve) => child.on('close', resolve)) };
}

const ask = (call: string, body: object, user = 'alice') =>
  rig.services.request(subjects.call(call, user), body);
const answered = (call: string, body: object, user?: string) =>
  until(async () => {
    const reply = await ask(call, body, user);
    return reply.error?.code !== 'unavailable' && reply;
  });

(process.platform === 'linux' ? describe : describe.skip)('interactive work', () => {
  beforeAll(async () => {
    rig = await AgentRig.start();
    await rig.services.configure('{admins: [admin], queues: {default: {administer: [lea]}}}');
    agent = await rig.agent('n1', flags);
  });
  afterAll(async () => {
    for (const child of children) child.kill('SIGKILL');
    await rig.stop();
  });

  test('a shell has a terminal with its size, Ctrl-C and job control, and the local one is restored', async () => {
    const allot = `${process.execPath} ${main} run --scratch -it -e PS1=ready: -- bash --norc`;
    const line = `stty rows 31 cols 97; tty; a=$(stty -g); ${allot}; echo status $?; [ $a = $(stty -g) ] && echo restored`;
    const { stdin, shows, status } = start('script', ['-qec', line, '/dev/null']);
    const [local] = await shows(/\/dev\/pts\/\d+/);
    await shows(/ready:/);
    stdin.write('stty size\r');
    await shows(/31 97/);
    await start('stty', ['-F', local, 'rows', '40']).status;
    stdin.write(
      `until stty size | grep -q ^40; do sleep 0.1; done; sh -c 'echo $((6 * 7))nd; exec sleep 600'\r`,
    );
    await shows(/42nd/);
    stdin.write('\x1a');
    await shows(/Stopped/);
    stdin.write(`kill -9 %1; sh -c 'echo $((7 * 7))th; exec sleep 600'\r`);
    await shows(/49th/);
    stdin.write('\x03');
    await shows(/\^C[^]*ready:/);
    stdin.write('exit $?\r');
    await shows(/status 130\s+restored/);
    expect(await status).toBe(0);
  });

  test('the rerun of an interactive job attaches, with the size of this window', async () => {
    const allot = `${process.execPath} ${main}`;
    const run = `${allot} run --scratch -t --id sized -- sh -c 'stty size; exit 3'`;
    const line = `stty rows 31 cols 97; ${run}; stty rows 40; ${allot} rerun sized; echo status $?`;
    const { shows, status } = start('script', ['-qec', line, '/dev/null']);
    await shows(/31 97[^]*40 97[^]*status 3/);
    expect(await status).toBe(0);
  });

  test.each([
    ['runs', 'echo begun; exec sleep 600', [], /begun/],
    ['waits', 'true', ['--attribute', 'model=none'], /no-matching-node/],
  ])('Ctrl-C kills an app that %s, and is not called a fault', async (id, line, options, ready) => {
    const run = `exec ${process.execPath} ${main} run --scratch --id ${id} ${options.join(' ')} -- sh -c '${line}'`;
    const { stdin, shows, output, status } = start('script', ['-qec', run, '/dev/null']);
    await shows(ready);
    stdin.write('\x03');
    expect(await status).toBe(130);
    expect(output().toString()).not.toMatch(/a fault|Unhandled/);
    expect((await answered('app.get', { id })).app.state).toBe('killed');
  });

  test('exec passes any bytes, many buffers of them, and gives the exit status', async () => {
    const { app } = await rig.submit(['sleep', '600']);
    const bytes = randomBytes(1_500_000);
    const run = start(process.execPath, [main, 'exec', app, '-i', '--', 'sh', '-c', 'cat; exit 7']);
    run.stdin.end(bytes);
    expect(await run.status).toBe(7);
    expect(run.output().equals(bytes)).toBe(true);
  });

  test('exec is for the owner and admins, is logged once without its command, and ends with the container', async () => {
    const container = await rig.submit(['sleep', '600'], { env: { COLOR: 'teal' } });
    const address = { id: container.id, session: 's' };
    const exec = { ...address, command: ['sh', '-c', 'echo $COLOR; exec sleep 600 # hush'] };
    for (const user of ['bob', 'lea'])
      expect((await ask('container.exec', exec, user)).error.code).toBe('forbidden');
    for (let times = 0; times < 2; times++)
      expect((await answered('container.exec', exec, 'admin')).ok).toBe(true);
    expect((await ask('session.read', address)).error.code).toBe('not-found');
    const first = await until(async () =>
      textOf(await ask('session.read', { ...address, wait: 5 }, 'admin')),
    );
    expect(first).toBe('teal\n');
    const { id, app } = container;
    const logged = await rig.services.sql(`SELECT data FROM allot.events WHERE type = 'container.entered'`);
    expect(logged.map(({ data }) => data).filter((event) => event.app === app)).toEqual([
      { type: 'container.entered', by: 'admin', container: id, app, node: 'n1' },
    ]);
    await rig.services.call('app.kill', { id: app });
    await rig.ended(container);
    expect((await ask('session.read', { ...address, from: 5 }, 'admin')).exitCode).toBeGreaterThan(128);
    for (const { stdout, stderr } of [agent, ...rig.services.processes])
      expect(stdout + stderr).not.toContain('hush');
  });

  test('input that is sent again, even to a new agent, is taken once', async () => {
    const container = await rig.submit(['cat'], { stdin: true });
    const write = (from: number, text: string, end?: true) =>
      answered('session.write', { id: container.id, from, data: btoa(text), end });
    expect((await write(0, 'abc')).received).toBe(3);
    expect((await ask('session.write', { id: container.id }, 'admin')).error.code).toBe('forbidden');
    expect((await write(9, 'x')).error.code).toBe('conflict');
    await agent.end();
    agent = await rig.agent('n1', flags);
    await write(0, 'abc');
    await write(1, 'bcde', true);
    expect(await rig.result(container)).toMatchObject({ stdout: 'abcde', exitCode: 0 });
  });

  test("an exec's memory counts against its container", async () => {
    const container = await rig.submit(['sleep', '600'], { resources: { memory: 64 } });
    const command = ['perl', '-e', 'vec($kept, 200 << 20, 8) = 1; sleep 600'];
    await answered('container.exec', { id: container.id, session: 's', command });
    expect((await rig.ended(container)).reason).toBe('out-of-memory');
  });

  test('a failover loses and doubles no input', async () => {
    const [leader] = rig.services.processes;
    await rig.services.standBy('all');
    const run = start(process.execPath, [main, 'run', '--scratch', '-i', '--', 'cat']);
    const lines = Array.from({ length: 20_000 }, (_, line) => `${line}\n`);
    run.stdin.write(lines.slice(0, 10).join(''));
    await run.shows(/^9$/m);
    run.stdin.end(lines.slice(10).join(''));
    await leader!.end('SIGKILL');
    expect(await run.status).toBe(0);
    expect(run.output().toString()).toBe(lines.join(''));
  });

  test('a shell that nobody attends is hung up, and frees its room', async () => {
    const container = await rig.submit(['sh'], { stdin: true, terminal: { rows: 24, columns: 80 } });
    expect((await rig.ended(container)).exitCode).toBe(129);
  });

  test('a node without sessions gets no interactive work, and refuses exec', async () => {
    await rig.services.heartbeat('old', { agent: true, expiry: '1m' });
    const onOld = { nodes: ['old'], relaxLocality: false };
    const tasks = [{ command: ['sh'], stdin: true, ...onOld }];
    const { app } = await rig.services.call('app.submit', { tasks }, 'alice');
    const { id } = await rig.submit(['sleep', '600'], onOld);
    expect(await rig.containersOf(app.id)).toEqual([]);
    const { error } = await ask('container.exec', { id, session: 's', command: ['ps'] });
    expect(error.message).toMatch(/"old" has no interactive sessions/);
  });
});
