import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { type BrowserContext, chromium } from 'playwright-core';
import type { Connection } from '#client/home/connection';
import { subjects } from '#contracts/wire';
import { ask, prepare, withServers } from '../durable';
import { type Workload, configFiles } from '../workloads';
import { appsIn, clusterOf, standard, usual } from './clusters';
import { consoleViews, open } from './console-views';
import { type Measurement, quantile } from './measurement';
import { load, reconfigure, settle } from './traffic';

const [gpus, apps, repeats] = [8, 50_000, 3];
/** Outlasts the first snapshot and the first indexing of the log. */
const restMs = 12_000;

function gpuCluster(): Workload {
  const workload = clusterOf(usual);
  const heartbeat = { resources: { ...workload.nodes[0]!.heartbeat.resources, gpu: gpus } };
  return {
    ...workload,
    nodes: workload.nodes.map(({ id }) => ({ id, heartbeat })),
    apps: appsIn(usual, 'app', apps, { count: 1, resources: { ...standard, gpu: 1 } }),
    containers: usual.nodes * gpus,
  };
}

/** One reservation in each of the first parent's leaves. */
async function book(nats: NatsConnection, workload: Workload): Promise<void> {
  const { queues } = JSON.parse(configFiles(workload)[0]!.text) as { queues: Record<string, object> };
  const leaves = Array.from({ length: usual.leaves }, (_, index) => `q${index}`);
  const reservable = Object.fromEntries(leaves.map((leaf) => [leaf, { reservable: true }]));
  await reconfigure(nats, workload, { queues: { ...queues, p0: { queues: reservable } } });
  const inDays = (days: number): string => new Date(Date.now() + days * 86_400_000).toISOString();
  for (const leaf of leaves) {
    await ask(nats, subjects.call('reservation.create', 'admin'), {
      id: `booking-${leaf}`,
      queue: `root.p0.${leaf}`,
      arrival: inDays(1),
      deadline: inDays(2),
      stages: [{ resources: standard, count: 8, duration: '1h' }],
    });
  }
}

async function medianOf(what: string, timeMs: (turn: number) => Promise<number>): Promise<Measurement> {
  const times: number[] = [];
  for (let turn = 0; turn < repeats; turn++) times.push(await timeMs(turn));
  return { what, unit: ' s', value: quantile(times, 0.5) / 1000 };
}

async function fetchingMs({ httpUrl, token }: Connection, path: string): Promise<number> {
  const startMs = performance.now();
  const response = await fetch(`${httpUrl}${path}`, { headers: { authorization: `Bearer ${token}` } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path}: ${text}`);
  return performance.now() - startMs;
}

async function measure(
  browser: BrowserContext,
  nats: NatsConnection,
  connection: Connection,
): Promise<Measurement[]> {
  const workload = gpuCluster();
  await prepare(nats, workload);
  await load(nats, workload);
  const { seq } = await settle(nats);
  await book(nats, workload);
  await sleep(restMs);
  await open(browser, `${connection.httpUrl}/#token=${connection.token}`, consoleViews[0]!);
  const measurements: Measurement[] = [];
  for (const view of consoleViews) {
    const measurement = await medianOf(`Console: ${view.what}`, async (turn) => {
      // Each moment is earlier than the last, so that none goes on from a state at hand.
      const url = `${connection.httpUrl}/#/${view.address(seq - 5000 * (turn + 1))}`;
      const { ms, calls, bytes } = await open(browser, url, view);
      process.stderr.write(
        `${view.what}: ${Math.round(ms)} ms, ${calls} calls, ${Math.round(bytes / 1000)} kB\n`,
      );
      return ms;
    });
    measurements.push({ ...measurement, target: { under: 1 } });
  }
  for (const path of ['/ws/v1/cluster/metrics', '/ws/v1/cluster/scheduler', '/metrics'])
    measurements.push(await medianOf(`GET \`${path}\``, () => fetchingMs(connection, path)));
  return measurements;
}

export async function readers(): Promise<Measurement[]> {
  const executablePath = execFileSync('which', [process.env.CHROMIUM ?? 'chromium'], { encoding: 'utf8' });
  const browser = await chromium.launch({ executablePath: executablePath.trim(), args: ['--disable-gpu'] });
  try {
    const context = await browser.newContext({ locale: 'en-US' });
    return await withServers(['all'], (nats, connection) => measure(context, nats, connection));
  } finally {
    await browser.close();
  }
}
