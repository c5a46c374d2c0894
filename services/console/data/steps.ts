import type { ReactNode } from 'react';
import { Refused } from './api';

export interface Done {
  /** What has happened, from the reply. */
  text: ReactNode;
  warnings?: string[];
}

/** One change. After a call without an answer it runs again, so it must then send the same request. */
export interface Step {
  /** Names it among several. */
  target?: string;
  run: (signal: AbortSignal) => Promise<Done>;
}

export type Outcome = ({ state: 'done' } & Done) | { state: 'refused' | 'unknown'; text: string };

/** A browser has six connections to a host, and the views need some. */
const stepsAtOnce = 4;
/** Longer than the gateway waits for its slowest call. */
const patienceMs = 40_000;

async function outcomeOf({ run }: Step): Promise<Outcome> {
  try {
    const { text, warnings } = await run(AbortSignal.timeout(patienceMs));
    return { state: 'done', text, warnings };
  } catch (error) {
    const unanswered = error instanceof Refused && error.code === 'unavailable';
    return { state: unanswered ? 'unknown' : 'refused', text: (error as Error).message };
  }
}

/** Runs the steps that are not done yet, in order. A refusal does not stop the others; a call without an answer does. */
export async function runSteps(
  steps: Step[],
  earlier: ReadonlyMap<Step, Outcome>,
  report: (outcomes: ReadonlyMap<Step, Outcome>) => void,
): Promise<void> {
  const outcomes = new Map(earlier);
  const left = steps.filter((step) => earlier.get(step)?.state !== 'done');
  for (let start = 0; start < left.length; start += stepsAtOnce) {
    const batch = left.slice(start, start + stepsAtOnce);
    await Promise.all(batch.map(async (step) => outcomes.set(step, await outcomeOf(step))));
    report(new Map(outcomes));
    if (batch.some((step) => outcomes.get(step)!.state === 'unknown')) return;
  }
}

/** `crypto.randomUUID` exists only under HTTPS and on localhost. */
export function randomHex(bytes: number): string {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
