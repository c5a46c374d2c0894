import { EventSource } from 'eventsource';
import { limits } from '#contracts/wire';
import { until } from '../support/allot-process';
import { issueToken, serveGateway } from '../support/gateway-rig';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
let gateway: Awaited<ReturnType<typeof serveGateway>>;
let ann: string;
const sources: EventSource[] = [];

function listen(token: string, query = 'types=app.submitted') {
  const source = new EventSource(`${gateway.base}/api/events?${query}`, {
    fetch: (url, init) =>
      fetch(url, { ...init, headers: { ...init.headers, authorization: `Bearer ${token}` } }),
  });
  sources.push(source);
  const heard = { apps: [] as string[], positions: [] as any[], refusals: [] as string[], id: '', status: 0 };
  const on = (type: string, take: (data: any) => void) =>
    source.addEventListener(type, ({ data, lastEventId }) => {
      heard.id = lastEventId || heard.id;
      take(JSON.parse(data));
    });
  on('app.submitted', ({ app }) => heard.apps.push(app));
  on('position', (position) => heard.positions.push(position));
  on('refusal', ({ error }) => heard.refusals.push(error.code));
  source.onerror = ({ code }) => (heard.status = code ?? 0);
  return Object.assign(heard, { source });
}

async function opened(token: string) {
  const heard = listen(token);
  await until(() => heard.positions.length > 0);
  return heard;
}

const get = (query: string, token: string, headers = {}) =>
  fetch(`${gateway.base}/api/events?${query}`, { headers: { authorization: `Bearer ${token}`, ...headers } });
const submit = (id: string, user = 'ann') =>
  rig.callUntilAnswered('app.submit', { id, tasks: [{ command: ['true'] }] }, user);

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  gateway = await serveGateway(rig);
  ann = await issueToken(rig, 'ann');
});
afterEach(() => sources.splice(0).forEach((source) => source.close()));
afterAll(() => rig.stop());

test("a user hears their own events in order, and the position moves past others'", async () => {
  const heard = await opened(ann);
  await submit('a1');
  await submit('b1', 'bob');
  await submit('a2');
  const { seq } = await submit('b2', 'bob');
  await until(() => Number(heard.id.split('-')[0]) >= seq);
  expect(heard.apps).toEqual(['a1', 'a2']);

  const late = listen(ann, 'after=0&types=node.*,%20app.submitted&types=app.ended');
  await until(() => late.apps.length >= 2);
  expect(late.apps).toEqual(['a1', 'a2']);
});

test('proxies are asked not to buffer, and a HEAD ends', async () => {
  const response = await get('', ann);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'cache-control': 'no-store, no-transform',
    'x-accel-buffering': 'no',
  });
  await response.body!.cancel();
  const headers = { authorization: `Bearer ${ann}` };
  expect((await fetch(`${gateway.base}/api/events`, { method: 'HEAD', headers })).status).toBe(200);
});

test.each([
  ['after=soon', {}, 'whole number'],
  ['types=app.endde', {}, 'app.ended'],
  ['type=app.ended', {}, 'type'],
  ['', { 'last-event-id': '12' }, 'SEQ-EPOCH'],
])('the query "%s" with %j is refused with its cause', async (query, headers, words) => {
  const response = await get(query, ann, headers);
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(words)]);
});

test('a token in the address does not count', async () => {
  expect((await fetch(`${gateway.base}/api/events?access_token=${ann}`)).status).toBe(401);
});

test('a revoked token hears nothing more, and its EventSource stops', async () => {
  const heard = await opened(await issueToken(rig, 'cy'));
  await rig.call('credential.revoke', { kind: 'user', name: 'cy' });
  await submit('secret', 'cy');
  await until(() => heard.source.readyState === EventSource.CLOSED);
  expect(heard).toMatchObject({ apps: [], refusals: ['forbidden'], status: 401 });
});

test('past the limit of streams an EventSource keeps trying, and gets the place of a reader that left', async () => {
  const dee = await issueToken(rig, 'dee');
  const held = await Promise.all(Array.from({ length: limits.userStreams }, () => get('', dee)));
  expect(new Set(held.map(({ status }) => status))).toEqual(new Set([200]));
  expect((await get('', dee)).status).toBe(503);
  await opened(ann);
  const heard = listen(dee);
  await until(() => heard.refusals.includes('unavailable'));
  await Promise.all(held.map(({ body }) => body!.cancel()));
  await until(() => heard.positions.length > 0);
});

test('a gateway stops with streams open, and one that had no event yet resumes with nothing missed', async () => {
  const heard = await opened(ann);
  expect(await gateway.copy.end()).toBe(0);
  await submit('meanwhile');
  gateway = await serveGateway(rig, gateway.base);
  await submit('afterwards');
  await until(() => heard.apps.includes('afterwards'));
  expect(heard.apps).toEqual(['meanwhile', 'afterwards']);
});

test('a stream outlasts a failover', async () => {
  const heard = await opened(ann);
  const dropped = jest.fn();
  heard.source.addEventListener('error', dropped);
  await submit('before');
  await rig.processes[0]!.end('SIGKILL');
  await rig.serve('all');
  await submit('after');
  await until(() => heard.apps.includes('after'));
  expect(heard.apps).toEqual(['before', 'after']);
  expect(dropped).not.toHaveBeenCalled();
});

test('a position that a restore took back ends the stream with a conflict, and its EventSource stops', async () => {
  const kept = await rig.head();
  const heard = await opened(ann);
  await submit('lost');
  await until(() => heard.apps.includes('lost'));
  await rig.processes.at(-1)!.end();
  await rig.sql(
    `SET session_replication_role = replica; DELETE FROM allot.commits WHERE first_seq > ${kept};
    DELETE FROM allot.payloads WHERE app = 'lost'`,
  );
  expect(await rig.cli('restore', '--in-place')).toMatchObject({ status: 0 });
  await rig.serve('all');
  await until(() => heard.source.readyState === EventSource.CLOSED);
  expect(heard).toMatchObject({ refusals: ['conflict'], status: 409 });
  const again = await get('', ann, { 'last-event-id': heard.id });
  const { error } = await again.json();
  expect(error).toMatchObject({ code: 'conflict', resume: { after: kept, epoch: 1 } });
  await submit('found');
  const resumed = listen(ann, `after=${error.resume.after}&epoch=${error.resume.epoch}`);
  await until(() => resumed.apps.length > 0);
  expect(resumed.apps).toEqual(['found']);
});
