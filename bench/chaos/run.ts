import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client as PostgresClient } from 'pg';
import { type Client, connect } from '#client';
import { serviceNames } from '#contracts/wire';
import { migrate } from '#runtime/postgres/migrate';
import { startStack } from '../../services/cli/local-stack/stack';
import { Random } from '../oracle/random';
import { Consumer } from './consumer';
import { type ConsumerEvidence, consumerViolations } from './consumer-verdict';
import { Deployment } from './deployment';
import { type ChaosContext, type ChaosFault, schedule } from './faults';
import { Load } from './load';
import { allotMain } from './service-process';
import { type Evidence, type FaultWindow, violationsIn } from './verdict';

export interface ChaosOptions {
  home: string;
  seed: string;
  faults: number;
  say: (line: string) => void;
  signal: AbortSignal;
}

export interface ChaosResult {
  gaps: { fault: ChaosFault; gapMs: number }[];
  acknowledged: number;
  events: number;
  consumer: { events: number; kills: number };
  violations: string[];
}

async function injectFaults(
  context: ChaosContext,
  options: ChaosOptions,
  faultWindows: FaultWindow[],
): Promise<ChaosResult['gaps']> {
  const { deployment, load, random } = context;
  const gaps: ChaosResult['gaps'] = [];
  for (const fault of schedule(random)) {
    if (gaps.length === options.faults) break;
    await sleep(random.between(100, 500), undefined, { signal: options.signal });
    const fromMs = Date.now();
    const effect = await fault.inject(context);
    await load.untilAllAnswered();
    await deployment.untilWhole();
    const gapMs = Math.round(effect.leaderlessMs ?? load.longestWaitMs(effect.streams, effect.fromMs));
    faultWindows.push({
      fromMs,
      toMs: Date.now(),
      mayFailOver: effect.mayFailOver,
    });
    gaps.push({ fault, gapMs });
    options.say(`${gaps.length}. ${fault.name} (${effect.victim}): ${gapMs} ms`);
  }
  return gaps;
}

/** Read with plain SQL, so that the checks share no code with the services. */
async function rowsOf<Row extends object>({ env }: Deployment, sql: string): Promise<Row[]> {
  const postgres = new PostgresClient(env.ALLOT_DATABASE_URL);
  await postgres.connect();
  try {
    return (await postgres.query<Row>(sql)).rows;
  } finally {
    await postgres.end();
  }
}

const eventsSql = `
  SELECT (extract(epoch FROM at) * 1000)::float8 AS "atMs", data AS event FROM allot.events
  WHERE type <> 'container.granted' AND (type <> 'container.ended' OR data->>'app' NOT LIKE 'lease-%')`;

async function checkConsumer(
  consumer: Consumer,
  user: string,
  deployment: Deployment,
  seq: number,
): Promise<ChaosResult['consumer'] & { violations: string[] }> {
  const seen = await consumer.seenUpTo(seq);
  const log = await rowsOf<ConsumerEvidence['log'][number]>(
    deployment,
    `SELECT seq::float8 AS seq, type, data->>'app' AS app, data->>'by' AS "user" FROM allot.events
    WHERE seq <= ${seq} ORDER BY 1`,
  );
  const { kills } = consumer;
  return { events: new Set(seen).size, kills, violations: consumerViolations({ user, log, seen, kills }) };
}

async function allot<Output>({ env }: Deployment, ...args: string[]): Promise<Output> {
  const { stdout } = await promisify(execFile)(process.execPath, [allotMain, ...args, '--json'], { env });
  return JSON.parse(stdout) as Output;
}

async function verify(
  client: Client,
  deployment: Deployment,
): Promise<{ seq: number; violations: string[] }> {
  const { seq, digest } = await client.call('cluster.get', { settled: true, digest: true });
  const replayed = (await allot<{ digest: string }>(deployment, 'audit', 'verify', '--at', String(seq)))
    .digest;
  return {
    seq,
    violations: replayed === digest ? [] : [`The live digest is ${digest}, the log's ${replayed}.`],
  };
}

async function play(
  options: ChaosOptions,
  deployment: Deployment,
  client: Client,
  cleanups: (() => Promise<void>)[],
): Promise<ChaosResult> {
  const startsFile = join(options.home, 'starts');
  // Under root, commands run as another user.
  writeFileSync(startsFile, '');
  chmodSync(startsFile, 0o666);
  await deployment.untilWhole();
  const { natsUrl } = await allot<{ natsUrl: string }>(deployment, 'user', 'add', 'consumer');
  const user = await connect({ natsUrl, deadlineMs: 60_000 });
  cleanups.push(() => user.close());
  options.signal.throwIfAborted();
  const consumer = new Consumer(options.home, natsUrl, new Random(`${options.seed}-consumer`));
  cleanups.push(() => consumer.stop());
  const load = new Load(client, user, startsFile);
  await load.start();
  await load.untilAllAnswered();
  const faultWindows: FaultWindow[] = [{ fromMs: 0, toMs: Date.now(), mayFailOver: serviceNames }];
  const gaps = await injectFaults(
    { deployment, load, random: new Random(options.seed), signal: options.signal },
    options,
    faultWindows,
  );
  await load.stop();

  const { acknowledged } = load;
  const verified = await verify(client, deployment);
  const consumed = await checkConsumer(consumer, user.user, deployment, verified.seq);
  const violations = violationsIn({
    acknowledged,
    events: await rowsOf<Evidence['events'][number]>(deployment, eventsSql),
    starts: readFileSync(startsFile, 'utf8').trimEnd().split('\n'),
    takeovers: deployment.takeovers,
    faultWindows,
  });
  return {
    gaps,
    acknowledged: Object.values(acknowledged).flat().length,
    events: verified.seq,
    consumer: consumed,
    violations: [...load.failures, ...violations, ...verified.violations, ...consumed.violations],
  };
}

/** Starts private servers and a deployment in `home`, injects faults, and checks the log afterwards. */
export async function runChaos(options: ChaosOptions): Promise<ChaosResult> {
  // The run must never inject faults into a cluster that the environment names.
  for (const name of Object.keys(process.env)) if (name.startsWith('ALLOT_')) delete process.env[name];
  const { home, signal } = options;
  const whenServing = (): Promise<void> => Promise.resolve();
  const stack = await startStack({
    home,
    freePorts: true,
    children: [],
    migrate,
    whenServing,
    say: () => {},
    signal,
  });
  const deployment = new Deployment(home, stack.connection);
  const cleanups: (() => Promise<void>)[] = [];
  try {
    const client = await connect({ natsUrl: stack.connection.natsUrl, deadlineMs: 60_000 });
    signal.throwIfAborted();
    const interrupted = once(signal, 'abort').then(() => Promise.reject(new Error('Interrupted.')));
    return await Promise.race([play(options, deployment, client, cleanups), interrupted]).finally(() =>
      client.close(),
    );
  } finally {
    for (const cleanup of cleanups) await cleanup();
    await deployment.stop();
    await stack.stop();
  }
}
