// Writes the samples of format 2 by running the real services in virtual time. Each run gives the same bytes.
// When the format gains an event or a field, add a step here and run `npm run samples`. Once a release has the
// format, its samples never change: raise the format, and let this write the next ones.
import { join } from 'node:path';
import { writeBackup } from '../dist/libs/audit/backup/backup-file.js';
import { writeExport } from '../dist/libs/audit/verify/export-file.js';
import { rowOfCommit } from '../dist/libs/runtime/postgres/durable-tables.js';
import { logFormat } from '../dist/libs/runtime/postgres/format.js';
import { VirtualCluster } from '../dist/test/simulator/virtual-cluster.js';

const [folder = 'test/formats'] = process.argv.slice(2);
const cluster = await VirtualCluster.start();

const agent = {
  resources: { memory: 8192, vcores: 8, gpu: 2 },
  agent: true,
  boot: 'first',
  runsFor: ['ann'],
  features: ['cwd', 'output', 'stats', 'stdin', 'terminal', 'exec'],
  enforces: { memory: 'cgroup', gpus: 'none' },
};
const submit = (id, task) =>
  cluster.call('app.submit', { id, tasks: [{ command: ['work'], ...task }] }, 'ann');

/** Ends the oldest container that an app runs. */
async function finish(app, ending) {
  const [{ id, node }] = (await cluster.call('container.list', { app, state: 'running' })).containers;
  await cluster.report(node, { finished: [{ id, reason: 'exited', ...ending }] });
}

await cluster.configure('{nodeExpiry: 5s, agentExpiry: 20s}');
await cluster.heartbeat('gpu-1', agent);

// The services start while the machine's clock is a day ahead. It is put right, and the log's time follows.
const setClocks = (errorMs) => (cluster.database.clockErrorMs = cluster.clock.wallErrorMs = errorMs);
setClocks(86_400_000);
await cluster.restart();
await cluster.heartbeat('gpu-1', { ...agent, rack: 'first' });
setClocks(0);
await cluster.advance(302_000);
await cluster.heartbeat('gpu-1', agent);

// A sweep that goes on after one of its trials runs out of memory.
await submit('sweep', {
  count: 3,
  indexes: [0, 2],
  keepGoing: true,
  resources: { memory: 512, gpu: 1 },
  cwd: '/data',
  output: '%i.log',
});
await cluster.advance(2000);
await finish('sweep', {
  reason: 'out-of-memory',
  exitCode: 137,
  usage: { peakMemory: 600, cpuSeconds: 1.5 },
});
await finish('sweep', {
  exitCode: 0,
  usage: { peakMemory: 300, cpuSeconds: 2, gpuUtilization: 80, peakGpuMemory: 1024 },
});

// A pipeline: an app of two tasks in order, which waits for another, and one that comes after a failure.
await submit('fetch', {});
const stages = [
  { name: 'prepare', command: ['work'] },
  { name: 'train', command: ['work'], after: ['prepare'] },
];
await cluster.call('app.submit', { id: 'pipeline', after: ['fetch'], tasks: stages }, 'ann');
await cluster.call('app.submit', { id: 'summary', after: ['sweep'], tasks: [{}] }, 'ann');
for (const app of ['fetch', 'pipeline', 'pipeline']) await finish(app, { exitCode: 0 });

// A job that takes too long to stop.
await submit('hung', { stdin: true, terminal: { rows: 24, columns: 80 } });
// Its owner looks inside first. The node knows no such session until it is told to start one.
const absent = { ok: false, error: { code: 'not-found', message: 'There is no such session.' } };
cluster.bus.request = async (_, text) => JSON.stringify(JSON.parse(text).session.start ? {} : absent);
const [hung] = (await cluster.call('container.list', { app: 'hung' })).containers;
await cluster.call('container.exec', { id: hung.id, session: 'look', command: ['ps'] }, 'ann');
delete cluster.bus.request;
await cluster.call('app.kill', { id: 'hung' }, 'ann');
await cluster.advance(61_000);
await cluster.report('gpu-1');

// A large job that holds room under its queue's maximum, until that stalls. A daily booking in local time.
await cluster.configure(`
nodeExpiry: 5s
agentExpiry: 20s
holds: {after: 0, lapse: 2s}
queues: {default: {max: {memory: 2048}}, booked: {reservable: true}}`);
await submit('small', { count: 4, resources: { memory: 1024 } });
await cluster.call(
  'app.submit',
  { id: 'large', priority: 5, tasks: [{ resources: { memory: 2048 } }] },
  'ann',
);
await finish('small', { exitCode: 0 });
await cluster.advance(3000);
await cluster.configure(
  '{nodeExpiry: 5s, agentExpiry: 20s, queues: {default: {}, booked: {reservable: true}}}',
);
for (const id of ['small', 'large']) await cluster.call('app.kill', { id }, 'ann');
await cluster.report('gpu-1');
const tomorrowMs = Date.parse('2030-01-02T08:00:00Z');
await cluster.call(
  'reservation.create',
  {
    id: 'mornings',
    queue: 'booked',
    arrival: new Date(tomorrowMs).toISOString(),
    deadline: new Date(tomorrowMs + 3_600_000).toISOString(),
    every: '1d',
    timeZone: 'Europe/Berlin',
    stages: [{ count: 1, duration: '1h', resources: { memory: 1024 } }],
  },
  'ann',
);

