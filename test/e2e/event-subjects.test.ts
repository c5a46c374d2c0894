// What plain NATS clients hear with issued credentials, under one `allot up`.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Client, connect } from '#client';
import { subjects } from '#contracts/wire';
import { connectNats } from '#runtime/nats/connect';
import { AllotProcess, allot, until } from '../support/allot-process';
import { departures } from '../support/api-document';
import { scratchFolder } from '../support/scratch-home';

const home = scratchFolder();
const users = ['a', 'a.b', 'b.a'];
const opened: { close(): Promise<void> }[] = [];
const urls: Record<string, string> = {};
let up: AllotProcess;
let admin: Client;

const adminUrl = () => JSON.parse(readFileSync(join(home, 'connection.json'), 'utf8')).natsUrl;

async function start() {
  up = new AllotProcess(['up', '--free-ports', '--no-agent'], { ALLOT_HOME: home });
  await up.until(() => up.stdout.includes('Allot is up'));
  opened.push((admin = await connect({ natsUrl: adminUrl() })));
}

async function listen(url: string, ...patterns: string[]) {
  const nats = await connectNats(url, { reconnect: false });
  opened.push(nats);
  const heard: any[] = [];
  for (const pattern of patterns)
    nats.subscribe(pattern, { callback: (error, message) => void (error ?? heard.push(message.json())) });
  await nats.flush();
  return heard;
}

async function runAndKill(user: string, id: string) {
  const client = await connect({ natsUrl: urls[user]! });
  await client.call('app.submit', { id, open: true }).finally(() => client.close());
  await admin.call('app.kill', { id });
}

beforeAll(async () => {
  await start();
  for (const [kind, name] of [...users.map((user) => ['user', user]), ['auditor', 'cy']])
    urls[name!] = (await allot([kind!, 'add', name!, '--json'], { ALLOT_HOME: home })).json().natsUrl;
}, 120_000);
afterAll(async () => {
  await Promise.all(opened.map((one) => one.close()));
  await up.end();
  rmSync(home, { recursive: true, force: true });
});

test("users hear their own events and the cluster's, and auditors and the admin hear all", async () => {
  const [all, cluster] = [subjects.event('*.*', '>'), subjects.cluster('>')];
  const ofUsers = await Promise.all(
    users.map((user) => listen(urls[user]!, subjects.event('*.*', user), all, cluster)),
  );
  const ofAll = [await listen(urls.cy!, all, cluster), await listen(adminUrl(), all, cluster)];
  for (const user of users) await runAndKill(user, `of-${user}`);
  const files = [{ name: 'allot.yaml', text: 'maxPriority: 7' }];
  await admin.call('config.apply', { files });
  await until(() => [...ofUsers, ...ofAll].every((heard) => heard.at(-1)?.type === 'config.applied'));

  const { events } = await admin.call('audit.log', {
    type: ['app.submitted', 'app.ended', 'config.applied'],
  });
  const due = events.map((event: any) => ({ ...event, user: event.app?.slice('of-'.length) }));
  expect(due).toHaveLength(7);
  expect(ofAll).toEqual([due, due]);
  expect(ofUsers).toEqual(users.map((name) => due.filter(({ user = name }) => user === name)));
  for (const event of ofAll[0]!) {
    const channel = event.user ? 'owner-event' : 'cluster-event';
    expect(departures(channel, channel, event)).toEqual([]);
  }
});

test('an event that is too large for a page comes shortened, and the next one whole', async () => {
  const heard = await listen(urls.a!, subjects.event('app.*', 'a'));
  const avoid = Array.from({ length: 4000 }, (_, index) => `${'n'.repeat(220)}${index}`);
  const client = await connect({ natsUrl: urls.a! });
  opened.push(client);
  await client.call('app.submit', { id: 'large', tasks: [{ avoid }] });
  await client.call('app.kill', { id: 'large' });
  await until(() => heard.length === 2);
  expect(heard).toMatchObject([{ app: 'large', user: 'a', shortened: true }, { state: 'killed' }]);
  expect(heard[0]).not.toHaveProperty('tasks');
});

test('a credential whose stored permissions lack the subjects gains them at the next start', async () => {
  await up.end();
  const file = join(home, 'nats-users.conf');
  const current = readFileSync(file, 'utf8');
  const earlier = current.replaceAll(/"allot\.v1\.(event|cluster)\.[^"]*",/g, '');
  expect(earlier).not.toBe(current);
  writeFileSync(file, earlier);
  await start();
  const url = new URL(urls.a!);
  url.host = new URL(adminUrl()).host;
  const heard = await listen((urls.a = url.href), subjects.event('app.ended', 'a'));
  await runAndKill('a', 'later');
  expect(await until(() => heard[0])).toMatchObject({ app: 'later' });

  const printed = (await allot(['nats-users'], { ALLOT_HOME: home })).stdout;
  for (const subject of [subjects.event('*.*', 'a.b'), subjects.call('event.read', 'cy')])
    expect(printed).toContain(`"${subject}"`);
}, 120_000);
