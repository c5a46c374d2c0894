import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { nodesByName, prepareNodesByName } from './nodes-by-name';

function join(state: Cluster, node: string) {
  const description = { resources: { memory: 1 }, capacity: { memory: 1 }, healthy: true, agent: false };
  evolve(state, { type: 'node.registered', by: node, node, description }, 0);
}

const idsIn = (state: Cluster) => nodesByName(state).map(({ id }) => id);

test('the order follows nodes that join and leave', () => {
  const state = new Cluster();
  for (const id of ['gpu-10', 'GPU-9', 'cpu-1']) join(state, id);
  expect(idsIn(state)).toEqual(['cpu-1', 'GPU-9', 'gpu-10']);
  evolve(state, { type: 'node.removed', by: 'admin', node: 'cpu-1' }, 0);
  join(state, 'gpu-9b');
  expect(idsIn(state)).toEqual(['GPU-9', 'gpu-9b', 'gpu-10']);
});

test('a large cluster is put in order in slices, though a node joins after each', () => {
  const state = new Cluster();
  for (let index = 8999; index >= 0; index--) join(state, `n${index}`);
  let slices = 0;
  while (prepareNodesByName(state)) join(state, `n${9000 + slices++}`);
  expect(slices).toBe(3);
  expect(idsIn(state)).toEqual(Array.from({ length: 9003 }, (_, index) => `n${index}`));
});
