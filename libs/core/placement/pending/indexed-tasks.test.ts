import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { VirtualCluster } from '../../../../test/simulator/virtual-cluster';
import { Placer } from '../placer';

test('only the tasks that a change concerns are indexed again', async () => {
  const [cluster, state] = [await VirtualCluster.start(), new Cluster()];
  const placer = new Placer(state);
  state.watchers = [placer];
  let [folded, known] = [0, new Set<object>()];
  /** The apps whose tasks were indexed since the last call. */
  const indexed = () => {
    for (const { events, atMs } of cluster.database.commits.slice(folded)) {
      folded++;
      for (const event of JSON.parse(events) as Event[]) evolve(state, event, atMs);
    }
    expect(placer.next(state.atMs)).toBeUndefined();
    const asks = placer.walks.flatMap(({ askIndex }) => [...askIndex.asks.values()]);
    const fresh = asks.filter((ask) => !known.has(ask));
    known = new Set(asks);
    return fresh.map(({ task }) => task.app.id).sort();
  };
  const configure = (a: object, settings = {}) =>
    cluster.configure(JSON.stringify({ ...settings, queues: { a, b: {} } }));
  const inHours = (hours: number) => new Date(state.atMs + hours * 3_600_000).toISOString();
  const maintainIn = (id: string, hours: number) =>
    cluster.call('node.update', { id, drain: true, at: inHours(hours), until: inHours(hours + 1) });

  await configure({});
  for (const node of ['n1', 'n2']) await cluster.heartbeat(node, { resources: { memory: 1024, vcores: 1 } });
  const task = { count: 1, resources: { memory: 2048, vcores: 1 } };
  await cluster.call('app.submit', { id: 'open', queue: 'a', tasks: [task] });
  await cluster.call('app.submit', { id: 'timed', queue: 'b', tasks: [{ ...task, maxRuntime: 7200 }] });
  expect(indexed()).toEqual(['open', 'timed']);

  await configure({ weight: 3, max: '50%' }, { nodeExpiry: '2h' });
  expect(indexed()).toEqual([]);
  await configure({ order: 'fair' });
  expect(indexed()).toEqual(['open']);
  await configure({ order: 'fair' }, { taskOrder: 'strict' });
  expect(indexed()).toEqual(['open', 'timed']);

  await maintainIn('n1', 5);
  expect(indexed()).toEqual(['open']);
  await maintainIn('n2', 1);
  expect(indexed()).toEqual(['timed']);
  await maintainIn('n1', 9);
  expect(indexed()).toEqual([]);
});
