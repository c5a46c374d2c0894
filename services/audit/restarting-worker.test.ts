import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { limits } from '#contracts/wire';
import { ProcessMetrics } from '#runtime/metrics/process-metrics';
import { workerFor } from '#runtime/nest/worker-pool';
import { Faults } from '#runtime/replica/faults';
import { RestartingWorker } from './restarting-worker';

const folder = mkdtempSync(join(tmpdir(), 'allot-thread-'));
const script = join(folder, 'worker.cjs');
writeFileSync(
  script,
  `exports.echo = (task) => task;
   let count = 0;
   exports.count = () => ++count;
   exports.fail = () => { throw new Error('a fault'); };
   exports.exit = () => process.exit(1);
   exports.dieLater = () => void setTimeout(() => { throw new Error('later'); }, 50);`,
);

let thread: RestartingWorker;
let logged: Promise<unknown>;
beforeEach(() => {
  logged = new Promise((error) => {
    thread = new RestartingWorker(
      () => workerFor(script, 60_000),
      new Faults({ info: () => {}, warn: () => {}, error }, new ProcessMetrics()),
    );
  });
});
afterEach(() => thread.stop());
afterAll(() => rmSync(folder, { recursive: true }));

const unavailable = { reason: { code: 'unavailable' } };

test('a death costs the task in hand, and those that wait are answered', async () => {
  const outcomes = await Promise.allSettled(
    ['exit', 'echo', 'fail', 'echo'].map((name) => thread.run(name, 7)),
  );
  expect(outcomes).toMatchObject([
    unavailable,
    { value: 7 },
    { reason: { message: 'a fault' } },
    { value: 7 },
  ]);
});

test('a death between tasks is logged, and costs none', async () => {
  await thread.run('dieLater', 0);
  expect(await logged).toMatchObject({ err: { message: 'later' } });
  expect(await thread.run('echo', 7)).toBe(7);
});

test('a thread is ended between tasks, and the next task gets a new one', async () => {
  const count = () => thread.run('count', 0);
  expect(await Promise.all([count(), count(), thread.end(), count()])).toEqual([1, 2, undefined, 1]);
});

test('past the backlog a task is refused', async () => {
  const tasks = Array.from({ length: limits.userAuditBacklog + 2 }, () => thread.run('echo', 7, 'ann'));
  expect((await Promise.allSettled(tasks)).slice(-2)).toMatchObject([{ value: 7 }, unavailable]);
});
