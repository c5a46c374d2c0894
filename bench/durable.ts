import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { connectNats } from '#lib/bus';
import type { Answers, Success } from '#lib/contracts';
import { migrate } from '#lib/event-log';
import { startStack } from '#lib/local-stack';
import { type Failure, subjects } from '#lib/wire';
import { type Workload, configFiles, rateOf } from './workloads';

const mostTries = 200;

export async function ask<Answer>(
  nats: NatsConnection,
  subject: string,
  body: object,
  timeout = 30_000,
): Promise<Success<Answer>> {
  for (let tries = 1; tries <= mostTries; tries++) {
    const message = await nats.request(subject, JSON.stringify(body), { timeout }).catch(() => undefined);
    const reply = message?.json<Success<Answer> | Failure>();
    if (reply?.ok) return reply;
    if (reply && reply.error.code !== 'unavailable') throw new Error(`${subject}: ${reply.error.message}`);
    await sleep(100);
  }
  throw new Error(`${subject} got no answer`);
}

async function measure(nats: NatsConnection, workload: Workload): Promise<number> {
  const settle = (): Promise<Success> => ask(nats, subjects.call('cluster.get', 'admin'), { settled: true });
  await ask(nats, subjects.call('config.history', 'admin'), {}, 500);
  await ask(nats, subjects.call('config.apply', 'admin'), { files: configFiles(workload) });
  await Promise.all(workload.nodes.map(({ id, heartbeat }) => ask(nats, subjects.heartbeat(id), heartbeat)));
  await settle();

  const startMs = performance.now();
  await Promise.all(
    workload.apps.map(({ user, spec }) => ask(nats, subjects.call('app.submit', user), spec)),
  );
  await settle();
  const elapsedMs = performance.now() - startMs;

  const { apps } = await ask<Answers['app.list']>(nats, subjects.call('app.list', 'admin'), {
    limit: workload.apps.length,
  });
  return rateOf(
    workload,
    apps.reduce((sum, app) => sum + app.running, 0),
    elapsedMs,
  );
}

/** Each entry of `processes` is one `allot serve`. */
export async function withServers<Result>(
  processes: readonly string[],
  use: (nats: NatsConnection, databaseUrl: string, natsUrl: string) => Promise<Result>,
): Promise<Result> {
  // The run makes its own servers: it must never fill a cluster that the environment names.
  delete process.env.ALLOT_DATABASE_URL;
  delete process.env.ALLOT_NATS_URL;
  const scratch = mkdtempSync(join(tmpdir(), 'allot-bench-'));
  chmodSync(scratch, 0o755);
  const main = join(__dirname, '../services/cli/main.js');
  try {
    const stack = await startStack({
      home: join(scratch, 'home'),
      freePorts: true,
      children: processes.map((name) => ({ name, args: [main, 'serve', name] })),
      migrate,
      whenServing: () => Promise.resolve(),
      say: () => {},
      signal: new AbortController().signal,
    });
    try {
      const { databaseUrl, natsUrl } = stack.connection;
      const nats = await connectNats(natsUrl);
      return await use(nats, databaseUrl, natsUrl).finally(() => nats.close());
    } finally {
      await stack.stop();
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** NATS in, committed in Postgres with its flush on, NATS out. */
export function runDurable(workload: Workload, processes: readonly string[]): Promise<number> {
  return withServers(processes, (nats) => measure(nats, workload));
}
