import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { pino } from 'pino';
import { History } from '#audit/history/history';
import type { HistoryPorts } from '#audit/history/ports';
import { PostgresCatalog } from '#audit/history/postgres-catalog';
import { answer } from '#audit/history/questions/answer';
import { withJudgeThread } from '#audit/verify/judge-thread';
import { verifyDatabase } from '#audit/verify/verify-database';
import { connect } from '#client';
import type { Connection } from '#client/home/connection';
import { digestOf, snapshotFormat, snapshotOf } from '#core/cluster/snapshot';
import { PostgresLog } from '#runtime/postgres/postgres-log';
import { PostgresStore } from '#runtime/postgres/postgres-store';
import { Follower } from '#runtime/replica/follower';
import { milestoneEvents } from '../services/audit/snapshot-writer';
import { withServers } from './durable';
import { LongLog } from './long-log';
import { fill } from './workloads';

/** `cpuMs` is this process's, all threads together, and leaves out the database's. */
export interface Timing {
  wallMs: number;
  cpuMs: number;
}

export interface AuditResults {
  events: number;
  liveContainers: number;
  replay: Timing;
  /** After each quarter of the replay. */
  heapMiB: number[];
  index: Timing;
  /** All of `audit verify`, and the rows that it compared in each table. */
  verify: Timing;
  verifiedRows: Record<string, number>;
  pastStates: Timing[];
  stories: Timing[];
  restartsMs: number[];
}

/** The most that the log is ahead of its newest snapshot while the audit service keeps up. */
const tailEvents = 100_000;
/** Enough to fill the cluster and to begin turning it over. */
export const minEvents = 500_000;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc') as () => void;
const logProgress = (step: string): boolean =>
  process.stderr.write(`audit, ${Math.round(process.uptime())} s: ${step}\n`);

async function timed(work: () => Promise<unknown>): Promise<Timing> {
  const [startMs, before] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(before);
  return { wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 };
}

async function generate(
  ports: HistoryPorts,
  events: number,
): Promise<{ seq: number; digest: string; live: number; submitted: number }> {
  const longLog = new LongLog(fill(), ports.log);
  logProgress(`writing ${events.toLocaleString('en-US')} events and their snapshots`);
  // Snapshots go where the audit service puts them, without the replay that it would need.
  for (let seq = 0; seq < events - tailEvents;) {
    seq = Math.min(seq + milestoneEvents, events - tailEvents);
    await longLog.growTo(seq);
    await ports.store.saveSnapshot(longLog.written, snapshotFormat, snapshotOf(longLog.state));
  }
  await longLog.growTo(events);
  const { state, submitted } = longLog;
  const live = [...state.apps.values()].reduce((sum, app) => sum + app.running, 0);
  return { seq: state.seq, digest: digestOf(state), live, submitted };
}

/** From event 1, with every hash checked and no snapshot. */
async function replay(
  { log, store, logger }: HistoryPorts,
  seq: number,
  digest: string,
): Promise<Pick<AuditResults, 'replay' | 'heapMiB'>> {
  const follower = new Follower(log, store, logger);
  const [total, heapMiB] = [{ wallMs: 0, cpuMs: 0 }, new Array<number>()];
  for (const quarter of [1, 2, 3, 4]) {
    const { wallMs, cpuMs } = await timed(() => follower.catchUp((seq * quarter) / 4));
    [total.wallMs, total.cpuMs] = [total.wallMs + wallMs, total.cpuMs + cpuMs];
    collectGarbage();
    heapMiB.push(Math.round(process.memoryUsage().heapUsed / 2 ** 20));
  }
  if (digestOf(follower.state) !== digest)
    throw new Error('The replay differs from the state that wrote the log');
  return { replay: total, heapMiB };
}