// A job whose GPU is measured. It is warned as idle, works again, and is then stopped as idle.
await cluster.configure(
  '{nodeExpiry: 5s, agentExpiry: 20s, queues: {default: {idleGpuTimeout: 10m}, booked: {reservable: true}}}',
);
await submit('forgotten', { resources: { gpu: 1 } });
const [forgotten] = (await cluster.call('container.list', { app: 'forgotten' })).containers;
const gpuTime = { meter: 1, measured: 0, used: 30 };
for (const idle of [300, 0, 300, 600]) {
  await cluster.advance(300_000);
  gpuTime.measured += 290;
  await cluster.report('gpu-1', {
    running: [forgotten.id],
    gpuUse: [{ id: forgotten.id, ...gpuTime, idle }],
  });
}
await cluster.advance(2000);
await cluster.report('gpu-1', {
  finished: [{ id: forgotten.id, exitCode: 143, gpuTime: { ...gpuTime, measured: gpuTime.measured + 2 } }],
});

// A job that its nodes fail: one reboots, and then falls silent, comes back and is lost.
await submit('unlucky', { caller: { cwd: '/home/ann', env: { PATH: '/home/ann/bin' } } });
await cluster.heartbeat('gpu-1', { ...agent, boot: 'second' });
cluster.silence('gpu-1');
await cluster.advance(8000);
await cluster.heartbeat('gpu-1', { ...agent, boot: 'second' });
await cluster.heartbeat('gpu-2', agent);
cluster.silence('gpu-1');
await cluster.advance(25_000);

// An app that pauses after a burst of failures, and whose long list of nodes is not repeated in a change.
await cluster.heartbeat('wide', { resources: { memory: 2 ** 20, vcores: 1000 }, partition: 'wide' });
const avoid = Array.from({ length: 20 }, (_, place) => `n${place}`.padEnd(250, 'x'));
const doomed = { count: 1000, maxFailures: 1000, maxRuntime: '1s', partition: 'wide', avoid };
await cluster.call('app.submit', { id: 'doomed', open: true, tasks: [doomed] }, 'ann');
await cluster.call('app.allocate', { id: 'doomed', tasks: [{ maxFailures: 2000 }] }, 'ann');
await cluster.advance(12_000);
await cluster.call('app.allocate', { id: 'doomed', tasks: [{ fallbackResources: { vcores: 1 } }] }, 'ann');
await cluster.call('app.update', { id: 'doomed', maxRuntime: '1h' }, 'ann');
await cluster.call('app.kill', { id: 'doomed' }, 'ann');
await cluster.call('node.remove', { id: 'wide' });
cluster.silence('wide');

// Maintenance of a node that comes and goes, and two GPUs that are drained, of which one is revived.
const timeIn = (seconds) => new Date(cluster.database.wallMs() + seconds * 1000).toISOString();
await cluster.heartbeat('serviced', { resources: { memory: 1, gpu: 2 }, partition: 'workshop' });
const drain = (more) => cluster.call('node.update', { id: 'serviced', drain: true, ...more });
await drain({ at: timeIn(1), until: timeIn(2), timeout: 60, reason: 'A new driver.' });
await drain({ devices: { gpu: [0, 1] }, reason: 'ECC errors.' });
await cluster.advance(3000);
await drain({ drain: false, devices: { gpu: [0] } });
await drain({ at: timeIn(86_400) });
await drain({ at: timeIn(86_400), reason: 'A new fan.' });

// Budgets that are set in the middle of a day, and are spent by what had run before. Then the day ends.
await cluster.configure(`{nodeExpiry: 5s, agentExpiry: 20s, timeZone: Atlantic/Cape_Verde, queues: {booked: {reservable: true},
  default: {budget: {hours: {gpu: 0.001}, per: day, whenSpent: borrow}, userBudget: {hours: {gpu: 0.001}, per: day}}}}`);
await cluster.advance(Date.parse('2030-01-01T01:00:01Z') - cluster.database.wallMs());
await cluster.configure(
  '{nodeExpiry: 5s, agentExpiry: 20s, queues: {default: {}, booked: {reservable: true}}}',
);

// The log ends with a node that has paused, one that is silent, and a retry that waits out its pause.
await cluster.heartbeat('gpu-2', { ...agent, accepting: false, problem: 'Its disk is full.' });
await cluster.heartbeat('gpu-2', agent);
await submit('flaky', { retries: 5 });
await finish('flaky', { exitCode: 1 });
await finish('flaky', { exitCode: 1 });
await cluster.advance(1000);
await cluster.heartbeat('gpu-3', { ...agent, runsFor: [] });
cluster.silence('gpu-3');
await cluster.advance(8000);
await cluster.heartbeat('gpu-2', { ...agent, accepting: false, problem: 'Its health check fails.' });
await finish('flaky', { exitCode: 1 });

const { commits } = cluster.database;
const store = cluster.database.store();
const rows = [
  ['secret', { secret: await store.secret() }],
  ...commits.map((commit) => ['commits', rowOfCommit(commit)]),
];
for (const { app, tasks, atMs } of cluster.events('app.submitted')) {
  for (const [hash, body] of await store.payloads(tasks.flatMap(({ payload }) => payload ?? [])))
    rows.push(['payloads', { hash, app, body, stored_at: new Date(atMs).toISOString() }]);
}
await writeExport(join(folder, `format-${logFormat}.jsonl`), commits, { force: true });
await writeBackup(
  join(folder, `backup-${logFormat}.jsonl`),
  { format: logFormat, credentials: {}, rows },
  { force: true },
);
