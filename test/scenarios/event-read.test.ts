import type { Request } from '#contracts';
import { type Writer, limits } from '#contracts/wire';
import { endOf, hashOf } from '#runtime/replica/chain';
import { AuditService } from '../../services/audit/audit.service';
import { eventsHeardBy } from '../simulator/checker/heard-events';
import { VirtualCluster, oneProcess, processPerService } from '../simulator/virtual-cluster';
import { stageOf, within } from './booking';

let cluster: VirtualCluster;

const configuration = (more = '') => `
retention: { age: 1s }
queues:
  default: {}
  booked: { reservable: true }
  homes: { autoCreate: {} }
${more}`;

async function start(layout = oneProcess) {
  cluster = await VirtualCluster.start(layout);
  await cluster.configure(configuration());
  await cluster.heartbeat('n1', { resources: { memory: 65536, vcores: 64 } });
}

const submit = (user: string, id: string, count = 1, queue = 'default') =>
  cluster.call('app.submit', { id, queue, tasks: [{ count, resources: { memory: 1024 } }] }, user);
const read = (user: string, body: Request<'event.read'> = {}) => cluster.call('event.read', body, user);
const indexReads = () => jest.spyOn(cluster.serving('audit').get(AuditService), 'readEvents');

async function readAll(user: string, body: Request<'event.read'>) {
  const events = [];
  for (let { after } = body; ;) {
    const page = await read(user, { ...body, after });
    events.push(...page.events);
    if (!page.more) return events;
    after = page.seq;
  }
}

function append(events: object[], writer: Writer = 'scheduler') {
  const { commits } = cluster.database;
  const [from, { atMs }] = [endOf(commits.at(-1)!), commits.at(-1)!];
  const [firstSeq, lastSeq] = [from.seq + 1, from.seq + events.length];
  const commit = { firstSeq, lastSeq, atMs, writer, events: JSON.stringify(events) };
  commits.push({ ...commit, hash: hashOf(from.hash, commit) });
}

describe.each([
  ['one process', oneProcess],
  ['a process for each service', processPerService],
])('in %s', (_, layout) => {
  beforeEach(() => start(layout));

  test('each user reads the same events from memory and, after archiving and a restart, through the index', async () => {
    const { seq: after } = await read('ann');
    await submit('ann', 'of-ann', 5);
    await submit('bob', 'of-bob', 2, 'root.homes.b');
    await cluster.call('reservation.create', within(5, 20, stageOf(1, 5)), 'ann');
    for (const id of ['of-ann', 'of-bob']) await cluster.call('app.kill', { id });
    await cluster.advance(70_000);
    expect((await cluster.call('app.list')).apps).toEqual([]);

    for (const fromIndex of [false, true]) {
      if (fromIndex) await cluster.restart();
      const asked = indexReads();
      for (const user of ['ann', 'bob', 'cy', 'admin']) {
        const owed = eventsHeardBy(user, cluster.events()).filter(({ seq }) => seq > after);
        for (const limit of [2, undefined]) expect(await readAll(user, { after, limit })).toEqual(owed);
        expect(await readAll(user, { after, limit: 1, types: ['app.*', 'reservation.ended'] })).toEqual(
          owed.filter(({ type }) => /^app\.|reservation\.ended/.test(type)),
        );
      }
      expect(JSON.stringify(await read('ann', { after }))).not.toMatch(/bob/);
      expect(asked.mock.calls.length > 0).toBe(fromIndex);
    }
  });

  test('a wait ends with the first event that was asked for, or with a later position, and asks no index', async () => {
    const asked = indexReads();
    const { seq: after } = await read('ann');
    const forAnn = cluster.send('event.read', { after, types: ['app.ended'], wait: 60 }, 'ann');
    const forCy = cluster.send('event.read', { after, wait: 2 }, 'cy');
    for (const user of ['bob', 'ann']) {
      await submit(user, user);
      await cluster.call('app.kill', { id: user });
    }
    expect((await forAnn).events).toMatchObject([{ type: 'app.ended', app: 'ann', user: 'ann' }]);
    const end = cluster.events().length;
    await cluster.advance(2000);
    expect((await forCy).events).toEqual([]);
    expect((await forCy).seq).toBeGreaterThanOrEqual(end);
    expect(asked).not.toHaveBeenCalled();
  });
});