/** The worst positions, just before a milestone, and newest first, so that each starts from a snapshot. */
async function pastStates(history: History, seq: number): Promise<Timing[]> {
  const milestones = Math.floor(seq / milestoneEvents);
  const timings: Timing[] = [];
  for (const milestone of new Set([1, 0.8, 0.6, 0.4, 0.2].map((part) => Math.ceil(part * milestones)))) {
    const at = { seq: milestone * milestoneEvents - 1000 };
    timings.push(await timed(() => answer(history, 'audit.query', { at, call: 'queue.list' }, 'admin')));
  }
  return timings;
}

async function stories(history: History, submitted: number): Promise<Timing[]> {
  const timings: Timing[] = [];
  for (let part = 0; part < 20; part++) {
    const app = `app-${Math.floor((part * submitted) / 20)}`;
    timings.push(await timed(() => answer(history, 'audit.explain', { app }, 'admin')));
  }
  return timings;
}

/** From starting the scheduler's process to its first reply. */
async function restartMs({ natsUrl, databaseUrl }: Connection, seq: number): Promise<number> {
  const client = await connect({ natsUrl, user: 'admin' });
  const env = { ...process.env, ALLOT_NATS_URL: natsUrl, ALLOT_DATABASE_URL: databaseUrl };
  const main = join(__dirname, '../services/cli/main.js');
  const startMs = performance.now();
  const child = spawn(process.execPath, [main, 'serve', 'scheduler'], { env, stdio: 'ignore' });
  const ended = once(child, 'close');
  try {
    // The client's own pauses grow to a second, which would blur the figure.
    while (child.exitCode === null) {
      const reply = await client.call('cluster.get', {}, { deadlineMs: 50 }).catch(() => undefined);
      if (reply && reply.seq >= seq) return performance.now() - startMs;
    }
    throw new Error(`The scheduler ended with status ${child.exitCode}`);
  } finally {
    child.kill('SIGKILL');
    await Promise.all([ended, client.close()]);
  }
}

async function verification(databaseUrl: string): Promise<Pick<AuditResults, 'verify' | 'verifiedRows'>> {
  const verifiedRows: Record<string, number> = {};
  const verify = await timed(async () => {
    const result = await withJudgeThread((judge) => verifyDatabase(databaseUrl, { judge }));
    if (!result.ok) throw new Error(`The verification failed: ${result.error.message}`);
    for (const finding of result.stored) {
      if (finding.status !== 'checked') throw new Error(`The verification left out ${finding.table}`);
      verifiedRows[finding.table] = finding.rows;
    }
  });
  return { verify, verifiedRows };
}

async function measure(connection: Connection, ports: HistoryPorts, events: number): Promise<AuditResults> {
  const { seq, digest, live, submitted } = await generate(ports, events);
  logProgress('replaying');
  const replayed = await replay(ports, seq, digest);
  logProgress('restarting');
  const restartsMs: number[] = [];
  while (restartsMs.length < 3) restartsMs.push(await restartMs(connection, seq));
  logProgress('indexing');
  const history = new History(ports);
  const index = await timed(() => history.catchUp());
  logProgress('asking');
  const asked = { stories: await stories(history, submitted), pastStates: await pastStates(history, seq) };
  logProgress('verifying');
  const verified = await verification(connection.databaseUrl);
  return { events: seq, liveContainers: live, ...replayed, index, ...verified, ...asked, restartsMs };
}

/** Asks the audit service's own code in this process, over Postgres and without NATS. */
export function runAudit(events: number): Promise<AuditResults> {
  return withServers([], async (_, { databaseUrl: url, natsUrl }) => {
    const logger = pino({ level: 'warn' }, process.stderr);
    const [log, catalog] = [new PostgresLog(url, logger), new PostgresCatalog(url)];
    const store = await PostgresStore.open(url);
    try {
      return await measure({ natsUrl, databaseUrl: url }, { log, store, catalog, logger }, events);
    } finally {
      catalog.close();
      await Promise.all([log.close(), store.close()]);
    }
  });
}
