import { verify } from '#audit/verify/verify';
import { WorkloadMetrics } from '../../services/scheduler/workload-metrics';
import { originMs } from '../simulator/ports/memory-database';
import { GpuScenario } from './gpu-scenario';

const timeAt = (seconds: number) => new Date(originMs + seconds * 1000).toISOString();

/** By queue: held, used, unused and unmeasured, in GPU-seconds. */
async function secondsOf({ cluster }: GpuScenario, period = {}) {
  const { rows } = await cluster.call('audit.usage', period);
  return rows.map(({ gpuHours }) => Object.values(gpuHours!).map((hours) => Math.round(hours * 3600)));
}

test('a running job counts in the period in which it was measured, with one event in a quarter of an hour', async () => {
  const scenario = await GpuScenario.start();
  const { cluster } = scenario;
  const [id] = (await scenario.submit('job', { resources: { gpu: 2 } })) as [string];
  const workload = cluster.processes[0]!.get(WorkloadMetrics);
  // It is busy in the first quarter alone.
  await cluster.advance(55_000);
  for (let at = 55; at < 1800; at += 60)
    await scenario.tell(at > 55 ? 60 : 0, { [id]: { measured: at, used: Math.min(at, 895) } });
  await cluster.advance(5000);
  expect(cluster.events('gpus.measured').map(({ atMs }) => (atMs - originMs) / 1000)).toEqual([895, 1795]);
  expect(await secondsOf(scenario)).toEqual([[3600, 1790, 1800, 10]]);
  expect(await secondsOf(scenario, { to: timeAt(900) })).toEqual([[1800, 1790, 0, 10]]);
  expect(await secondsOf(scenario, { from: timeAt(900) })).toEqual([[1800, 0, 1790, 10]]);
  expect((await workload.read()).leaves['root.default']).toMatchObject({
    gpuHeld: 3600,
    gpuMeasured: 3590,
    gpuUsed: 1790,
  });

  // A new scheduler counts nothing twice. A new agent counts from zero, and a lost node leaves the rest unmeasured.
  await cluster.snapshot();
  await cluster.restart();
  await scenario.tell(0, { [id]: { measured: 1800, used: 895 } });
  await scenario.tell(895, { [id]: { meter: 2, measured: 100, used: 50 } });
  await cluster.advance(105_000);
  await cluster.call('node.remove', { id: 'n1' });
  expect(await secondsOf(scenario)).toEqual([[5600, 1890, 1900, 1810]]);
  const { digest } = await cluster.call('cluster.get', { digest: true });
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true, digest });
});

const usage = { peakMemory: 1, cpuSeconds: 1, gpuUtilization: 40 };
const count = (measured: number, used: number) => ({ usage, gpuTime: { meter: 1, measured, used } });

test.each([
  ['a whole GPU', 1, count(90, 30), [100, 30, 60, 10]],
  ['more than was held', 1, count(5000, 9000), [100, 100, 0, 0]],
  ['a share', 0.5, count(100, 20), [50, 20, 30, 0]],
  ['a share that took more', 0.5, count(100, 80), [50, 50, 0, 0]],
  ['what could not be read', 1, count(0, 0), [100, 0, 0, 100]],
  ['a node that gives only the mean', 1, { usage }, [100, 40, 60, 0]],
  ['such a mean of a shared GPU', 0.5, { usage }, [50, 0, 0, 50]],
  ['a node that measures nothing', 1, {}, [100, 0, 0, 100]],
])('at its end: %s', async (_, gpu, figures, expected) => {
  const scenario = await GpuScenario.start();
  const [id] = (await scenario.submit('job', { resources: { gpu } })) as [string];
  await scenario.cluster.advance(100_000);
  await scenario.cluster.report('n1', { finished: [{ id, exitCode: 0, ...figures }] });
  expect(await secondsOf(scenario)).toEqual([expected]);
});
