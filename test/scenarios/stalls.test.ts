import { translate } from '#config/translate';
import { applyConfiguration } from '#core/commands/apply-configuration';
import { endApp } from '#core/commands/end-app';
import { listQueues } from '#core/views/queues';
import { CountedCore, workOf } from './counted-core';

function reconfigure(core: CountedCore, text: string): void {
  applyConfiguration(core, translate([{ name: 'allot.yaml', text }]), {}, 'admin');
}

/** Each node runs an app of its own, and one more app waits. */
function fullCluster(placement: string, nodes: number): CountedCore {
  const core = new CountedCore(`{ placement: ${placement} }`, nodes, { memory: 1024, vcores: 1 });
  for (let app = 0; app <= nodes; app++)
    core.submit(`app-${app}`, { tasks: [{ resources: { memory: 1024 } }] });
  return core;
}

describe.each(['usable', 'pack'])('after a change of configuration, under %s', (placement) => {
  const changed = `{ placement: ${placement}, nodeExpiry: 2h }`;

  test('the nodes are not gone through again', () => {
    const [small, large] = [20, 200].map((nodes) => {
      const core = fullCluster(placement, nodes);
      reconfigure(core, changed);
      return workOf(() => core.advance(0));
    });
    expect(large).toBe(small);
  });

  test('room that was freed, or added, before the next placement is found', () => {
    const core = fullCluster(placement, 20);
    core.submit('another', { tasks: [{ resources: { memory: 1024 } }] });
    reconfigure(core, changed);
    endApp(core, core.state.apps.get('app-7')!, { state: 'killed', message: undefined }, { by: 'admin' });
    core.node('new', { memory: 1024, vcores: 1 });
    core.advance(0);
    expect([core.running('app-20'), core.running('another')]).toEqual([1, 1]);
  });

  test('so is room that was freed, or added, while nothing waited', () => {
    const core = fullCluster(placement, 20);
    core.kill('app-20');
    reconfigure(core, changed);
    core.advance(0);
    core.kill('app-7');
    core.node('new', { memory: 1024, vcores: 1 });
    core.submit('another', { tasks: [{ count: 3, resources: { memory: 1024 } }] });
    expect(core.running('another')).toBe(2);
  });
});

test('pages of queues end early, and together have each queue once, with its steady share', () => {
  const level = (count: number, queue: object) =>
    Object.fromEntries(Array.from({ length: count }, (_, place) => [`q${place}`, queue]));
  const config = JSON.stringify({ queues: level(20, { queues: level(40, {}) }) });
  const { state } = new CountedCore(config, 1, { memory: 800 * 1024, vcores: 800 });
  const pages = [listQueues(state, {})];
  for (let cursor; (cursor = pages.at(-1)!.next);) pages.push(listQueues(state, { cursor }));
  expect(pages[0]!.queues.length).toBeLessThan(state.queues.size);
  const queues = pages.flatMap((page) => page.queues);
  expect(queues.map(({ path }) => path)).toEqual([...state.queues.keys()]);
  const shares = queues.filter(({ leaf }) => leaf).map(({ steadyShare }) => steadyShare.memory);
  expect(new Set(shares)).toEqual(new Set([1024]));
});
