import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { Refusal } from '#contracts/wire';
import type { AllotLogger } from './options';

const stallMs = 60_000;

export interface RetryOptions {
  firstPauseMs: number;
  maxPauseMs: number;
  logger: AllotLogger;
}

/** Repeats a step until it succeeds. It throws only if the step fails, or is pausing, once `signal` has aborted. */
export async function untilDone<Result>(
  name: string,
  step: (attempt: number) => Result,
  { firstPauseMs, maxPauseMs, logger }: RetryOptions,
  signal: AbortSignal,
): Promise<Awaited<Result>> {
  const warn = (): unknown => logger.warn(`Allot: ${name} has not finished, and later events wait for it.`);
  for (let attempt = 1; ; attempt++) {
    const pauseMs = Math.min(firstPauseMs * 2 ** (attempt - 1), maxPauseMs);
    const stalled = setInterval(warn, stallMs).unref();
    try {
      return await step(attempt);
    } catch (error) {
      if (signal.aborted && (error as Error | undefined)?.name === 'AbortError') throw error;
      const next = signal.aborted ? 'at the next start' : `in ${pauseMs} ms`;
      const cause = error instanceof Refusal ? error.message : inspect(error);
      logger.error(`Allot: ${name} failed (attempt ${attempt}), and is tried again ${next}: ${cause}`);
    } finally {
      clearInterval(stalled);
    }
    await sleep(pauseMs, undefined, { signal });
  }
}
