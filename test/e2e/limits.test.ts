import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Client } from 'pg';
import { limits, subjects } from '#contracts/wire';
import { until } from '../support/allot-process';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;

beforeAll(async () => {
  rig = await ServiceRig.start();
  Object.assign(rig.variables, { NODE_OPTIONS: '--max-old-space-size=512' });
  await rig.serve('all');
});
afterAll(() => rig.stop());

afterEach(async () => {
  await rig.call('cluster.get');
  expect(rig.processes[0]!.logged('A request failed')).toEqual([]);
});

const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));
const names = (count: number) => times(count, (index) => `n${index}`);
const keyed = (count: number, value: unknown) =>
  Object.fromEntries(names(count).map((name) => [name, value]));
const text = (length: number) => 'x'.repeat(length);
const refusal = (code: string, cause: string | number) => ({
  ok: false,
  error: expect.objectContaining({ code, message: expect.stringContaining(String(cause)) }),
});

type Message = [subject: string, body: unknown];
const call = (name: string, body: unknown, user = 'admin'): Message => [subjects.call(name, user), body];
const app = (body: object) => call('app.submit', { open: true, ...body });
const task = (body: object) => app({ tasks: [body] });
const node = (body: object): Message => [subjects.heartbeat('odd'), { resources: { memory: 1 }, ...body }];
const file = (content: string) => call('config.apply', { files: [{ name: 'file', text: content }] });
const properties = (values: Record<string, string>) =>
  `<configuration>${Object.entries(values)
    .map(([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`)
    .join('')}</configuration>`;
const [arrival, deadline] = [new Date().toISOString(), new Date(Date.now() + 3_600_000).toISOString()];
const stage = { resources: { vcores: 1 }, duration: 1 };
const booking = (body: object) =>
  call('reservation.create', { queue: 'default', arrival, deadline, stages: [stage], ...body });
const tenfold = (level: number) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(10)}]`;

/** Each is given the value of its limit, and goes past it. */
const pastLimits: [keyof typeof limits, (limit: number) => Message][] = [
  ['requestBytes', (limit) => app({ name: text(limit) })],
  ['requestBytes', (limit) => [subjects.report('odd'), { running: [text(limit)] }]],
  ['heartbeatBytes', (limit) => node({ rack: text(limit) })],
  ['configurationBytes', (limit) => file(`#${text(limit)}`)],
  [
    'configurationFiles',
    (limit) => call('config.apply', { files: times(limit + 1, () => ({ name: 'a', text: '' })) }),
  ],
  ['nesting', () => call('app.submit', '['.repeat(400_000) + ']'.repeat(400_000))],
  ['nesting', () => file('['.repeat(4_000_000))],
  ['nesting', () => file('<a>'.repeat(500_000) + '</a>'.repeat(500_000))],
  ['yamlValues', () => file(['a0: &a0 [x]', ...times(30, tenfold)].join('\n'))],
  ['yamlTokens', () => file(`[${'a,'.repeat(2_000_000)}]`)],
  ['substitutions', () => file(properties({ 'yarn.admin.acl': '${a}', a: '${a}${a}' }))],
  ['nameLength', (limit) => app({ id: text(limit + 1) })],
  ['textLength', (limit) => app({ name: text(limit + 1) })],
  ['tags', (limit) => app({ tags: names(limit + 1) })],
  ['attributes', (limit) => node({ attributes: keyed(limit + 1, 'a') })],
  ['attributeValues', (limit) => task({ attributes: { a: names(limit + 1) } })],
  ['avoidedNodes', (limit) => task({ avoid: names(limit + 1) })],
  ['payloadBytes', (limit) => task({ data: text(limit) })],
  ['tasksPerApp', (limit) => app({ tasks: times(limit + 1, () => ({})) })],
  ['count', (limit) => task({ count: limit + 1 })],
  ['retries', (limit) => task({ retries: limit + 1 })],
  ['priority', (limit) => app({ priority: limit + 1 })],
  ['gang', (limit) => task({ gang: true, count: limit + 1 })],
  ['stages', (limit) => booking({ stages: times(limit + 1, () => stage) })],
  ['bookingSeconds', (limit) => booking({ stages: [{ ...stage, duration: limit + 1 }] })],
  ['waitSeconds', (limit) => call('app.watch', { wait: limit + 1 })],
  ['durationSeconds', (limit) => app({ lifetime: limit + 1 })],
  ['pageItems', (limit) => call('app.list', { limit: limit + 1 })],
  ['amountUnits', (limit) => task({ resources: { memory: limit + 1 } })],
  ['taskUnits', () => task({ resources: { memory: limits.amountUnits }, count: limits.count })],
  ['resourceKeys', (limit) => task({ resources: keyed(limit + 1, 1) })],
  ['deviceInstances', (limit) => node({ resources: { gpu: limit + 1 } })],
  ['kinds', (limit) => node({ resources: keyed(limit + 1, 1) })],
  ['kindsFromAsks', (limit) => task({ resources: keyed(limit + 1, 1) })],
  ['partitions', (limit) => file(JSON.stringify({ sharedPartitions: names(limit + 1) }))],
  ['queues', (limit) => file(JSON.stringify({ queues: keyed(limit, {}) }))],
  ['mappings', (limit) => file(JSON.stringify({ mappings: times(limit + 1, () => ({ queue: 'a' })) }))],
  ['queueDepth', (limit) => file(`${'{queues: {a: '.repeat(limit + 1)}{}${'}}'.repeat(limit + 1)}`)],
];

test.each(pastLimits)('input %# is refused with the value of %s', async (limit, past) => {
  expect(await rig.request(...past(limits[limit]), 100_000)).toEqual(refusal('invalid', limits[limit]));
});

