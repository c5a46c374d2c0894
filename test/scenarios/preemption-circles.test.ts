import type { Amounts, Request } from '#contracts';
import { Scenario } from './scenario';

type App = Omit<Request<'app.submit'>, 'id'> & { user?: string };

const app = (queue: string, count: number, resources: Amounts, more: App = {}): App => ({
  queue,
  tasks: [{ count, resources }],
  ...more,
});

/** Apps fill the nodes in turn, and then preemption is switched on. Gives the warnings of the first and the next 10 s. */
async function warningsOf(
  keys: { preemption?: object; [key: string]: unknown },
  nodes: Amounts[],
  apps: App[],
) {
  const yaml = (enabled: boolean) =>
    JSON.stringify({ ...keys, preemption: { enabled, grace: 0.5, ...keys.preemption } });
  const scenario = await Scenario.start(yaml(false));
  const { cluster } = scenario;
  for (const [place, resources] of nodes.entries()) await scenario.node(`n${place}`, 0, { resources });
  for (const [place, { user, ...rest }] of apps.entries()) await scenario.submit(`job${place}`, rest, user);
  await cluster.configure(yaml(true));
  await cluster.advance(10_000);
  const first = cluster.events('container.warned').length;
  await cluster.advance(10_000);
  return { first, next: cluster.events('container.warned').length - first };
}

test('an ask that is owed vcores, and would borrow GPUs, leaves its victim the guaranteed ones', async () => {
  const warnings = await warningsOf(
    { queues: { a: {}, b: {}, c: {} } },
    [{ memory: 30, vcores: 12, gpu: 4 }],
    [
      app('a', 2, { gpu: 1, vcores: 3 }),
      app('c', 1, { gpu: 0.5, vcores: 3 }),
      app('b', 4, { gpu: 0.5, vcores: 1 }),
    ],
  );
  expect(warnings).toEqual({ first: 0, next: 0 });
});

test('three queues whose containers are larger than their guarantees come to rest', async () => {
  const min = { gpu: 1 };
  const { first, next } = await warningsOf(
    { queues: { a: { weight: 2, min }, p: { queues: { b: { min }, c: { min } } } } },
    [{ memory: 8, vcores: 12, gpu: 2 }],
    [
      app('b', 6, { memory: 3 }),
      app('a', 6, { memory: 1, gpu: 0.5 }),
      app('a', 6, { memory: 5 }, { master: { resources: { memory: 1 } } }),
      app('c', 3, { memory: 3, gpu: 0.5 }, { master: { resources: { memory: 1 } } }),
    ],
  );
  expect([first > 0, next]).toEqual([true, 0]);
});

test('no claim relies on a user limit that only the hold in its way has raised', async () => {
  const leaf = { userLimit: { minimum: '50%' }, max: '75%' };
  const warnings = await warningsOf(
    {
      counted: 'memory',
      holds: { after: 0, counted: true, strictAfter: 1 },
      preemption: { withinQueue: 'user-limit' },
      queues: { a: leaf, b: leaf, c: { weight: 2, ...leaf } },
    },
    [6, 8, 6].map((memory) => ({ memory, vcores: 12, gpu: 2 })),
    [
      app('a', 5, { memory: 1 }),
      app('a', 3, { memory: 5 }),
      app('c', 3, { memory: 2, gpu: 1 }),
      app('a', 3, { memory: 1 }, { priority: 2 }),
      app('a', 1, { memory: 3 }, { priority: 2 }),
      app('a', 4, { memory: 5, gpu: 2 }, { user: 'bob' }),
    ],
  );
  expect(warnings.next).toBe(0);
});

test('nor on a demand that only its own counted hold allows', async () => {
  const leaf = { userLimit: { minimum: '50%', factor: 4 }, max: '75%' };
  const warnings = await warningsOf(
    {
      counted: 'memory',
      holds: { after: 0, counted: true, strictAfter: 1 },
      queues: { a: { capacity: { memory: 3 }, ...leaf }, p: { queues: { b: leaf, c: leaf } } },
    },
    [6, 8].map((memory) => ({ memory, vcores: 12, gpu: 2 })),
    [
      app('a', 6, { memory: 1 }, { user: 'bob' }),
      app('a', 1, { memory: 3, gpu: 1 }),
      app('b', 6, { memory: 5, gpu: 2 }, { user: 'bob' }),
    ],
  );
  expect(warnings.next).toBe(0);
});

test('balancing stops for a gang that keeps losing the room again', async () => {
  const master = { resources: { memory: 1 } };
  const { first, next } = await warningsOf(
    {
      preemption: { balanceGrace: 1 },
      queues: { a: { weight: 2, order: 'fair' }, b: { weight: 4 }, c: { weight: 3, order: 'fair' } },
    },
    [8, 8].map((memory) => ({ memory, vcores: 12, gpu: 2 })),
    [
      {
        queue: 'a',
        priority: 2,
        master,
        tasks: [{ count: 4, gang: true, resources: { memory: 1, vcores: 5 } }],
      },
      app('c', 4, { memory: 3, gpu: 0.5, vcores: 1 }, { master }),
      app('a', 3, { memory: 1, gpu: 2, vcores: 2 }, { priority: 2 }),
    ],
  );
  expect([first > 0, next]).toEqual([true, 0]);
});

test('a job that borrows GPUs wins back the memory that it is owed, however often it was preempted', async () => {
  const scenario = await Scenario.start(
    '{preemption: {grace: 0}, queues: {a: {capacity: {memory: 4, vcores: 4}}, owner: {capacity: {memory: 4, vcores: 4, gpu: 2}}, b: {}}}',
  );
  await scenario.node('n1', 0, { resources: { memory: 8, vcores: 8, gpu: 2 } });
  await scenario.submit('job', app('a', 1, { memory: 4, gpu: 2 }));
  await scenario.submit('stream', app('b', 20, { memory: 1 }));
  for (let round = 0; round < 5; round++) {
    await scenario.submit(`owed${round}`, app('owner', 1, { memory: 1, gpu: 2 }));
    await scenario.cluster.advance(2000);
    expect(await scenario.running()).toMatchObject({ job: 0, stream: 7 });
    await scenario.release(`owed${round}`);
    await scenario.cluster.advance(2000);
    expect(await scenario.running()).toMatchObject({ job: 1, stream: 4 });
  }
});
