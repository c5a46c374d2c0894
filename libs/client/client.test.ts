import { type Client, Refusal, connect } from '#client';
import { subjects } from '#contracts/wire';
import { until } from '../../test/support/allot-process';
import { ServiceRig } from '../../test/support/service-rig';

let rig: ServiceRig;
let client: Client;
const open = (options = {}) => connect({ natsUrl: rig.variables.ALLOT_NATS_URL, user: 'alice', ...options });
const submit = async (tag: string) => (await client.call('app.submit', { open: true, tags: [tag] })).app.id;

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  client = await open({ inboxPrefix: '_INBOX.alice' });
});
afterAll(async () => {
  await client.close();
  await rig.stop();
});

test('a refusal is thrown with its code', async () => {
  const refused = client.call('app.get', { id: 'none' });
  await expect(refused).rejects.toBeInstanceOf(Refusal);
  await expect(refused).rejects.toMatchObject({ code: 'not-found' });
  // @ts-expect-error The types know what the service knows.
  await expect(client.call('app.get', { name: 'x' })).rejects.toMatchObject({ code: 'invalid' });
});

test.each([{ user: 'a b\r\nPUB' }, { user: '*' }, { inboxPrefix: 'mine' }])(
  'connect refuses %j',
  async (options) => {
    await expect(open(options)).rejects.toMatchObject({ code: 'invalid' });
  },
);

test('replies come to the given inbox', async () => {
  const heard = await rig.listen('_INBOX.alice.>');
  const { seq } = await client.call('cluster.get');
  expect((await until(() => heard[0])).body).toMatchObject({ ok: true, seq });
});

test('a list goes through every page', async () => {
  const ids = [await submit('paged'), await submit('paged'), await submit('paged')];
  const listed: string[] = [];
  for await (const app of client.list('app.list', { tag: 'paged', limit: 2 })) listed.push(app.id);
  expect(listed).toEqual(ids);
});

test('a call that pages and is no list is sent to pages()', async () => {
  await expect(client.list('audit.log' as never).next()).rejects.toThrow('Use pages() for audit.log');
});

test('a watch resumes from its cursor, and ends with its signal', async () => {
  await submit('watched');
  const { seq: after } = await client.call('cluster.get');
  const id = await submit('watched');
  const stop = new AbortController();
  const watch = client.watch({ after, tag: 'watched', signal: stop.signal });
  expect((await watch.next()).value).toMatchObject({ apps: [{ id }] });
  const waiting = watch.next();
  stop.abort();
  expect((await waiting).done).toBe(true);
});

test('heartbeats register a node, carry its changes, and stop', async () => {
  await expect(client.heartbeat('n1', { resources: { memory: -1 } })).rejects.toMatchObject({
    code: 'invalid',
  });
  let vcores = 2;
  const beats = await client.heartbeat('n1', () => ({ resources: { memory: 64, vcores }, expiry: 1 }), {
    everyMs: 50,
  });
  const node = async () => (await client.call('node.list')).nodes[0]!;
  expect((await node()).total.vcores).toBe(2);
  vcores = 4;
  await until(async () => (await node()).total.vcores === 4);
  beats.stop();
  await until(async () => (await node()).state === 'lost');
});

test('through an outage, a call gives up at its deadline or is repeated under one id', async () => {
  await rig.processes[0]!.end('SIGKILL');
  // Until NATS notices the death, it still hands requests to the dead process.
  await until(() =>
    client.call('cluster.get', {}, { deadlineMs: 100 }).catch(({ message }) => /is listening/.test(message)),
  );
  await expect(client.call('app.submit', { open: true }, { deadlineMs: 100 })).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringMatching(/No service is listening.*the id app-/),
  });
  const watched = client.watch({ tag: 'late' }).next();
  // A listener that never answers turns "no responders" into a timeout.
  const heard = await rig.listen(subjects.call('app.submit', 'alice'));
  const submitted = submit('late');
  await until(() => heard.length > 0);
  await rig.serve('all');
  const id = await submitted;
  expect(heard.length).toBeGreaterThan(1);
  expect(new Set(heard.map(({ body }) => body.id))).toEqual(new Set([id]));
  expect((await watched).value).toMatchObject({ apps: [{ id }] });
});
