import type { Event } from '#contracts';
import type { Commit } from '#runtime/replica/ports';
import { originMs } from '../../../../test/simulator/ports/memory-database';
import { VirtualCluster } from '../../../../test/simulator/virtual-cluster';
import { forge } from '../../../../test/support/forgery';
import { decisionAudits } from '../decision-audits';
import { verify } from '../verify';

const yaml = (admins: string) => `
admins: [${admins}]
groups: {leads: [lea]}
queues:
  a:
    submit: [ann, bob]
    administer: ['@leads']
    reservable: true
    reservations: {submit: [ann], administer: [rex]}
  b: {submit: [ann]}
  closed: {submit: [bob]}
  off: {state: stopped}`;

let commits: Commit[];
let grants: Record<string, number>;
beforeAll(async () => {
  const cluster = await VirtualCluster.start();
  const task = { name: 'work', resources: { memory: 1 } };
  const submit = (id: string, app = {}) =>
    cluster.call('app.submit', { id, queue: 'a', tasks: [task], ...app }, 'ann');
  await cluster.configure(yaml('ada'));
  await cluster.heartbeat('n1', { resources: { memory: 100, vcores: 100 }, agent: true, features: ['exec'] });
  await cluster.heartbeat('n2', { resources: { memory: 1, vcores: 1 }, partition: 'spare' });
  await submit('lease', { open: true, lifetime: '1h', tasks: [{ ...task, maxRuntime: '1h' }] });
  await submit('process', { tasks: [{ ...task, command: ['true'] }] });
  await submit('closed');
  grants = Object.fromEntries(cluster.events('container.granted').map(({ app, seq }) => [app, seq]));
  const absent = { ok: false, error: { code: 'not-found', message: 'There is no such session.' } };
  jest
    .spyOn(cluster.bus, 'request')
    .mockResolvedValueOnce(JSON.stringify(absent))
    .mockResolvedValueOnce('{}');
  await cluster.call('container.exec', { id: `c-1-${grants.process}`, session: 's', command: ['ps'] }, 'ann');
  await cluster.call('app.allocate', { id: 'lease', release: [`c-1-${grants.lease}`] }, 'lea');
  await cluster.call('app.allocate', { id: 'process', tasks: [{ name: 'work', retries: 1 }] }, 'lea');
  await cluster.call('app.allocate', { id: 'process', tasks: [{ name: 'work', count: 2 }] }, 'ann');
  await cluster.call('app.update', { id: 'closed', priority: 1 }, 'lea');
  await cluster.call('app.update', { id: 'lease', queue: 'b' }, 'ann');
  await cluster.report('n1', { finished: [{ id: `c-1-${grants.process}`, exitCode: 0 }] });
  for (const id of ['process', 'closed']) await cluster.call('app.kill', { id }, 'lea');
  await cluster.call('app.kill', { id: 'lease' }, 'ann');
  await cluster.call('app.erase', { id: 'process' }, 'lea');

  const timeIn = (hours: number) => new Date(originMs + hours * 3_600_000).toISOString();
  const booking = (count: number) => ({
    id: 'r',
    queue: 'a',
    arrival: timeIn(1),
    deadline: timeIn(2),
    stages: [{ resources: { memory: 1 }, count, duration: '1m' }],
  });
  await cluster.call('reservation.create', booking(1), 'ann');
  await submit('booked', { reservation: 'r' });
  await cluster.call('reservation.update', booking(2), 'rex');
  await cluster.call('reservation.delete', { id: 'r' }, 'rex');

  const holder = { kind: 'user', name: 'ann' } as const;
  const hashes = { passwordHash: `$2a$04$${'a'.repeat(53)}`, tokenHash: 'a'.repeat(64) };
  await cluster.call('credential.issue', { ...holder, ...hashes }, 'ada');
  await cluster.call('credential.revoke', holder, 'ada');
  await cluster.call('node.update', { id: 'n2', partition: 'other', drain: true }, 'ada');
  await cluster.call('node.update', { id: 'n2', drain: false }, 'ada');
  await cluster.call('node.remove', { id: 'n2' }, 'ada');
  await cluster.call('config.apply', { files: [{ name: 'allot.yaml', text: yaml('eve') }] }, 'ada');
  commits = cluster.database.commits;
});

test('the true log passes', async () => {
  expect(await verify(commits)).toMatchObject({ ok: true });
});

