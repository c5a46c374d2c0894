import { verify } from '#audit/verify/verify';
import type { VirtualCluster } from '../simulator/virtual-cluster';
import { forge } from '../support/forgery';
import { Scenario, refusal, task } from './scenario';

let s: Scenario;
let cluster: VirtualCluster;

beforeEach(async () => {
  s = await Scenario.start('{queues: {default: {}, other: {}}, retention: {age: 1m}, appExpiry: 0}', 100);
  cluster = s.cluster;
});
afterEach(async () => expect(await verify(cluster.database.commits)).toMatchObject({ ok: true }));

const live = async (app: string) =>
  (await cluster.call('container.list', { app, state: 'running' })).containers;
const indexesOf = async (app: string) => (await live(app)).map(({ index }) => index);
const app = async (id: string) => (await cluster.call('app.get', { id })).app;
const specOf = async (id: string, failed = true) =>
  (await cluster.call('app.spec', { id, failed }, 'ann')).spec;

/** Ends what runs. The listed indexes fail. */
async function finish(id: string, ...failing: number[]) {
  const release = (await live(id)).map(({ id, index }) => ({
    id,
    exitCode: failing.includes(index) ? 5 : 0,
  }));
  await cluster.call('app.allocate', { id, release });
}

async function archive() {
  await cluster.advance(130_000);
  expect((await cluster.call('app.list')).apps).toEqual([]);
}

describe('indexes', () => {
  test('only they run, in order, with retries, and through a restart from a snapshot', async () => {
    await s.submit('a', { tasks: [task(10, 1, { indexes: [9, 2, 7, 2], maxRunning: 2, retries: 1 })] });
    expect([await indexesOf('a'), (await app('a')).pending]).toEqual([[2, 7], 1]);
    await cluster.snapshot();
    await cluster.restart();
    await finish('a', 7);
    expect(await indexesOf('a')).toEqual([7, 9]);
    await finish('a');
    expect(await cluster.call('app.get', { id: 'a' })).toMatchObject({
      app: { state: 'succeeded' },
      tasks: [{ count: 10, listed: 3, done: 3 }],
    });
  });

  test('are refused past the count, in a gang or a master, and cannot change', async () => {
    const submit = (more: object) => s.submit('a', { tasks: [task(3, 1, { indexes: [1], ...more })] });
    await expect(submit({ indexes: [3] })).rejects.toMatchObject(refusal('invalid', 'not below the count'));
    await expect(submit({ gang: true })).rejects.toMatchObject(refusal('invalid', 'a gang runs all'));
    await expect(s.submit('a', { master: { indexes: [0] } })).rejects.toMatchObject(
      refusal('invalid', 'master.indexes'),
    );
    await submit({});
    for (const change of [{ count: 2 }, { indexes: [2] }])
      await expect(cluster.call('app.allocate', { id: 'a', tasks: [change] })).rejects.toMatchObject(
        refusal('conflict', 'keeps them'),
      );
  });

  test('a long list is not logged again when its task changes', async () => {
    const indexes = Array.from({ length: 2000 }, (_, place) => 2 * place + 1);
    await s.submit('a', { tasks: [task(4000, 1, { indexes, maxRunning: 1 })] });
    await cluster.call('app.allocate', { id: 'a', tasks: [{ maxRunning: 2 }] });
    expect(cluster.events('task.changed')).toMatchObject([{ kept: ['indexes'], task: { indexes: [] } }]);
    expect(await indexesOf('a')).toEqual([1, 3]);
    expect((await specOf('a', false)).tasks).toMatchObject([{ indexes, maxRunning: 2 }]);
  });

  test('verify refuses a grant of another index, and an exit that no index had', async () => {
    await s.submit('a', { tasks: [task(5, 1, { indexes: [3] })] });
    await finish('a', 3);
    const { commits } = cluster.database;
    expect((await forge(commits, { type: 'container.granted' }, { index: 0 })).caughtBy).toEqual(['grant']);
    expect((await forge(commits, { type: 'app.ended' }, { exitCode: 6 })).caughtBy).toEqual(['end']);
  });
});

