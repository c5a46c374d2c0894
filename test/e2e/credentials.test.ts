// One `allot up` that listens for other machines, and what its credentials can and cannot do.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { NatsConnection } from 'nats';
import { type Client, connect } from '#client';
import { hashOfToken } from '#client/home/token';
import { subjects } from '#contracts/wire';
import { connectNats } from '#runtime/nats/connect';
import { AllotProcess, allot, until } from '../support/allot-process';
import { scratchFolder } from '../support/scratch-home';

// Only Linux has more than one loopback address.
const host = process.platform === 'linux' ? '127.0.0.2' : '127.0.0.1';
const [home, otherHome] = [scratchFolder(), scratchFolder()];
const opened: { close(): Promise<void> }[] = [];
let up: AllotProcess;
let admin: Client;
let issued: Record<'a' | 'ab' | 'auditor' | 'fleet', any>;

const saved = () => JSON.parse(readFileSync(join(home, 'connection.json'), 'utf8'));
const cli = async (...args: string[]) => (await allot([...args, '--json'], { ALLOT_HOME: home })).json();

async function start(...flags: string[]) {
  up = new AllotProcess(['up', '--free-ports', ...flags], { ALLOT_HOME: home });
  await up.until(() => up.stdout.includes('Allot is up'));
}

async function open(url: string) {
  const nats = await connectNats(url, { reconnect: false });
  opened.push(nats);
  return nats;
}

/** The subjects among these that the server refuses. */
async function refused(url: string, how: 'publish' | 'subscribe', tried: string[]) {
  const nats = await open(url);
  const denied: string[] = [];
  const listening = (async () => {
    for await (const { permissionContext } of nats.status()) {
      if (permissionContext) denied.push(permissionContext.subject);
      if (permissionContext?.subject === 'end') return;
    }
  })();
  for (const subject of [...tried, 'end']) {
    if (how === 'publish') nats.publish(subject, '{}');
    else nats.subscribe(subject, { callback: () => undefined });
  }
  await listening;
  return denied.slice(0, -1);
}

const ask = async (nats: NatsConnection, subject: string, body = {}) =>
  (await nats.request(subject, JSON.stringify(body), { timeout: 30_000 })).json<any>();

beforeAll(async () => {
  await start('--no-agent', '--listen', host);
  admin = await connect({ natsUrl: saved().natsUrl });
  opened.push(admin);
  const [a, ab, auditor, fleet] = await Promise.all([
    cli('user', 'add', 'a'),
    cli('user', 'add', 'a.b@c'),
    cli('auditor', 'add', 'cy'),
    cli('node', 'add', 'east.'),
  ]);
  issued = { a, ab, auditor, fleet };
}, 120_000);
afterAll(async () => {
  await Promise.all(opened.map((one) => one.close()));
  await up.end();
  for (const folder of [home, otherHome]) rmSync(folder, { recursive: true, force: true });
});

test("the client serves a node and reads a user's events with issued credentials", async () => {
  const [fleet, a] = await Promise.all([issued.fleet, issued.a].map(({ natsUrl }) => connect({ natsUrl })));
  opened.push(fleet!, a!);
  const own = { resources: { memory: 1024, vcores: 1 }, attributes: { kind: 'client' } };
  const handlers = { start: () => Promise.resolve(0), stop: () => {} };
  await expect(fleet!.node('west.1', { ...own, ...handlers })).rejects.toMatchObject({ code: 'forbidden' });
  const node = await fleet!.node('east.client', { ...own, ...handlers });
  const now = await a!.eventCursor();
  await a!.call('app.submit', { tasks: [{ command: ['work'], ...own }] });
  const ended = (await a!.events({ ...now, types: ['container.ended'] }).next()).value!;
  expect(ended).toMatchObject({ user: 'a', by: 'east.client', exitCode: 0 });
  expect(await a!.call('container.logs', { id: ended.container })).toMatchObject({ done: true });
  await node.close();
  await admin.call('node.remove', { id: 'east.client' });
});