const of = (type: string, app?: string) => (app ? { type, app } : { type });
const unasked = (more = {}) => ({ by: undefined, cause: 1, ...more });
const to = (name: string) => ({ askedQueue: name, queue: `root.${name}` });
const [eve, bob] = [{ by: 'eve' }, { by: 'bob' }];
type Case = [words: string, like: object, change: object, audit?: string];

test.each<Case>([
  ['eve could not submit to root.a', of('app.submitted'), eve],
  ['root.off was stopped', of('app.submitted'), to('off')],
  ['bob could not use a reservation of ann', of('app.submitted', 'booked'), bob],
  ['ann could not submit to root.closed', of('app.updated', 'lease'), to('closed')],
  ...['app.updated', 'task.changed', 'container.ended', 'app.ended', 'app.erased'].map((type): Case => [
    'bob could not change an app of ann in root.a',
    of(type),
    bob,
  ]),
  ['lea could not change an app of ann in root.b', of('app.ended', 'lease'), { by: 'lea' }],
  ['lea added commands', { type: 'task.changed', by: 'ann' }, { by: 'lea' }],
  ['the app belonged to ann, not bob', of('app.erased'), { user: 'bob' }],
  ['lea could not enter a container of ann', of('container.entered'), { by: 'lea' }],
  ['no such app had ended', of('app.erased'), { app: 'booked' }],
  ['not been told to stop', of('container.ended', 'process'), { reason: 'killed' }, 'end'],
  ['n2 could not say so', of('container.ended', 'process'), { by: 'n2' }, 'end'],
  ['bob could not book in root.a', of('reservation.created'), bob],
  ['bob could not change a reservation', of('reservation.updated'), bob],
  ['bob could not change a reservation', of('reservation.ended'), bob],
  ['eve was no admin', { type: 'config.applied', version: 2 }, eve],
  ...[
    'credential.issued',
    'credential.revoked',
    'node.assigned',
    'node.draining',
    'node.revived',
    'node.removed',
  ].map((type): Case => ['eve was no admin', of(type), eve]),
  ['only the node itself may', of('node.registered'), eve],
  ['rules 1 were already in force', of('rules.changed'), { version: 1 }],

  ...[
    'config.applied',
    'app.updated',
    'task.changed',
    'app.erased',
    'node.removed',
    'credential.revoked',
  ].map((type): Case => ['does not say who asked', of(type), unasked()]),
  ...['killed', 'failed', 'succeeded'].flatMap((state) =>
    ['closed', 'lease'].map((app): Case => [
      `cannot have ended as ${state}`,
      of('app.ended', app),
      unasked({ state }),
      'end',
    ]),
  ),
  ['cannot have ended as killed', of('app.ended', 'lease'), unasked({ cause: 4 }), 'end'],
  ...['released', 'killed', 'timeout', 'node-lost', 'exited'].map((reason): Case => [
    `cannot have ended as ${reason}`,
    of('container.ended'),
    unasked({ reason }),
    'end',
  ]),
  ['changed what was asked for', of('reservation.updated'), unasked(), 'reservation'],
  ['nobody asked for its end', of('reservation.ended'), unasked(), 'reservation'],
  ['expired before its end', of('reservation.ended'), unasked({ reason: 'expired' }), 'reservation'],
  ['nobody had asked for a drain', of('node.draining'), unasked({ type: 'node.drained' })],
])('a forgery is found at its position: %s, in %j', async (...[words, like, change, audit = 'access']) => {
  const { seq, verdict, caughtBy } = await forge(commits, like, change);
  expect(verdict).toMatchObject({ error: { seq, message: expect.stringContaining(words) } });
  expect(caughtBy).toEqual([audit]);
});

test("under the first release's rules an administrator could add commands", async () => {
  const isOfRules = ({ events }: Commit) => events.includes('rules.changed');
  const { audits } = decisionAudits();
  const breaches = commits.flatMap((commit) =>
    (JSON.parse(commit.events) as Event[]).flatMap((event, at) => {
      if (event.type === 'rules.changed') return [];
      const byLead = event.type === 'task.changed' ? { ...event, by: 'lea' } : event;
      return audits.flatMap((audit) => audit.take(byLead, commit.firstSeq + at, commit.atMs) ?? []);
    }),
  );
  expect([commits.some(isOfRules), breaches]).toEqual([true, []]);
});
