import type { AppView, ContainerView } from '#contracts';
import { detailLines } from './app-details';
import { allowedAttribute } from './attribute-option';
import { exitText, runTime } from './ending-text';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();
const ended = (index: number, exitCode: number, attempt = 1) =>
  ({
    id: `c-${index}-${attempt}`,
    task: 'task',
    index,
    attempt,
    node: 'n1',
    state: 'ended',
    reason: 'exited',
    exitCode,
    startedAt: at(0),
    endedAt: at(3),
  }) as ContainerView;

test('of 10,000 containers, the failures come first and the rest is counted', () => {
  const containers = Array.from({ length: 10_000 }, (_, index) =>
    ended(index, [7, 9000].includes(index) ? 5 : 0),
  );
  const app = { id: 'a', name: 'a', state: 'failed', tags: [], submittedAt: at(0) } as unknown as AppView;
  const counts = { count: 10_000, pending: 0, running: 0, done: 9999, failed: 1 };
  const tasks = [
    { name: 'task', master: false, resources: {}, command: ['sh', '-c', "echo 'x'"], ...counts },
  ];
  const lines = detailLines({ app, tasks, containers: [...containers, ended(7, 0, 2)] }, false, 0);
  const rows = lines.filter((line) => line.startsWith('c-'));
  expect(rows.slice(0, 3).map((row) => row.split(' ')[0])).toEqual(['c-9000-1', 'c-7-1', 'c-0-1']);
  expect(rows).toHaveLength(50);
  expect(lines).toContain(`  Command    sh -c 'echo '\\''x'\\'''`);
  expect(lines.slice(-2)).toEqual([
    '9951 more container(s); --all lists them.',
    expect.stringContaining('failed: 9000.'),
  ]);
});

test('an app and its tasks say what they wait for', () => {
  const app = { id: 'a', name: 'a', tags: [], after: ['x', 'y'], submittedAt: at(0) } as unknown as AppView;
  const counts = { count: 2, pending: 0, blocked: 2, running: 0, done: 0, failed: 0 };
  const tasks = [{ name: 'train', master: false, resources: {}, after: ['prepare'], ...counts }];
  const reasons = [{ code: 'dependency' as const, task: 'train', message: 'It waits for y.' }];
  const lines = detailLines({ app, tasks, containers: [], reasons }, false, 0);
  expect(lines).toContain('  After      x, y');
  expect(lines.slice(-3)).toEqual([
    '  After      prepare',
    '  Indexes    2: 2 waiting',
    '  Waiting    It waits for y.',
  ]);
});

test('run times and exits', () => {
  const times = [42, 187, 3660, 190_800].map((seconds) => runTime({ startedAt: at(0) }, seconds * 1000));
  expect(times).toEqual(['42s', '3m07s', '1h01m', '2d05h']);
  expect([exitText(ended(0, 0)), exitText({ reason: 'out-of-memory', exitCode: 137 }), exitText({})]).toEqual(
    ['0', '137 out-of-memory', '-'],
  );
});

test('an attribute that is given again allows one more value', () => {
  expect(allowedAttribute('model=H100', allowedAttribute('model=A100'))).toEqual({ model: ['A100', 'H100'] });
  expect(() => allowedAttribute('model')).toThrow('KEY=VALUE');
});
