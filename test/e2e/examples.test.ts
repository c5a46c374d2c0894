// Every example that talks to a cluster, each with an issued credential.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Client, connect } from '#client';
import { subjects } from '#contracts/wire';
import { connectNats } from '#runtime/nats/connect';
import { until } from '../support/allot-process';
import { Example, ExampleRig } from '../support/example-rig';
import { installPython, python, skipsPython } from '../support/python';

const rig = new ExampleRig();
const node = process.execPath;
// The dot becomes a tilde in the inbox prefix, and the URL escapes the at sign.
const user = 'ann.lee@lab';
let [userUrl, nodeUrl] = ['', ''];
let ann: Client;

const languages = {
  client: (name: string) => [node, `examples/client/${name}.mjs`],
  nest: (name: string) => [node, `dist/examples/nest/${name}.js`],
  python: (name: string) => [python, `examples/python/${name}.py`],
};
const running = Object.entries(languages).filter(([name]) => name !== 'python' || !skipsPython);

beforeAll(async () => {
  const tsc = [require.resolve('typescript/bin/tsc'), '-p', join(__dirname, '../../examples/nest')];
  const compile = promisify(execFile)(node, tsc).catch(({ stdout }) => Promise.reject(new Error(stdout)));
  await rig.start();
  await Promise.all([compile, skipsPython || installPython()]);
  [userUrl, nodeUrl] = await Promise.all([rig.issue('user', user), rig.issue('node', 'lab.')]);
  ann = await connect({ natsUrl: userUrl });
}, 300_000);
afterEach(() => rig.clear());
afterAll(async () => {
  await ann?.close();
  await rig.remove();
});

const appOf = async (id: string) => (await rig.admin.call('app.get', { id })).app;
const containersOf = async (app: string) =>
  (await rig.admin.call('app.allocate', { id: app, after: 0 })).containers;
const nodes = async () => (await rig.admin.call('node.list')).nodes;
const read = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** Gives the line that a consumer prints for it. */
async function endAnApp(client: Client, id: string) {
  await client.call('app.submit', { id, tasks: [{ command: ['true'] }] });
  await client.call('app.kill', { id });
  return `${id} killed`;
}

for (const [language, example] of Object.entries(languages)) {
  (language === 'python' && skipsPython ? describe.skip : describe)(language, () => {
    const startNode = () => rig.run([...example('node'), `lab.${language}`, user], nodeUrl);

    /** A container whose process runs, and that process. */
    async function startSleeper(service: Example, id: string) {
      const file = join(rig.home, `${id}.pid`);
      const command = ['sh', '-c', 'echo $$ > "$0"; exec sleep 100', file];
      await ann.call('app.submit', { id, tasks: [{ command }] });
      await service.until(() => read(file).endsWith('\n'));
      return Number(read(file));
    }

    test("the submitter's commands run on the node, which reports how they ended", async () => {
      const service = startNode();
      await service.until(async () => (await nodes()).length > 0);
      for (const [command, state, end] of [
        [['sh', '-c', 'echo "$ALLOT_APP has no URL$ALLOT_NATS_URL"'], 'succeeded', { exitCode: 0 }],
        [['sh', '-c', 'exit 3'], 'failed', { exitCode: 3 }],
        [['no-such-program'], 'failed', { error: expect.stringContaining('no-such-program') }],
      ] as const) {
        const submitter = rig.run([...example('submitter'), ...command], userUrl);
        const [id, printed] = (await submitter.output(state === 'failed' ? 1 : 0))[0]!.split(' ');
        expect([printed, await appOf(id!)]).toMatchObject([state, { user, state }]);
        expect(await containersOf(id!)).toMatchObject([{ node: `lab.${language}`, ...end }]);
        if (state === 'succeeded') expect(service.lines).toEqual([`${id} has no URL`]);
      }
      expect(await nodes()).toMatchObject([{ runsFor: [user] }]);
    });

    test('the node confirms a stop, and hands its work back when it is ended', async () => {
      const service = startNode();
      const [killed, left] = [`${language}-killed`, `${language}-left`];
      const pids = [await startSleeper(service, killed), await startSleeper(service, left)];
      await ann.call('app.kill', { id: killed });
      await service.until(async () => (await appOf(killed)).running === 0);
      expect(await containersOf(killed)).toMatchObject([{ reason: 'killed', exitCode: 137 }]);
      expect(() => process.kill(pids[0]!, 0)).toThrow('ESRCH');
      expect(process.kill(pids[1]!, 0)).toBe(true);

      await service.end();
      expect(() => process.kill(pids[1]!, 0)).toThrow('ESRCH');
      await until(async () => (await appOf(left)).running === 0);
      expect(await containersOf(left)).toMatchObject([{ reason: 'node-lost' }]);
      await ann.call('app.kill', { id: left });
    });

    test("the consumer goes on from its cursor after a crash, and hears only its user's apps", async () => {
      const file = join(rig.home, `${language}.cursor`);
      const first = rig.run([...example('consumer'), file], userUrl);
      await first.until(() => read(file));
      await endAnApp(rig.admin, `${language}-foreign`);
      const heard = await endAnApp(ann, `${language}-heard`);
      const { seq } = await appOf(`${language}-heard`);
      await first.until(() => JSON.parse(read(file)).after >= seq);
      await first.end('SIGKILL');
      expect(first.lines).toEqual([heard]);
      expect(JSON.parse(read(file))).toEqual({ after: expect.any(Number), epoch: 1 });

      const missed = await endAnApp(ann, `${language}-missed`);
      const second = rig.run([...example('consumer'), file], userUrl);
      await second.until(() => second.lines.length > 0);
      expect(second.lines).toEqual([missed]);
    });
  });
}

