import { calls } from '#contracts';
import { subjects } from '#contracts/wire';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
let head: number;

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  await rig.heartbeat('n1');
  await rig.call('app.submit', { id: 'mine', open: true }, 'ann');
  head = await rig.head();
});
afterAll(() => rig.stop());

afterEach(async () => {
  expect((await rig.call('cluster.get')).seq).toBe(head);
  expect(rig.processes[0]!.logged('A request failed')).toEqual([]);
});

const refusal = (code: string, cause: string | RegExp) => ({
  ok: false,
  error: expect.objectContaining({ code, message: expect.stringMatching(cause) }),
});
const callSubjects = Object.keys(calls).map((call) => subjects.call(call, 'admin'));
const stored = [...callSubjects, subjects.heartbeat('n1')];
const all = [...stored, subjects.report('n1')];

test.each([
  ['broken JSON', all, '{"id":', /not JSON/],
  ['bytes that are not UTF-8', all, Buffer.from([0x22, 0xff, 0x22]), /UTF-8/],
  ['null', all, 'null', /must be an object/],
  ['a list', all, '[]', /must be an object/],
  ['deep nesting', all, '['.repeat(20_000) + ']'.repeat(20_000), /nested|must be an object/],
  ['a huge body', all, JSON.stringify('x'.repeat(1_100_000)), /the limit is|must be an object/],
  ['NUL', stored, '{"id":"a\\u0000"}', /"id" holds a NUL/],
  ['half a surrogate pair', stored, '{"id":"\\ud800"}', /surrogate/],
  ['an endless number', stored, '{"limit":1e999}', /"limit" is too large/],
  ['the key __proto__', stored, '{"__proto__":{}}', /reserved key/],
  ['an unknown field', callSubjects, '{"constructor":1}', /unknown field "constructor"/],
])('%s is invalid wherever it is sent', async (_, targets, body, cause) => {
  for (const subject of targets)
    expect([subject, await rig.request(subject, body)]).toEqual([subject, refusal('invalid', cause)]);
});

test.each([
  ['call.app', /no call "app"/],
  ['call.constructor.name.ann', /no call "constructor.name"/],
  ['call.config.erase.ann', /no call "config.erase"/],
  ['call.audit.rewrite.ann', /no call "audit.rewrite"/],
  ['call.app.list', /names no user/],
  ['call.node.remove', /names no user/],
  ['call.app.list.a/b', /The user in the subject, "a\/b"/],
  [`call.app.list.${'x'.repeat(256)}`, /at most 255/],
  ['heartbeat.é', /The node in the subject/],
  ['report.*', /The node in the subject/],
])('odd subject %# is invalid', async (subject, cause) => {
  expect(await rig.request(`allot.v1.${subject}`)).toEqual(refusal('invalid', cause));
});

test.each([
  ['app.submit', 'ann', { tasks: [{ resources: { gpu: 1.5 } }] }, 'invalid', /tasks\[0\].resources/],
  ['app.submit', 'ann', { tasks: [{ hosts: ['n1'] }] }, 'invalid', /unknown field "hosts"/],
  ['app.submit', 'ann', { queue: 'constructor', open: true }, 'not-found', /no queue "constructor"/],
  ['app.submit', 'bob', { id: 'mine', open: true }, 'conflict', /another user/],
  ['app.allocate', 'ann', { id: 'mine', tasks: [{}], release: ['c-1-9'] }, 'not-found', /c-1-9/],
  ['app.allocate', 'ann', { id: 'mine', tasks: [{}], after: 999 }, 'not-found', /after/],
  ['app.get', 'ann', { id: 'toString' }, 'not-found', /no app "toString"/],
  ['app.kill', 'bob', { id: 'mine' }, 'forbidden', /belongs to "ann"/],
  ['app.list', 'ann', { cursor: 'x' }, 'invalid', /cursor/],
  ['cluster.get', 'constructor', { digest: true }, 'forbidden', /auditors/],
  ['node.remove', 'ann', { id: 'n1' }, 'forbidden', /admins/],
  ['node.update', 'admin', { id: 'n1', retire: true }, 'invalid', /unknown field "retire"/],
  ['config.apply', 'admin', { files: [{ name: 'a.xml', text: '<a' }] }, 'invalid', /a.xml:1/],
  ['config.get', 'ann', { version: 9 }, 'not-found', /no version 9/],
])('%s by %s with %j is %s', async (call, user, body, code, cause) => {
  expect(await rig.request(subjects.call(call, user), body)).toEqual(refusal(code, cause));
});

test('a request whose reply subject is no inbox is dropped', async () => {
  const replies = await rig.listen('elsewhere');
  const send = (subject: string, body: object) =>
    rig.nats.publish(subject, Buffer.from(JSON.stringify(body)), { reply: 'elsewhere' });
  send(subjects.call('app.kill', 'ann'), { id: 'mine' });
  send(subjects.heartbeat('n2'), { resources: { memory: 1 } });
  send(subjects.report('n1'), {});
  // Writes are answered in order, so the three above would have been by now.
  await rig.report('n1');
  await rig.heartbeat('n1');
  expect(replies).toEqual([]);
});

test("garbage on the services' own subjects shows nowhere", async () => {
  const bodies = ['{', 'null', '{"seq":1e9}', '{"seq":3,"events":3}', '{"node":"x","message":{}}'];
  for (const subject of [subjects.events('scheduler'), subjects.heartbeatVerdict])
    for (const body of bodies) rig.nats.publish(subject, Buffer.from(body));
  const { nodes, refused } = await rig.call('node.list');
  expect(nodes).toMatchObject([{ id: 'n1' }]);
  expect(refused).not.toContainEqual(expect.objectContaining({ node: 'x' }));
});
