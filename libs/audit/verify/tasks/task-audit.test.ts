import type { Commit } from '#runtime/replica/ports';
import { VirtualCluster } from '../../../../test/simulator/virtual-cluster';
import { forge } from '../../../../test/support/forgery';
import { record } from '../../whatif/recording';
import { verify } from '../verify';

let commits: Commit[];
beforeAll(async () => {
  const cluster = await VirtualCluster.start();
  await cluster.configure(`queues:
  default: {defaultRuntime: 10, maxRuntime: 60, defaultResources: {vcores: 2}, defaultPerGpu: {memory: 100}}
  short: {maxRuntime: 5}`);
  await cluster.heartbeat('n1', { resources: { memory: 1000, vcores: 8, gpu: 2 } });
  await cluster.call('app.submit', { id: 'waits', tasks: [{ resources: { gpu: 4 } }] }, 'ann');
  await cluster.call('app.update', { id: 'waits', queue: 'short', maxRuntime: 5 }, 'ann');
  await cluster.call('app.submit', { id: 'job', tasks: [{ resources: { gpu: 1 } }] }, 'ann');
  await cluster.advance(4000);
  await cluster.call('app.update', { id: 'job', maxRuntime: 20 }, 'ann');
  await cluster.advance(16_000);
  commits = cluster.database.commits;
});

test('the true log passes', async () => {
  expect(await verify(commits)).toMatchObject({ ok: true });
});

test('what-if replays the requests without what the queue made of them', async () => {
  const { inputs } = await record(commits);
  const tasks = inputs.flatMap((input) => ('spec' in input ? input.spec.tasks : []));
  expect(tasks.map(({ resources, maxRuntime }) => [resources, maxRuntime])).toEqual([
    [{ gpu: 4 }, undefined],
    [{ gpu: 1 }, undefined],
  ]);
});

const size = { memory: 400, vcores: 2, gpu: 4 };
const task = {
  name: 'task',
  count: 1,
  resources: size,
  devices: ['gpu'],
  maxRuntime: 10,
  stated: { gpu: 4 },
};
const submitted = (change: object): [object, object] => [
  { type: 'app.submitted' },
  { tasks: [{ ...task, ...change }] },
];
const updated = (app: string, change: object): [object, object] => [{ type: 'app.updated', app }, change];

test.each<[string, object, object]>([
  ["61 s, is above the queue's", ...submitted({ maxRuntime: 61 })],
  ["none, is above the queue's", ...submitted({ maxRuntime: undefined })],
  ['of 10 s, not 20 s', ...submitted({ maxRuntime: 20, runtimeByDefault: true })],
  ['400 of memory, not 500', ...submitted({ resources: { ...size, memory: 500 } })],
  ['2 of vcores, not 0', ...submitted({ stated: undefined, asked: { memory: 400, gpu: 4 } })],
  ['at most 60 s', ...updated('job', { maxRuntime: 61 })],
  ['more than 3 s already', ...updated('job', { maxRuntime: 3 })],
  ['longer than the 5 s of root.short', ...updated('waits', { maxRuntime: undefined })],
])('a forgery is found at its position: %s', async (words, like, change) => {
  const { seq, verdict, caughtBy } = await forge(commits, like, change);
  expect(verdict).toMatchObject({ error: { seq, message: expect.stringContaining(words) } });
  expect(caughtBy).toEqual(['task']);
});
