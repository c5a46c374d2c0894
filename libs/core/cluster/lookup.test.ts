import { Cluster } from './cluster';
import type { Container } from './entities';
import { findContainer } from './lookup';

it('finds a container by its id alone, and by no other spelling of its numbers', () => {
  const state = new Cluster();
  const container = { seq: 120, changed: 120, epoch: 10, retired: false } as Container;
  state.containersByAge.add(120, container);
  expect(findContainer(state, 'c-10-120')).toBe(container);
  const others = ['c-1-120', 'c-10-12', 'c-010-120', 'c-10-0120', 'c-10-11:', 'c-:-120', 'c-10--120'];
  const malformed = ['', 'c-', 'c-10', 'c-10-', 'c--120', 'C-10-120', 'cx10-120', 'c-10-120 ', 'c-10-1-120'];
  expect([...others, ...malformed].filter((id) => findContainer(state, id))).toEqual([]);
});
