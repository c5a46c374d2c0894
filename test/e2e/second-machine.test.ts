// A researcher with a credential and a home of her own: login, top and completion, on real terminals.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '#client';
import { AllotProcess, allot, until } from '../support/allot-process';
import { PtySession } from '../support/pty-session';
import { skipsPython } from '../support/python';
import { scratchFolder } from '../support/scratch-home';

const [home, folder] = [scratchFolder(), scratchFolder()];
const main = join(__dirname, '../../dist/services/cli/main.js');
const hers = { ALLOT_HOME: join(folder, 'home'), PATH: `${folder}:${process.env.PATH}` };
const file = join(hers.ALLOT_HOME, 'login.json');
const trust = process.getuid?.() === 0 ? [] : ['--trust', 'alice'];
const sessions: PtySession[] = [];
let up: AllotProcess, printed: string, url: string, password: string;

const cli = (...args: string[]) => allot(args, hers);
const onTerminal = skipsPython ? test.skip : test;
function terminal(...command: string[]) {
  sessions.push(new PtySession(command, { ...hers, HOME: folder, LANG: 'C.UTF-8' }));
  return sessions.at(-1)!;
}

/** A job would outlive its agent, so it is ended first. */
async function stopCluster() {
  if (up.alive && (await cli('kill', 'training')).status === 0)
    await until(async () => (await cli('apps', '--json')).json().apps[0].running === 0);
  await up.end();
}

beforeAll(async () => {
  writeFileSync(join(folder, 'allot'), `#!/bin/sh\nexec '${process.execPath}' '${main}' "$@"\n`, {
    mode: 0o755,
  });
  up = new AllotProcess(['up', '--free-ports', ...trust], { ALLOT_HOME: home });
  await up.until(() => up.stdout.includes('Allot is up'));
  printed = (await allot(['user', 'add', 'alice'], { ALLOT_HOME: home })).stdout;
  url = /'(.*)'/.exec(printed)![1]!;
  password = new URL(url).password;
});
afterAll(async () => {
  await Promise.all(sessions.map((session) => session.close()));
  await stopCluster();
  for (const path of [home, folder]) rmSync(path, { recursive: true, force: true });
});

test('a wrong password is neither saved nor printed', async () => {
  const { status, stdout, stderr } = await cli('login', url.replace(password, `${password}0`));
  expect([status, existsSync(file)]).toEqual([1, false]);
  expect(stderr).toMatch(/Authorization/i);
  expect(stdout + stderr).not.toContain(password);
});

test('the home of a running cluster keeps its connection', async () => {
  const refused = await allot(['login', url, '--json'], { ALLOT_HOME: home });
  expect(refused.json().error.code).toBe('conflict');
  const who = await allot(['whoami', '--json'], { ALLOT_HOME: home });
  expect(who.json()).toMatchObject({ user: 'admin', admin: true, file: join(home, 'connection.json') });
});

onTerminal('a URL that is pasted at the prompt is not shown, and logout forgets it', async () => {
  const session = terminal('allot', 'login');
  await session.shows(/Paste the URL/);
  session.send({ keys: `${url}\r` });
  expect(await session.ended).toEqual({ status: 0, restored: true });
  expect(session.output).toContain('Logged in as alice (not an admin)');
  expect(session.output).not.toContain(password);
  expect((await cli('logout', '--json')).json()).toEqual({ ok: true, removed: true });
  expect(existsSync(file)).toBe(false);
});

test('after a login from standard input, commands and the client need no variable', async () => {
  expect(spawnSync('allot', ['login'], { env: hers, input: printed }).status).toBe(0);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({ natsUrl: url });
  const who = await cli('whoami', '--json');
  expect(who.json()).toMatchObject({
    user: 'alice',
    admin: false,
    source: 'file',
    file,
    servers: [new URL(url).host],
  });
  expect(who.stdout).not.toContain(password);
  expect((await allot(['whoami'], { ...hers, ALLOT_NATS_URL: url })).stdout).toMatch(
    /from ALLOT_NATS_URL\n$/,
  );
  expect((await cli('audit', 'verify')).stderr).toContain('which a login does not reach');

  const environment = jest.replaceProperty(process, 'env', hers);
  const client = await connect().finally(() => environment.restore());
  const tasks = [{ command: ['sleep', '600'], resources: { memory: 256, vcores: 1 } }];
  const { app } = await client.call('app.submit', { id: 'training', tasks }).finally(() => client.close());
  expect(app.user).toBe('alice');
});

test('off a terminal, top prints one frame with real use', async () => {
  const shown = await until(async () => {
    const { stdout } = await cli('top');
    return /\ntraining +1 +0 +[\d.]+\/1 +[\d.]+\/256 MiB/.test(stdout) && stdout;
  });
  expect(shown).toMatch(/\nroot\.default /);
  expect(shown).not.toContain('\x1b');
});

onTerminal.each([{ keys: 'q' }, { keys: '\x03' }, { signal: 'SIGTERM' as const }])(
  'top restores the terminal on %j',
  async (order) => {
    const session = terminal('allot', 'top');
    await session.shows(/training/);
    session.send(order);
    expect(await session.ended).toEqual({ status: 0, restored: true });
    expect(session.output).toContain('\x1b[?7h\x1b[?25h\x1b[?1049l');
  },
);

for (const [shell, flag] of [
  ['bash', '--norc'],
  ['zsh', '-f'],
] as const) {
  const inShell = spawnSync(shell, ['--version']).error ? test.skip : onTerminal;
  inShell(`Tab completes in ${shell}`, async () => {
    const session = terminal(shell, flag);
    session.send({ keys: `eval "$(allot completion ${shell})"; cd; echo ready$?\r` });
    await session.shows(/ready0/);
    for (const [typed, whole] of [
      ['whoa', 'whoami'],
      ['config rollb', 'config rollback'],
      ['top --on', 'top --once'],
      ['apps --state su', 'apps --state succeeded'],
      ['logs tr', 'logs training'],
      ['run --queue=root.d', 'run --queue=root.default'],
      ['submit home/lo', 'submit home/login.json'],
    ]) {
      // Ctrl-A goes to the line's start, so the completed line is printed and not run.
      const completed = async () => {
        session.send({ keys: `allot ${typed}\t\x01echo got$?: \r` });
        await session.shows(/got\d+: .*\r/);
        return /got\d+: (.*)/.exec(session.output)![1];
      };
      // A busy machine may miss the second that the cluster is given.
      let line = await completed();
      for (let tries = 0; tries < 5 && line === `allot ${typed}`; tries++) line = await completed();
      expect(line).toBe(`allot ${whole}`);
    }
  });
}

onTerminal('top follows the window, and says when its data is stale', async () => {
  const session = terminal('allot', 'top', '--interval', '1');
  await session.shows(/training/);
  session.send({ size: [10, 30] });
  await session.shows(/YOUR APPS[^\n]{15,20}…/);
  session.send({ size: [24, 100] });
  await stopCluster();
  await session.shows(/STALE for \d+s: /);
  session.send({ keys: 'q' });
  expect(await session.ended).toEqual({ status: 0, restored: true });
});

test('completion is silent where no cluster answers', async () => {
  await stopCluster();
  expect(await cli('complete-words', '--', 'logs', '')).toMatchObject({ status: 0, stdout: '', stderr: '' });
});