describe('app.spec', () => {
  test('has every field, and what did not succeed, also of an archived app and of a rerun', async () => {
    const asked = task(6, 1, { keepGoing: true, data: { seed: 7 }, avoid: ['n9'], maxRuntime: 600 });
    const fields = { name: 'sweep', queue: 'other', tags: ['x'], lifetime: 900 };
    await s.submit('a', { ...fields, tasks: [asked] });
    await expect(specOf('a')).rejects.toMatchObject(refusal('conflict', 'has not ended'));
    await finish('a', 1, 4);
    await archive();
    expect(await app('a')).toMatchObject({ state: 'failed', reason: 'released', exitCode: 5 });
    expect(await specOf('a', false)).toEqual({
      ...fields,
      tasks: [{ ...asked, name: 'task', after: [], onePerNode: false }],
    });
    await s.submit('b', await specOf('a'));
    expect(await indexesOf('b')).toEqual([1, 4]);
    await finish('b', 4);
    await s.submit('c', await specOf('b'));
    expect(await indexesOf('c')).toEqual([4]);
    await finish('c');
    await expect(specOf('c')).rejects.toMatchObject(refusal('conflict', 'none is left'));
  });

  test('runs a failed gang whole, a finished one not at all, and what never started', async () => {
    const gang = (name: string) => task(2, 1, { name, gang: true });
    await s.submit('a', { tasks: [gang('good'), gang('bad'), task(3, 1, { name: 'late', maxRunning: 1 })] });
    const release = (await live('a')).map(({ id, task, index }) => ({
      id,
      exitCode: task === 'bad' ? index : 0,
    }));
    await cluster.call('app.allocate', { id: 'a', release });
    await s.submit('b', await specOf('a'));
    expect((await live('b')).map(({ task, index }) => `${task} ${index}`)).toEqual([
      'bad 0',
      'bad 1',
      'late 1',
    ]);
  });

  test('runs a master again, without the tasks that it added', async () => {
    await s.submit('a', { master: task(1), tasks: [task(2)] });
    await cluster.call('app.allocate', {
      id: 'a',
      tasks: [task(1, 1, { name: 'added' })],
      release: [(await live('a'))[1]!.id],
    });
    await finish('a', 0, 1);
    expect(await specOf('a')).toMatchObject({
      master: { name: 'master' },
      tasks: [{ name: 'task', indexes: [1] }],
    });
  });
});

describe('dependencies', () => {
  test('those that succeeded are left out, one that runs is kept, and one that did not succeed is refused', async () => {
    for (const id of ['good', 'bad']) await s.submit(id, { tasks: [task(1)] });
    await s.submit('a', { after: ['good', 'bad'], tasks: [task(1)] });
    await s.submit('b', { after: ['good'], tasks: [task(1)] });
    await finish('good');
    expect((await specOf('a', false)).after).toEqual(['bad']);
    await finish('bad', 0);
    await cluster.call('app.kill', { id: 'b' });
    const afterOf = async (after?: string[]) =>
      (await cluster.call('app.spec', { id: 'a', after }, 'ann')).spec.after;
    for (const step of [() => cluster.advance(1000), archive]) {
      await step();
      await expect(afterOf()).rejects.toMatchObject(refusal('conflict', '"bad", which failed'));
      expect([await afterOf(['new']), await afterOf([])]).toEqual([['new'], undefined]);
      expect((await specOf('b')).after).toBeUndefined();
    }
  });

  test('a task that succeeded holds up no other, though what it followed runs again', async () => {
    const tasks = [
      task(2, 1, { name: 'first', maxFailures: 1 }),
      task(1, 1, { name: 'second', after: ['first'] }),
      task(1, 1, { name: 'third', after: ['second'] }),
      task(0, 1, { name: 'join', after: ['third'] }),
      task(1, 1, { name: 'last', after: ['join'] }),
    ];
    await s.submit('a', { tasks });
    for (const failing of [[1], [], [0]]) await finish('a', ...failing);
    await archive();
    expect((await cluster.call('app.describe', { id: 'a' })).tasks[1]!.after).toEqual(['first']);
    await s.submit('b', await specOf('a'));
    const running = async () => (await live('b')).map(({ task, index }) => `${task} ${index}`);
    expect(await running()).toEqual(['first 1', 'third 0']);
    await finish('b');
    expect(await running()).toEqual(['last 0']);
  });

  test('a list names the wait, and a dry run after a failed app warns and gives no outlook', async () => {
    await s.submit('a', { tasks: [task(1)] });
    const body = { after: ['a'], tasks: [task(1)] };
    await s.submit('b', body);
    expect((await cluster.call('app.list', { reasons: true })).apps[1]!.waitsFor).toBe('dependency');
    await finish('a', 0);
    for (const step of [() => cluster.advance(1000), archive]) {
      await step();
      const { warnings, estimate, noEstimate } = await cluster.call('app.preview', body, 'ann');
      expect(warnings).toEqual([expect.stringContaining('"a" did not succeed')]);
      expect([estimate, noEstimate]).toEqual([undefined, undefined]);
    }
  });
});