test('an issued URL is all that the command line and the client need', async () => {
  expect(issued.ab).toMatchObject({ inForce: true, inboxPrefix: '_INBOX.user~a~b@c' });
  const client = await connect({ natsUrl: issued.ab.natsUrl });
  opened.push(client);
  expect((await client.call('app.submit', { open: true })).app.user).toBe('a.b@c');
  const [asUser, asAuditor] = await Promise.all([
    allot(['user', 'list'], { ALLOT_NATS_URL: issued.a.natsUrl }),
    allot(['audit', 'log', '--json'], { ALLOT_NATS_URL: issued.auditor.natsUrl }),
  ]);
  expect(asUser).toMatchObject({ status: 1, stderr: expect.stringContaining('"a" is not among') });
  expect(asAuditor.stdout).toContain('credential.issued');
  for (const { natsUrl, token } of Object.values(issued))
    for (const secret of [token, new URL(natsUrl).password]) expect(asAuditor.stdout).not.toContain(secret);
});

test('the server wants a password, and a client wants its certificate', async () => {
  const url = new URL(issued.a.natsUrl);
  await expect(connectNats(`tls://${url.host}${url.search}`)).rejects.toThrow('Authorization Violation');
  await expect(connectNats(url.href.replace(url.search, ''))).rejects.toThrow('self-signed');
});

const [services, inboxes] = [
  [subjects.events('scheduler'), subjects.credentialsChanged, subjects.call('config.apply', 'admin')],
  ['>', '_INBOX.>', '_INBOX.user~a~b@c.x', subjects.answer(subjects.output('n1'), 'x')],
];
const events = [subjects.event('app.ended', 'a'), subjects.cluster('node.lost')];
const ofNode = (node: string) => [subjects.heartbeat(node), subjects.report(node), subjects.output(node)];

test.each([
  {
    who: 'a',
    how: 'publish',
    allowed: [subjects.call('app.list', 'a')],
    denied: [
      ...['a.b@c', 'b.a', 'aa'].map((user) => subjects.call('app.list', user)),
      ...ofNode('a'),
      ...events,
      ...services,
    ],
  },
  { who: 'ab', how: 'publish', allowed: [subjects.call('app.list', 'a.b@c')], denied: ['_INBOX.user~a.x'] },
  {
    who: 'a',
    how: 'subscribe',
    allowed: ['_INBOX.user~a.x', ...events, subjects.event('*.*', 'a'), subjects.cluster('>')],
    denied: [
      ...['a.b@c', 'b.a', 'aa', '*', '>', 'a.>', '*.a'].map((user) => subjects.event('*.*', user)),
      ...['event.>', 'event.app.>', 'event.*.>', '*.*.*.a', '*.>'].map((tail) => `allot.v1.${tail}`),
      ...inboxes,
      ...ofNode('a'),
      ...services,
    ],
  },
  {
    who: 'ab',
    how: 'subscribe',
    allowed: [subjects.event('app.*', 'a.b@c')],
    denied: ['a', 'b@c', 'a.*', '*.b@c'].map((user) => subjects.event('*.*', user)),
  },
  {
    who: 'auditor',
    how: 'publish',
    allowed: [subjects.call('audit.log', 'cy'), subjects.call('event.read', 'cy')],
    denied: [
      subjects.call('app.submit', 'cy'),
      subjects.call('audit.log', 'a'),
      subjects.call('event.read', 'a'),
      ...events,
      ...services,
    ],
  },
  {
    who: 'auditor',
    how: 'subscribe',
    allowed: ['allot.v1.events.>', 'allot.v1.event.>', 'allot.v1.cluster.>'],
    denied: [...inboxes, ...ofNode('cy')],
  },
  {
    who: 'fleet',
    how: 'publish',
    allowed: [...ofNode('east.1'), ...ofNode('east.a.b')],
    denied: [...ofNode('east'), ...ofNode('eastern.1'), ...events, ...services, ...inboxes.slice(2)],
  },
  {
    who: 'fleet',
    how: 'subscribe',
    allowed: [subjects.wake('east.>'), subjects.output('east.1')],
    denied: [subjects.wake('west.1'), subjects.output('west.1'), ...events, ...services, ...inboxes],
  },
] as const)('$who may $how only on its own subjects', async ({ who, how, allowed, denied }) => {
  expect(await refused(issued[who].natsUrl, how, [...allowed, ...denied])).toEqual(denied);
});

