import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, Refusal } from '#client';
import { withClient } from '../connection/with-client';
import { type OutputOptions, say } from '../terminal/output';
import { type AppOutcome, outageMs } from './app-output';
import { FailedIndexes, hasFailed } from './failed-indexes';
import { conclude, statusOf } from './launch';

const pollMs = 1000;

async function followToEnd(client: Client, id: string): Promise<AppOutcome> {
  const failed = new FailedIndexes();
  let outcome: AppOutcome | undefined;
  for await (const { seq, app, containers } of client.follow(id, { deadlineMs: outageMs })) {
    for (const container of containers) if (container.state === 'ended') failed.take(container);
    const lastFailure = containers.findLast(hasFailed) ?? outcome?.lastFailure;
    const isSweep = outcome?.isSweep === true || containers.some(({ index }) => index > 0);
    outcome = { seq, app, lastFailure, failed, isSweep };
  }
  return outcome!;
}

/** Another user's app cannot be followed, but anybody may see how it ended. */
async function pollToEnd(client: Client, id: string): Promise<AppOutcome> {
  for (; ; await sleep(pollMs)) {
    const { seq, app } = await client.call('app.get', { id }, { deadlineMs: outageMs });
    if (app.endedAt !== undefined && app.running === 0)
      return { seq, app, lastFailure: app, failed: new FailedIndexes(), isSweep: false };
  }
}

/** Waits for all the apps, and exits with the status of the first, as they were named, that did not succeed. */
export function waitForApps(named: string[], { json }: OutputOptions): Promise<void> {
  const ids = [...new Set(named)];
  return withClient(async (client) => {
    // A mistyped id is refused now, and not after hours of waiting for the others.
    for (const id of ids) await client.call('app.get', { id });
    const apps = [];
    let seq = 0;
    for (const id of ids) {
      const outcome = await followToEnd(client, id).catch((error: unknown) => {
        if (error instanceof Refusal && error.code === 'forbidden') return pollToEnd(client, id);
        throw error;
      });
      if (!json) conclude(outcome, {});
      const { app, lastFailure, failed } = outcome;
      apps.push({ app, exitCode: statusOf(app, lastFailure), failed: failed.byTask() });
      seq = outcome.seq;
    }
    const exitCode = apps.find((one) => one.exitCode !== 0)?.exitCode ?? 0;
    process.exitCode = exitCode;
    if (json) say(JSON.stringify({ ok: true, seq, exitCode, apps }));
  });
}
