import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { limits, subjects } from '#contracts/wire';
import { snapshotFormat } from '#core/cluster/snapshot';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import { ask, prepare, withServers } from '../durable';
import { appsIn, clusterOf, standard } from './clusters';
import type { Measurement } from './measurement';
import { Stopwatch, load, reconfigure, settle } from './traffic';

const size = { nodes: 20_000, slots: 10, parents: 40, leaves: 50 };
const [pauseMs, repeats, snapshotWaitMs] = [10, 3, 400_000];

/** Submits one app after another to a partition that has room. What stalls scheduling delays one of them. */
class Canary {
  private readonly stopwatch: Stopwatch;
  private sent = 0;

  constructor(nats: NatsConnection) {
    this.stopwatch = new Stopwatch(nats);
  }

  async longestWaitMs(during: () => Promise<unknown>): Promise<number> {
    let over = false;
    const watch = async (): Promise<number> => {
      let longestMs = 0;
      for (; !over; await sleep(pauseMs)) {
        const task = { count: 1, resources: standard, partition: 'spare' };
        const [app] = appsIn(size, `canary-${this.sent++}`, 1, task);
        longestMs = Math.max(longestMs, await this.stopwatch.time(app!));
      }
      return longestMs;
    };
    const [longestMs] = await Promise.all([watch(), during().finally(() => (over = true))]);
    return longestMs;
  }
}

/** Waits for one that has an event which is still to come, so that all of its writing is watched. */
async function nextSnapshot(nats: NatsConnection, databaseUrl: string): Promise<void> {
  const [{ seq }, untilMs] = [await settle(nats), performance.now() + snapshotWaitMs];
  const store = await PostgresStore.open(databaseUrl);
  try {
    while (((await store.snapshots(snapshotFormat))[0]?.seq ?? 0) <= seq) {
      if (performance.now() > untilMs) throw new Error('No snapshot was written');
      await sleep(250);
    }
  } finally {
    await store.close();
  }
}

async function measure(nats: NatsConnection, databaseUrl: string): Promise<Measurement[]> {
  const workload = clusterOf(size, 47_000, 5);
  await prepare(nats, workload);
  await load(nats, workload);
  const resources = { memory: 100_000 * standard.memory, vcores: 100_000 };
  await ask(nats, subjects.heartbeat('spare'), { resources, partition: 'spare' });
  const canary = new Canary(nats);
  await canary.longestWaitMs(() => sleep(1000));

  const repeated = (act: (turn: number) => Promise<unknown>) => async (): Promise<void> => {
    for (let turn = 1; turn <= repeats; turn++) await act(turn).then(() => sleep(200));
  };
  const lists = ['app.list', 'container.list', 'node.list', 'queue.list'] as const;
  const searches = [
    ['app.list', { search: 'app', sort: 'name' }],
    ['node.list', { search: 'node', sort: 'memory', sums: true }],
  ] as const;
  const causes: [string, () => Promise<unknown>][] = [
    ['a snapshot', (): Promise<void> => nextSnapshot(nats, databaseUrl)],
    ...lists.map((call): [string, () => Promise<void>] => [
      `\`${call}\``,
      repeated(() => ask(nats, subjects.call(call, 'admin'), { limit: limits.pageItems })),
    ]),
    ...searches.map(([call, body]): [string, () => Promise<void>] => [
      `a search in \`${call}\`, sorted`,
      repeated(() => ask(nats, subjects.call(call, 'admin'), { limit: limits.pageItems, ...body })),
    ]),
    [
      'a configuration change',
      repeated((turn) => reconfigure(nats, workload, { nodeExpiry: `${turn + 1}h` })),
    ],
  ];
  const measurements: Measurement[] = [];
  for (const [cause, act] of causes) {
    const value = await canary.longestWaitMs(act);
    measurements.push({ what: `Longest stall during ${cause}`, unit: ' ms', value, target: { under: 100 } });
  }
  return measurements;
}

export function stalls(): Promise<Measurement[]> {
  return withServers(['all'], (nats, { databaseUrl }) => measure(nats, databaseUrl));
}