test('a command is for its owner and admins, runs again only for its owner, and is never shown altered', async () => {
  await s.submit('a', { tasks: [task(1, 1, { command: ['honest'], env: { KEY: 'secret' } })] });
  await cluster.call('app.kill', { id: 'a' });
  const seenBy = async (user: string) => (await cluster.call('app.describe', { id: 'a' }, user)).tasks[0]!;
  for (const user of ['ann', 'admin']) expect((await seenBy(user)).command).toEqual(['honest']);
  expect(JSON.stringify(await seenBy('admin'))).not.toContain('secret');
  expect([(await seenBy('bob')).command, (await seenBy('bob')).withheld]).toEqual([undefined, 'private']);
  await expect(cluster.call('app.spec', { id: 'a' })).rejects.toMatchObject(
    refusal('forbidden', 'only they'),
  );

  const [row] = cluster.database.tables.payloads.values();
  row!.body = row!.body.replace('honest', 'forged');
  expect([(await seenBy('ann')).command, (await seenBy('ann')).withheld]).toEqual([undefined, 'altered']);
  await expect(specOf('a')).rejects.toMatchObject(refusal('conflict', 'do not match their hash'));
  await cluster.call('app.erase', { id: 'a' });
  expect((await seenBy('ann')).withheld).toBe('erased');
  await expect(specOf('a')).rejects.toMatchObject(refusal('conflict', 'have been erased'));
});

test('an archived app is described as it was in memory', async () => {
  await s.submit('a', { tasks: [task(9, 1, { indexes: [1, 5, 8], keepGoing: true })] });
  await finish('a', 5);
  const { tasks } = await cluster.call('app.describe', { id: 'a' });
  expect(tasks).toMatchObject([{ listed: 3, done: 2, failed: 1 }]);
  await archive();
  expect((await cluster.call('app.describe', { id: 'a' })).tasks).toEqual(tasks);
});

test('app.list pages in both orders, in memory and in the archive', async () => {
  async function pages(body: object) {
    const found = [];
    let cursor: string | undefined;
    do {
      const page = await cluster.call('app.list', { ...body, limit: 2, cursor });
      found.push(page.apps.map(({ id }) => id).join(''));
      cursor = page.next;
    } while (cursor);
    return found;
  }
  for (const id of 'abcde') {
    await s.submit(
      id,
      { queue: id === 'b' ? 'other' : 'default', tasks: [task(1)] },
      id === 'c' ? 'bob' : 'ann',
    );
    await finish(id, ...('ade'.includes(id) ? [0] : []));
  }
  expect(await pages({ order: 'newest' })).toEqual(['ed', 'cb', 'a']);
  await archive();
  expect(await pages({ archived: true })).toEqual(['ab', 'cd', 'e']);
  expect(await pages({ archived: true, order: 'newest', user: 'ann' })).toEqual(['ed', 'ba']);
  expect(await pages({ archived: true, order: 'newest', state: 'failed' })).toEqual(['ed', 'a']);
  expect(await pages({ archived: true, queue: 'other' })).toEqual(['b']);
});
