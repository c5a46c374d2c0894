import { builtInConfiguration } from '#lib/contracts';
import type { Writer } from '#lib/wire';
import { ruleNames, violationsIn } from '.';

const node = (more = {}) => ({
  type: 'node.registered',
  by: 'n1',
  node: 'n1',
  description: { capacity: { memory: 100, 'gpu[0]': 1, 'gpu[1]': 1 }, healthy: true, agent: false, ...more },
});
const app = (task = {}, more = {}) => ({
  type: 'app.submitted',
  by: 'alice',
  app: 'job',
  queue: 'root.default',
  tasks: [{ name: 'work', count: 3, resources: { memory: 40 }, ...task }],
  ...more,
});
const grant = (more = {}) => ({
  type: 'container.granted',
  cause: 2,
  app: 'job',
  task: 'work',
  index: 0,
  attempt: 1,
  node: 'n1',
  ...more,
});
const end = (outcome: string) => ({
  type: 'container.ended',
  by: 'n1',
  app: 'job',
  container: 'c-1-3',
  outcome,
});
const secondNode = { ...node(), node: 'n2' };
const lost = { type: 'node.lost', cause: 1, node: 'n1' };
const killed = { type: 'app.ended', by: 'alice', app: 'job', state: 'killed' };
const { root } = builtInConfiguration;
const capped = (percent: number) => ({
  type: 'config.applied',
  by: 'admin',
  config: { ...builtInConfiguration, root: { ...root, queues: [{ ...root.queues[0], max: { percent } }] } },
});
const gpus = (gpu: number) => app({ resources: { gpu }, devices: ['gpu'] });
const on = (index: number, ...gpu: number[]) => grant({ index, devices: { gpu } });
const writers: Record<string, Writer> = { node: 'node-registry', config: 'queue-config' };

/** One commit for each event. `row` changes the last of them. */
function brokenBy(events: { type: string }[], row = {}) {
  const commits = events.map((event, place) => ({
    firstSeq: place + 1,
    atMs: place,
    writer: writers[event.type.split('.')[0]!] ?? 'scheduler',
    events: JSON.stringify([event]),
    ...(place === events.length - 1 && row),
  }));
  return violationsIn(commits).map(({ rule }) => rule);
}

const cases: [rule: string, what: string, events: { type: string }[], row?: object][] = [
  ['order', 'a gap', [node(), app()], { firstSeq: 3 }],
  ['order', 'time going back', [node(), app(), grant()], { atMs: 0 }],
  ['origin', 'a cause that is not earlier', [node(), app(), grant({ cause: 3 })]],
  ['origin', 'no origin', [node(), app(), grant({ cause: undefined })]],
  ['writer', "another service's grant", [node(), app(), grant()], { writer: 'preemption' }],
  ['known-names', 'an unknown node', [node(), app(), grant({ node: 'n2' })]],
  ['known-names', 'an app submitted twice', [app(), app()]],
  ['known-names', 'a container ending twice', [node(), app(), grant(), end('done'), end('done')]],
  ['node-match', 'a lost node', [node(), app({ resources: {} }), lost, grant()]],
  ['node-match', 'another partition', [node({ partition: 'fast' }), app(), grant()]],
  ['node-match', 'a command without an agent', [node(), app({ command: true }), grant()]],
  ['node-match', 'an avoided node', [node(), app({ avoid: ['n1'] }), grant()]],
  ['node-match', 'a missing attribute', [node(), app({ attributes: { zone: ['east'] } }), grant()]],
  [
    'node-room',
    'too much memory',
    [node(), app(), secondNode, grant(), grant({ index: 1 }), grant({ index: 2 })],
  ],
  ['node-room', 'too much of one instance', [node(), gpus(0.6), on(0, 1), on(1, 1)]],
  ['device-binding', 'too few instances', [node(), gpus(2), on(0, 0)]],
  ['device-binding', 'one instance twice', [node(), gpus(2), on(0, 0, 0)]],
  [
    'device-binding',
    'a pin ignored',
    [node(), app({ resources: { 'gpu[1]': 1 }, devices: ['gpu'] }), on(0, 0)],
  ],
  ['queue-max', 'a grant past it', [node(), app(), capped(79), grant(), grant({ index: 1 })]],
  ['index-once', 'an index running twice', [node(), app(), grant(), grant({ attempt: 2 })]],
  ['index-once', 'a finished index', [node(), app(), grant(), end('done'), grant({ attempt: 2 })]],
  ['index-once', 'an index beyond the count', [node(), app(), grant({ index: 3 })]],
  ['index-once', 'a skipped attempt', [node(), app(), grant({ attempt: 2 })]],
  ['task-may-run', 'maxRunning passed', [node(), app({ maxRunning: 1 }), grant(), grant({ index: 1 })]],
  ['task-may-run', 'work before its master', [node(), app({}, { master: { name: 'master' } }), grant()]],
  ['retries', 'one too many', [node(), app(), grant(), end('retry')]],
  ['retries', 'one withheld', [node(), app({ retries: 1 }), grant(), end('failed')]],
  ['leftovers', 'a container on a lost node', [node(), app(), grant(), lost]],
  ['leftovers', 'a container of an ended app', [node(), app(), grant(), killed]],
];

test.each(cases.map(([rule, what, events, row]) => ({ rule, what, events, row })))(
  '$rule catches $what',
  ({ rule, events, row }) => {
    expect(brokenBy(events.slice(0, -1))).toEqual([]);
    expect(brokenBy(events, row)).toContain(rule);
  },
);

test('every rule is shown to fail', () => {
  expect(new Set(cases.map(([rule]) => rule))).toEqual(new Set(ruleNames));
});

test('a queue and an instance may be filled exactly', () => {
  expect(brokenBy([node(), app(), capped(80), grant(), grant({ index: 1 })])).toEqual([]);
  expect(brokenBy([node(), gpus(0.5), on(0, 1), on(1, 1)])).toEqual([]);
});
