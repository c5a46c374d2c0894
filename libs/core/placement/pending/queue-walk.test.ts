import { VirtualCluster } from '../../../../test/simulator/virtual-cluster';

test('an ask that a new maximum stops takes a hold under it, though every ask is known to have no node', async () => {
  const cluster = await VirtualCluster.start();
  const settings = { atLimit: 'wait', holds: { after: 0 }, preemption: { enabled: false } };
  const configure = (max: string) =>
    cluster.configure(JSON.stringify({ ...settings, queues: { a: { max }, b: {} } }));
  const submit = (id: string, queue: string, memory: number) =>
    cluster.call('app.submit', { id, queue, tasks: [{ count: 1, resources: { memory, vcores: 1 } }] });
  const limitHolds = () => cluster.events().filter(({ type }) => type === 'limit.held');

  await configure('100%');
  await cluster.heartbeat('n1', { resources: { memory: 8192, vcores: 8 } });
  await submit('runs-in-a', 'a', 2048);
  await submit('runs-in-b', 'b', 5632);
  await submit('large', 'a', 3072);
  await submit('small', 'b', 1024);
  expect(limitHolds()).toEqual([]);

  await configure('50%');
  expect(limitHolds()).toMatchObject([{ app: 'large', limit: 'max', queue: 'root.a' }]);
});
