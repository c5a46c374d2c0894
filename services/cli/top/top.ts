import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client';
import { withClient } from '../connection/with-client';
import { expectedMessage } from '../terminal/failures';
import { say } from '../terminal/output';
import { type Size, frame, statusLine } from './frame';
import { type Sample, takeSample } from './sample';
import { openScreen } from './screen';

export interface TopOptions {
  interval: number;
  once?: boolean;
}

/** How long a refresh may take before the view is called stale. */
const patienceMs = 5000;

async function watch(client: Client, first: Sample, intervalMs: number): Promise<void> {
  const stop = new AbortController();
  const { signal } = stop;
  // Every call of a refresh listens to it.
  setMaxListeners(0, signal);
  let sample = first;
  let failure: string | undefined;
  const render = (size: Size): string[] => {
    const nowMs = Date.now();
    const isLate = nowMs - sample.takenMs > intervalMs + patienceMs;
    const problem = failure ?? (isLate ? 'The cluster is slow to answer.' : undefined);
    return frame(sample, statusLine(sample, nowMs, problem) + (problem ? '' : '; q leaves'), size);
  };
  const screen = openScreen(render, () => stop.abort());
  try {
    while (!signal.aborted) {
      screen.draw();
      try {
        await sleep(intervalMs, undefined, { signal });
        sample = await takeSample(client, { signal, deadlineMs: patienceMs });
        failure = undefined;
      } catch (error) {
        failure = expectedMessage(error);
      }
    }
  } finally {
    screen.close();
  }
}

export function top({ interval, once }: TopOptions): Promise<void> {
  return withClient(async (client) => {
    // Taken before the screen is, so that a refusal reads as that of any command.
    const sample = await takeSample(client);
    if (!once && process.stdout.isTTY && process.env.TERM !== 'dumb')
      return watch(client, sample, 1000 * interval);
    for (const line of frame(sample, statusLine(sample, Date.now()))) say(line);
  });
}
