import { GpuScenario } from '../../../../test/scenarios/gpu-scenario';
import { type Entry, verdictOn } from '../../../../test/support/forged-log';

/** A true log in which a gang of two has just started on one node, under an `idleGpuTimeout` of a minute. */
let start: Entry[];
let [a, b] = ['', ''];

beforeAll(async () => {
  const scenario = await GpuScenario.start('1m');
  [a, b] = (await scenario.submit('job', { count: 2, gang: true, nodes: ['n1'] })) as [string, string];
  start = scenario.cluster.database.commits.flatMap(({ events }) => JSON.parse(events) as object[]);
});

const about = (container: string) => ({ cause: 1, container, app: 'job' });
const idle = (container: string, more = {}) => ({
  type: 'container.idle',
  ...about(container),
  seconds: 30,
  timeout: 60,
  ...more,
});
const cleared = () => ({ type: 'container.cleared', ...about(a), reason: 'used' });
const stop = () => ({ type: 'container.stopping', ...about(a), reason: 'idle-gpu', within: 60 });
const end = (more: object) => ({
  type: 'container.ended',
  by: 'n1',
  container: a,
  app: 'job',
  reason: 'exited',
  outcome: 'failed',
  ...more,
});
const measured = (seconds: number, used: number, by = 'n1', node = by) => ({
  type: 'gpus.measured',
  by,
  node,
  containers: [{ container: a, meter: 1, measured: seconds, used }],
});

test.each<[string, () => Entry[]]>([
  ['passes', () => [30, idle(a), idle(b), 60, stop(), end({ reason: 'idle-gpu' })]],
  ['it had no warning', () => [60, stop()]],
  ['it had no warning', () => [30, idle(a), idle(b), cleared(), 60, stop()]],
  ['not half an idleGpuTimeout old', () => [30, idle(a), idle(b), 59, stop()]],
  ['a member of its gang was not idle', () => [30, idle(a), 60, stop()]],
  ['no idleGpuTimeout of 10 s', () => [30, idle(a, { timeout: 10 })]],
  ['not been idle for half', () => [30, idle(a, { seconds: 29 })]],
  ['not run for that long', () => [29, idle(a)]],
  ['a warning that it did not have', () => [cleared()]],
  ['not been told to stop for that', () => [end({ reason: 'idle-gpu' })]],
  ['passes', () => [30, measured(30, 30), 40, end({ gpuTime: { measured: 10, used: 0 } })]],
  [
    'cannot have used 0 s of 11 s',
    () => [30, measured(30, 30), 40, end({ gpuTime: { measured: 11, used: 0 } })],
  ],
  ['cannot have used 21 s of 20 s', () => [30, measured(20, 21)]],
  ['had no GPU of that node', () => [30, measured(1, 1, 'n2')]],
  ['only the node itself may', () => [30, measured(1, 1, 'ann', 'n1')]],
])('%s', async (words, entries) => expect(await verdictOn([...start, ...entries()])).toContain(words));