describe('event.read', () => {
  beforeEach(() => start());

  test('a user who stops being an auditor during a wait hears no more of others', async () => {
    await cluster.configure(configuration('auditors: [cy]'));
    const waiting = cluster.send('event.read', { types: ['app.*'], wait: 60 }, 'cy');
    await cluster.settle();
    await cluster.configure(configuration());
    await submit('bob', 'of-bob');
    await submit('cy', 'of-cy');
    expect((await waiting).events).toMatchObject([{ app: 'of-cy' }]);
  });

  test('a wait hears of a commit that the service only met while it loaded its state again', async () => {
    await submit('ann', 'a');
    const waiting = cluster.send('event.read', { wait: 60 }, 'ann');
    await cluster.settle();
    cluster.collectFaults();
    const failing = cluster.serving('scheduler').replica.write('scheduler', (transaction) => {
      transaction.emit({ type: 'history.retired', cause: 0 });
      throw new Error('A bug');
    });
    const { store } = cluster.serving('audit').replica['follower'];
    const snapshots = store.snapshots.bind(store);
    jest.spyOn(store, 'snapshots').mockImplementationOnce((format) => {
      append([{ type: 'app.paused', cause: 1, app: 'a', seconds: 100 }]);
      return snapshots(format);
    });
    cluster.checksRules = false;
    await Promise.all([expect(failing).rejects.toThrow(), cluster.advance(1000)]);
    expect((await waiting).events).toMatchObject([{ type: 'app.paused', user: 'ann' }]);
  });

  test('a wait is refused at once when the service stops', async () => {
    const waiting = cluster.send('event.read', { wait: 60 }, 'ann');
    await cluster.settle();
    await Promise.all([
      expect(waiting).rejects.toMatchObject({ code: 'unavailable' }),
      cluster.serving('audit').stop(),
    ]);
  });

  test('the owner of an archived app hears that an admin erased it, also where the event names no owner', async () => {
    await cluster.call('app.submit', { id: 'a', tasks: [{ count: 0, data: { secret: 1 } }] }, 'ann');
    await cluster.call('app.kill', { id: 'a' });
    await cluster.advance(70_000);
    const { seq: after } = await read('ann');
    await cluster.call('app.erase', { id: 'a' });
    const erased = { type: 'app.erased', app: 'a', by: 'admin' };
    expect((await read('ann', { after })).events).toMatchObject([{ ...erased, user: 'ann' }]);
    append([erased]);
    expect((await read('ann', { after })).events).toMatchObject(Array(2).fill({ ...erased, user: 'ann' }));
    expect((await read('bob', { after })).events).toEqual([]);
  });

  test('a proposal that came too late for an archived app still names its owner', async () => {
    await cluster.call('app.submit', { id: 'a', tasks: [{ name: 't', count: 0 }] }, 'ann');
    await cluster.call('app.kill', { id: 'a' });
    await cluster.advance(70_000);
    const { seq: after } = await read('admin');
    const [starved, type] = [{ queue: 'root.default', used: {} }, 'preemption.proposed'];
    const why = { reason: 'priority', configVersion: 1, starved, donors: [] };
    append([{ type, cause: after, app: 'a', task: 't', nodes: [], victims: [], ...why }], 'preemption');
    expect((await read('admin', { after })).events[0]).toMatchObject({ type, user: 'ann' });
  });

  test('a configuration that is larger than a reply comes shortened', async () => {
    const { seq: after } = await read('ann');
    const admins = Array.from({ length: 4000 }, (_, place) => `u${place}`.padEnd(200, 'x'));
    await cluster.configure(configuration(`admins: [${admins.join()}]`));
    for (const restarts of [false, true]) {
      if (restarts) await cluster.restart();
      const reply = await read('ann', { after });
      expect(reply.events).toMatchObject([{ type: 'config.applied', version: 2, shortened: true }]);
      expect(JSON.stringify(reply).length).toBeLessThan(limits.pageBytes);
    }
  });

  test('a search that finds nothing for long ends its page early, and skips nothing', async () => {
    for (const user of ['ann', 'bob']) await submit(user, user);
    await cluster.heartbeat('n2', { resources: { memory: 1, vcores: 1 } });
    cluster.checksRules = false;
    const after = cluster.events().length;
    const erased = (app: string) => ({ type: 'app.erased', by: app, app });
    const pair = [{ type: 'node.assigned', by: 'admin', node: 'n2', partition: null }, erased('bob')];
    append([
      ...Array(limits.eventSearchSteps + 10)
        .fill(pair)
        .flat(),
      erased('ann'),
    ]);
    const body = { after, types: ['app.erased' as const] };
    expect(await read('ann', body)).toMatchObject({ events: [], more: true });
    expect(await readAll('ann', body)).toMatchObject([{ app: 'ann' }]);
  });

  test('a cursor that a restore took back is a conflict that says where to resume', async () => {
    const kept = await read('ann');
    cluster.checksRules = false;
    append([{ type: 'log.restored', by: 'admin', epoch: 50 }]);
    await cluster.restart();
    await submit('ann', 'a', 3);
    const resume = {
      code: 'conflict',
      message: expect.stringContaining(`after ${kept.seq} and epoch 1.`),
      resume: { after: kept.seq, epoch: 1 },
    };
    await expect(read('ann', { after: kept.seq + 1, epoch: 1 })).rejects.toMatchObject(resume);
    await expect(read('ann', { after: kept.seq + 1000, epoch: 1 })).rejects.toMatchObject(resume);
    await expect(read('ann', { after: kept.seq + 2, epoch: 20 })).rejects.toMatchObject(resume);
    await expect(read('ann', { after: 1, epoch: 20 })).rejects.toMatchObject({ code: 'conflict' });
    await expect(read('ann', { after: 1000, epoch: 50 })).rejects.toMatchObject({ code: 'conflict' });
    await expect(read('ann', { after: 1000 })).rejects.toMatchObject({ code: 'not-found' });
    const resumed = await read('ann', { after: kept.seq, epoch: kept.epoch });
    expect(resumed).toMatchObject({ epoch: 50, events: { 0: { type: 'app.submitted' } } });
    expect(await read('ann', { after: resumed.events[0]!.seq, epoch: 50 })).toMatchObject({ ok: true });
    expect(await read('ann', { after: 0, limit: 1 })).toMatchObject({ epoch: 1, more: true });
  });

  test.each([
    ['app.ende', 'app.ended'],
    ['App.Ended', 'app.ended'],
    ['container', 'container.*'],
    ['apps.*', 'app.*'],
  ])('the type %s is refused with a suggestion', async (typed, meant) => {
    await expect(read('ann', { types: [typed as 'app.*'] })).rejects.toMatchObject({
      code: 'invalid',
      message: expect.stringContaining(`did you mean ${meant}?`),
    });
  });
});
