import { verify } from '#audit/verify/verify';
import { Scenario, refusal } from './scenario';

const yaml = `
root: {defaultResources: {memory: 1000, vcores: 2}, defaultPerGpu: {memory: 8000}}
queues:
  default: {defaultPerGpu: {vcores: 4}, maxAllocation: {memory: 20000}, reservable: true, weight: 100}
  bare: {defaultResources: {memory: 0, vcores: 0}}
  gpus: {defaultResources: {gpu: 1}}`;

let scenario: Scenario;
beforeAll(async () => {
  scenario = await Scenario.start(yaml);
  await scenario.cluster.heartbeat('n1', {
    resources: { memory: '1Ti', vcores: 999, gpu: 64, 'gpu.memory': 40 },
  });
});
afterEach(async () => expect(await verify(scenario.cluster.database.commits)).toMatchObject({ ok: true }));

test.each<[string, Record<string, number>, number, number, number?]>([
  ['default', {}, 1000, 2],
  ['default', { gpu: 1 }, 8000, 4, 1],
  ['default', { gpu: 2, vcores: 1 }, 16_000, 1, 2],
  ['default', { gpu: 4 }, 20_000, 16, 4],
  ['default', { gpu: 0.333 }, 2664, 1.332, 0.333],
  ['default', { 'gpu.memory': 10 }, 2000, 1],
  ['default', { gpu: 0.25, 'gpu.memory': 30 }, 6000, 3, 0.25],
  ['default', { 'gpu[40]': 0.5, 'gpu[41]': 1, Memory: 5 }, 5, 6],
  ['bare', {}, 1, 1],
  ['gpus', {}, 8000, 2, 1],
  ['gpus', { gpu: 0 }, 1000, 2],
  ['gpus', { 'gpu.memory': 20 }, 4000, 2],
])('in %s, %j gets %d MiB and %d vcores', async (...[queue, resources, memory, vcores, gpu]) => {
  const tasks = [{ resources, fallbackResources: { vcores: 1 } }];
  const { app } = await scenario.cluster.call('app.submit', { queue, tasks }, 'ann');
  const size = (await scenario.cluster.call('app.get', { id: app.id })).tasks[0]!.resources;
  expect([size.memory, size.vcores, size.gpu]).toEqual([memory, vcores, gpu]);
});

test('a rerun asks for what was stated, and a change of the count keeps the size', async () => {
  const asked = { resources: { gpu: 1, licenses: 0 }, fallbackResources: { vcores: 1 } };
  await scenario.submit('job', { tasks: [asked] });
  await scenario.cluster.call('app.allocate', { id: 'job', tasks: [{ count: 2 }] }, 'ann');
  const { spec } = await scenario.cluster.call('app.spec', { id: 'job' }, 'ann');
  expect(spec.tasks![0]!.resources).toEqual(asked.resources);
  expect(spec.tasks![0]!.fallbackResources).toEqual(asked.fallbackResources);
  expect(scenario.cluster.events('task.changed')).toMatchObject([{ task: { resources: { memory: 8000 } } }]);
});

test('a repeat changes nothing, even in a queue with other defaults', async () => {
  const tasks = [{ resources: { gpu: 1 } }];
  await scenario.submit('moved', { tasks });
  await scenario.cluster.call('app.update', { id: 'moved', queue: 'bare' });
  expect(await scenario.written(() => scenario.cluster.call('app.allocate', { id: 'moved', tasks }))).toBe(0);
});

test('why and the story say what came from the queue', async () => {
  await scenario.submit('huge', { queue: 'gpus', tasks: [{ resources: { vcores: 5000, gpu: 1 } }] });
  expect(await scenario.why('huge')).toContain("Its memory came from its queue's defaults");
  const story = JSON.stringify(await scenario.cluster.call('audit.explain', { app: 'huge' }));
  expect(story).toContain('(memory from its queue)');
  expect(story).toContain('the defaultPerGpu of root.gpus');
});

test('a reservation books the size that its jobs will have, and can be repeated', async () => {
  const stages = [{ resources: { gpu: 1 }, fallbackResources: { vcores: 1 }, duration: 60 }];
  const booking = {
    id: 'r',
    queue: 'default',
    arrival: '2030-01-02T00:00:00Z',
    deadline: '2030-01-03T00:00:00Z',
    stages,
  };
  const book = () => scenario.cluster.call('reservation.create', booking, 'ann');
  expect((await book()).reservation.stages[0]!.resources).toEqual({ memory: 8000, vcores: 4, gpu: 1 });
  expect(await scenario.written(book)).toBe(0);
});

test.each([
  ['{defaultPerGpu: {gpu.memory: 4}}', 'names the device gpu'],
  ['{defaultResources: {memory: 9}, maxAllocation: {memory: 8}}', 'above its maximum allocation'],
])('%s is refused', async (keys, words) => {
  await expect(scenario.cluster.configure(`root: ${keys}`)).rejects.toMatchObject(refusal('invalid', words));
});