test('an entity in XML is never expanded', async () => {
  const entities = times(30, (level) => `<!ENTITY a${level + 1} "${`&a${level};`.repeat(10)}">`).join('');
  const xml = `<!DOCTYPE configuration [<!ENTITY a0 "x">${entities}]><configuration>&a30;</configuration>`;
  expect(await rig.request(...file(xml))).toEqual(refusal('invalid', 'entity'));
});

test('a body that is nothing but mistakes gets a short answer', async () => {
  const numbers = times(200_000, () => 1);
  expect(await rig.request(...task({ command: numbers }))).toEqual(refusal('invalid', 'more mistakes than'));
});

test('a user has only so many live apps, and a repeat is not one more', async () => {
  await rig.configure('perUser: {apps: 2}');
  const submit = (id: string, user = 'alice') => rig.request(...call('app.submit', { id, open: true }, user));
  for (const id of ['a', 'b', 'b']) expect(await submit(id)).toMatchObject({ ok: true });
  expect(await submit('c')).toEqual(refusal('conflict', 'limit of 2 live apps (perUser.apps)'));
  expect(await submit('d', 'bob')).toMatchObject({ ok: true });
  await rig.call('app.kill', { id: 'a' });
  expect(await submit('c')).toMatchObject({ ok: true });
});

test('a user has only so many calls that wait, and so many a second', async () => {
  await rig.configure('perUser: {waits: 2, requestsPerSecond: 20}');
  const polls = times(3, () => rig.request(...call('app.watch', { wait: 60 }, 'carol')));
  expect(await polls[2]).toEqual(refusal('unavailable', 'limit of 2 calls that wait (perUser.waits)'));
  await rig.call('app.submit', { open: true }, 'carol');
  expect(await Promise.all(polls.slice(0, 2))).toMatchObject([{ ok: true }, { ok: true }]);

  const replies = await Promise.all(times(500, () => rig.request(...call('queue.list', {}, 'dave'))));
  expect(replies).toContainEqual(refusal('unavailable', 'limit of 20 requests a second'));
});

/** Sending a flood can keep this thread busy for longer than a node may be silent. */
function beatInThread(id: string, body: object): Worker {
  const program = `
    const { module, url, subject, text } = require('node:worker_threads').workerData;
    require(module).connectNats(url).then((nats) => setInterval(() => nats.publish(subject, text), 100));`;
  const workerData = {
    module: join(__dirname, '../../dist/libs/runtime/nats/connect.js'),
    url: rig.variables.ALLOT_NATS_URL,
    subject: subjects.heartbeat(id),
    text: JSON.stringify(body),
  };
  return new Worker(program, { eval: true, workerData });
}

describe('under a flood', () => {
  const flood = (count: number, body: object) =>
    times(count, () => rig.request(...call('app.submit', { open: true, ...body }, 'mallory'), 100_000));
  const isShed = (reply: any) => reply.error?.code === 'unavailable';

  test('the bytes of a backlog are bounded', async () => {
    await rig.configure('{}');
    // While this lock is held nothing can be committed, so all that is sent piles up.
    const blocker = new Client(rig.variables.ALLOT_DATABASE_URL);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK TABLE allot.commits IN SHARE MODE');
    const sent = [];
    while (sent.length < 100) {
      sent.push(...flood(10, { id: 'large', tasks: times(4, () => ({ data: text(250_000) })) }));
      // NATS drops a reader that is 64 MB behind. This is refused at once, so its reply shows that the others were read.
      await rig.request(...call('app.submit', { tasks: 'none' }, 'bob'), 100_000);
    }
    const last = await sent.at(-1)!.finally(() => blocker.end());
    expect(last).toEqual(refusal('unavailable', `${limits.userBacklogBytes} bytes`));
    expect((await Promise.all(sent))[0]).toMatchObject({ ok: true });
  });

  test('submissions are shed, while nodes, other users, kills and finishes are served', async () => {
    await rig.configure('perUser: {backlog: 2500}');
    const beat = { resources: { memory: 1024, vcores: 1 }, agent: true, expiry: 2 };
    const beating = beatInThread('n1', beat);
    await until(async () => (await rig.call('node.list', {})).nodes.some(({ id }: any) => id === 'n1'));
    for (const id of ['killed', 'finished']) await rig.call('app.submit', { id, open: true }, 'mallory');
    const seq = await rig.head();

    let [shed, flooding] = [0, true];
    const flooded = (async () => {
      while (flooding) shed += (await Promise.all(flood(4000, {}))).filter(isShed).length;
    })();
    try {
      // Longer than the node may be silent.
      const endMs = Date.now() + 1250 * beat.expiry;
      await until(() => shed > 0);
      await rig.call('app.kill', { id: 'killed' }, 'mallory');
      await rig.call('app.finish', { id: 'finished' }, 'mallory');
      await rig.call('app.submit', { id: 'job', tasks: [{ command: ['true'] }] }, 'bob');
      const { id } = await until(async () => (await rig.report('n1')).start[0]);
      await rig.report('n1', { finished: [{ id, exitCode: 0 }] });
      expect((await rig.call('app.get', { id: 'job' })).app.state).toBe('succeeded');
      await until(() => Date.now() > endMs);
    } finally {
      flooding = false;
      await flooded.finally(() => beating.terminate());
    }
    const lost = `SELECT 1 FROM allot.commits WHERE last_seq > $1 AND events::text LIKE '%"node.lost"%'`;
    expect(await rig.sql(lost, [seq])).toEqual([]);
  });
});
