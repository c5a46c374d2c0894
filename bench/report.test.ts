import { chart } from './chart';
import { report, targetsOf } from './report';
import { type ResultColumn, rowOf } from './results';
import { churn, fill } from './workloads';
import { contenders, runYarn } from './yarn-run';

const samples = (column: ResultColumn, ...rates: number[]) => rates.map((rate) => ({ column, rate }));
const allot = [
  ...samples('core', 90_000, 300_000, 400_000),
  ...samples('durable', 99_999),
  ...samples('separate', 9),
];
const answering = (reply: object) => () => Promise.resolve(reply as never);

test("a row has medians, ranges and the faster scheduler's figure", () => {
  const row = rowOf('fill', [...allot, ...samples('capacity', 10, 50, 20), ...samples('fair', 30)]);
  expect(row).toMatchObject({ core: 300_000, capacity: 20, yarn: 30, spreads: { core: [90_000, 400_000] } });
});

test('without YARN there is no such column, bar or target', () => {
  const rows = [rowOf('fill', allot)];
  expect(report({ workloads: rows, runs: 3, flushMs: 1, machine: 'a laptop' }) + chart(rows)).not.toMatch(
    /YARN|Scheduler/,
  );
  expect(targetsOf(rows)).toEqual([]);
});

test('a ratio just short of its target is missed, and does not read as met', () => {
  const beside = (yarn: number) =>
    targetsOf(['fill', 'b', 'c', 'd'].map((name) => rowOf(name, [...allot, ...samples('fair', yarn)])));
  expect(beside(20_001)).toEqual([
    { target: 'Core: 15× YARN as the geometric mean', measured: '14.9×', met: false },
    { target: 'Core: no workload under 6× YARN', measured: '14.9×', met: true },
    { target: 'Durable: 3× YARN as the geometric mean', measured: '4.9×', met: true },
    { target: 'Durable: no workload under 1.5× YARN', measured: '4.9×', met: true },
    { target: 'Separate processes: no workload under 1× YARN', measured: '0.0×', met: false },
  ]);
  expect(beside(9).every(({ met }) => met)).toBe(true);
});

test('a stopped run of YARN is credited with every grant, shown as a bound, and not repeated', async () => {
  const stopped = await runYarn(
    answering({ granted: 7, elapsedMs: 40_000, stopped: true }),
    fill(),
    'fair',
    40_000,
  );
  const text = report({
    workloads: [rowOf('fill', [...allot, stopped])],
    runs: 3,
    flushMs: 1,
    machine: 'a laptop',
  });
  expect(text).toContain('| under 5,000 |');
  expect(text).toContain('| fill | over 60.0× | over 19.9× |');
  expect(contenders([stopped, ...samples('capacity', 5001)])).toEqual(['capacity']);
});

test('stopped churn keeps its rate, and a run that ends short of its grants has none', async () => {
  const reply = { granted: 8000, elapsedMs: 2000 };
  expect(await runYarn(answering({ ...reply, stopped: true }), churn(), 'fair', 1)).toEqual({
    column: 'fair',
    rate: 4000,
    partial: true,
  });
  await expect(runYarn(answering({ ...reply, stopped: false }), fill(), 'fair', 1)).rejects.toThrow(
    'made 8000 grants',
  );
});
