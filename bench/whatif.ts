import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { compare } from '#audit/whatif/compare';
import { record } from '#audit/whatif/recording';
import type { Comparison } from '#contracts';
import type { CommitMessage } from '#contracts';
import { subjectPrefixes, subjects } from '#contracts/wire';
import { readCommits } from '#runtime/postgres/read-commits';
import { ask, withServers } from './durable';

// Runs a minute of work on real servers, then asks how near a what-if with no change comes to it.

const configuration =
  '{preemption: {grace: 500ms}, queues: {batch: {capacity: 30%}, research: {capacity: 40%}, web: {capacity: 30%}}}';
const appsPerBurst = 20;
/** Each queue gets work in bursts, at these seconds, so that it borrows in turn and is preempted. */
const bursts = { batch: [0, 1, 2, 30, 31, 32], research: [7, 8, 9, 40, 41], web: [17, 18, 19, 47, 48] };

const apps = Object.entries(bursts)
  .flatMap(([queue, seconds]) =>
    seconds.flatMap((second) =>
      Array.from({ length: appsPerBurst }, (_, n) => ({ queue, atMs: second * 1000 + n * 47 })),
    ),
  )
  .map((app, n) => ({ ...app, id: `app-${n}`, count: 1 + (n % 3), runMs: 1000 + ((n * 7919) % 2500) }));

async function runLive(nats: NatsConnection): Promise<void> {
  const call = (name: Parameters<typeof subjects.call>[0], body: object): Promise<unknown> =>
    ask(nats, subjects.call(name, 'admin'), body, 2000);
  await call('config.apply', { files: [{ name: 'allot.yaml', text: configuration }] });
  for (const node of ['n1', 'n2', 'n3'])
    await ask(nats, subjects.heartbeat(node), { resources: { memory: 8192, vcores: 8 }, expiry: '1h' });

  const commits = nats.subscribe(`${subjectPrefixes.events}*`);
  const requests = apps.map(async ({ id, queue, atMs, count }) => {
    await sleep(atMs);
    return call('app.submit', { id, queue, tasks: [{ count, resources: { memory: 1024, vcores: 1 } }] });
  });
  const left = new Map(apps.map(({ id, runMs }) => [id, runMs]));
  for await (const message of commits) {
    const { seq, events = [] } = message.json<CommitMessage>();
    for (const [place, event] of events.entries()) {
      if (event.type === 'app.ended') left.delete(event.app);
      if (event.type !== 'container.granted') continue;
      const release = [{ id: `c-1-${seq + place}` }];
      requests.push(sleep(left.get(event.app)).then(() => call('app.allocate', { id: event.app, release })));
    }
    if (left.size === 0) break;
  }
  await Promise.all(requests);
}

function print({ queues }: Comparison): void {
  const rows = queues.map(({ queue, real, old, errorMs }) => ({
    queue,
    apps: real!.apps,
    'real wait, ms': real!.meanWaitMs,
    'replayed, ms': old!.meanWaitMs,
    'error, %': Number(((100 * errorMs!) / real!.meanWaitMs).toFixed(1)),
    preempted: real!.preempted,
    replayed: old!.preempted,
    'within 5% or 100 ms': Math.abs(errorMs!) <= Math.max(100, real!.meanWaitMs * 0.05),
  }));
  console.table(rows);
  const wasBusy = rows.every((row) => row['real wait, ms'] > 2000) && rows.some((row) => row.preempted > 0);
  if (!wasBusy) console.log('The run proves little: it needs preemption, and mean waits above 2 s.');
  if (!wasBusy || rows.some((row) => !row['within 5% or 100 ms'])) process.exitCode = 1;
}

void withServers(['all'], async (nats, { databaseUrl }) => {
  console.log(`Running ${apps.length} apps on real servers, for about a minute...`);
  await runLive(nats);
  print(compare(await record(readCommits(databaseUrl)), { old: {}, new: {} }));
});