test('consumers and nodes outlast an outage of the whole cluster', async () => {
  const consumers = [];
  for (const [language, example] of running) {
    const file = join(rig.home, `${language}-outage.cursor`);
    const consumer = rig.run([...example('consumer'), file], userUrl);
    rig.run([...example('node'), `lab.${language}`, user], nodeUrl);
    await consumer.until(() => read(file));
    consumers.push(consumer);
  }
  await until(async () => (await nodes()).length === running.length);
  await rig.stop();
  await rig.start();
  // A member takes a whole node.
  const tasks = [{ count: running.length, gang: true, resources: { vcores: 4 }, command: ['true'] }];
  await ann.call('app.submit', { id: 'later', tasks });
  for (const consumer of consumers) {
    await consumer.until(() => consumer.lines.length > 0);
    expect(consumer.lines).toEqual(['later succeeded']);
  }
});

test('without its inbox prefix, a request is carried out and never answered', async () => {
  const nats = await connectNats(userUrl, { inboxPrefix: '_INBOX' });
  const app = JSON.stringify({ id: 'unanswered', tasks: [{ command: ['true'] }] });
  const reply = nats.request(subjects.call('app.submit', user), app, { timeout: 30_000 });
  await expect(reply.finally(() => nats.close())).rejects.toThrow(/Permissions Violation for Subscription/);
  await until(() => ann.call('app.kill', { id: 'unanswered' }).catch(() => false));
});

test.each(['nats', 'nest'])('submit-%s submits an app with no code of Allot', async (kind) => {
  const [id] = await rig.run([node, `examples/submit-${kind}.mjs`], userUrl).output();
  expect(await appOf(id!)).toMatchObject({ name: `from-${kind}`, user });
  await ann.call('app.kill', { id: id! });
});

test('the master grows and shrinks on a node that only publishes heartbeats', async () => {
  const service = rig.run([node, 'examples/node-service.mjs', 'lab.1'], nodeUrl);
  await service.until(async () => (await nodes()).length > 0);
  expect(await rig.run([node, 'examples/elastic-master.mjs'], userUrl).output()).toEqual([
    '2 workers: 0@lab.1 1@lab.1',
    '5 workers: 0@lab.1 1@lab.1 2@lab.1 3@lab.1 4@lab.1',
    '1 workers: 0@lab.1',
    '3 workers: 0@lab.1 5@lab.1 6@lab.1',
    'succeeded',
  ]);
  expect((await rig.admin.call('cluster.get')).used).toEqual({});
});

(skipsPython ? describe.skip : describe)('python', () => {
  test('node_and_app takes a lease on its own node', async () => {
    const ALLOT_NODE_URL = await rig.issue('node', 'python-node');
    const lines = await rig.run([python, 'examples/node_and_app.py'], userUrl, { ALLOT_NODE_URL }).output();
    expect(lines).toEqual([expect.stringMatching(/"gpu\[\d\]": 0.5.* on python-node$/), 'succeeded']);
    expect(await appOf(lines[0]!.split(' ')[0]!)).toMatchObject({ user, state: 'succeeded' });
  });

  test('the consumer sends its epoch, and ends at a refusal with its cursor untouched', async () => {
    const [file, cursor] = [join(rig.home, 'foreign.cursor'), '{"after": 1, "epoch": 7}'];
    writeFileSync(file, cursor);
    const consumer = rig.run([...languages.python('consumer'), file], userUrl);
    expect(await consumer.output(1)).toEqual([]);
    expect(consumer.stderr).toMatch(/Refusal: conflict: .*epoch/);
    expect(read(file)).toBe(cursor);
  });
});

test('the package gives the client to require, and loads no zod for it', async () => {
  const script = `console.log(Object.keys(require('allot-scheduler')).sort().join(),
    Object.keys(require.cache).some((path) => path.includes('/zod/')))`;
  expect(await new Example([node, '-e', script], {}).output()).toEqual(['Client,Refusal,connect false']);
});