test('a token tells an admin whose it is', async () => {
  const holderOf = (token: string) => admin.call('credential.identify', { tokenHash: hashOfToken(token) });
  expect(await holderOf(issued.fleet.token)).toMatchObject({ kind: 'node', name: 'east.' });
  expect(await holderOf(saved().token)).toMatchObject({ kind: 'user', name: 'admin' });
});

test('a second machine joins, runs a command, and is removed with its credential', async () => {
  const { natsUrl } = await cli('node', 'add', 'n2');
  const agent = new AllotProcess(['agent', '--node', 'n2'], {
    ALLOT_HOME: otherHome,
    ALLOT_NATS_URL: natsUrl,
  });
  try {
    await agent.until(() => agent.logged('Joined the cluster').length > 0);
    const twin = ['agent', '--node', 'n2', '--folder', join(otherHome, 'twin')];
    expect((await allot(twin, { ALLOT_NATS_URL: natsUrl })).stderr).toContain('already has an agent');
    const stranger = ['agent', '--node', 'n3', '--folder', join(otherHome, 'stranger')];
    expect((await allot(stranger, { ALLOT_NATS_URL: natsUrl })).stderr).toContain(
      'cannot speak for node "n3"',
    );
    const run = await allot(['run', '--', 'echo', 'from afar'], { ALLOT_NATS_URL: issued.a.natsUrl });
    expect(run).toMatchObject({ status: 0, stdout: 'from afar\n' });
    expect(await cli('node', 'remove', 'n2')).toMatchObject({ ok: true, inForce: true });
    await expect(connectNats(natsUrl)).rejects.toThrow('Authorization Violation');
    expect((await admin.call('node.list')).nodes).toEqual([]);
  } finally {
    await agent.end('SIGKILL');
  }
});

test("revoking cuts the open connection, and nobody else's", async () => {
  const [revoked, other] = [await open(issued.ab.natsUrl), await open(issued.a.natsUrl)];
  const consumer = await connect({ natsUrl: issued.ab.natsUrl });
  opened.push(consumer);
  const heard = consumer
    .events({ types: ['app.erased'] })
    .next()
    .catch((error: Error) => error.message);
  expect(await cli('user', 'remove', 'a.b@c')).toMatchObject({ ok: true, inForce: true });
  expect(await heard).toContain('credential is revoked');
  await until(() => revoked.isClosed());
  expect((await ask(other, subjects.call('app.list', 'a'))).ok).toBe(true);
  expect((await cli('user', 'list')).credentials).toMatchObject([{ name: 'a', by: 'admin' }]);
});

test('credentials outlast a restart, and are followed with --servers-only', async () => {
  await up.end();
  await start('--servers-only', '--listen', new URL(issued.a.natsUrl).host);
  await open(issued.a.natsUrl);
  await expect(connectNats(issued.ab.natsUrl)).rejects.toThrow('Authorization Violation');
  const service = new AllotProcess(['serve', 'queue-config'], { ALLOT_HOME: home });
  try {
    await service.until(() => service.logged('Took the seat').length > 0);
    await open((await cli('user', 'add', 'a', '--replace')).natsUrl);
    await expect(connectNats(issued.a.natsUrl)).rejects.toThrow('Authorization Violation');
  } finally {
    await service.end('SIGKILL');
  }
});

test('a restored home admits the credentials in force before any service runs, and no others', async () => {
  const [file, restored] = [join(home, 'backup.jsonl'), { ALLOT_HOME: join(otherHome, 'restored') }];
  await cli('backup', file);
  await up.end();
  const { status, stdout } = await allot(['restore', file, '--json'], restored);
  expect([status, stdout.includes('passwordHash')]).toEqual([0, false]);
  const listen = ['--listen', new URL(issued.auditor.natsUrl).host];
  up = new AllotProcess(['up', '--free-ports', '--servers-only', ...listen], restored);
  await up.until(() => up.stdout.includes('Allot is up'));
  await open(issued.auditor.natsUrl);
  await expect(connectNats(issued.ab.natsUrl)).rejects.toThrow('Authorization Violation');
});
