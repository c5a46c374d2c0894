import type { Writable } from 'node:stream';
import type { Client } from '#client';
import { Refusal } from '#contracts/wire';
import { note } from '../terminal/output';
import { type InteractiveOptions, attach, hungUpNote, releaseInput } from './attach';

export interface Attendance {
  /** Aborts when the user leaves or the session fails: the app must then be killed. */
  lost: AbortSignal;
  /** Resolves once the last output is written and the terminal restored. */
  done: Promise<void>;
}

/** Attaches to an app's one container, and to each that takes its place after a preemption or a lost node. */
export function attend(
  client: Client,
  app: string,
  options: InteractiveOptions & { signal: AbortSignal; stdout: Writable },
): Attendance {
  const lost = new AbortController();
  const signal = AbortSignal.any([options.signal, lost.signal]);
  const onEscape = (): void => lost.abort();
  const follow = async (): Promise<void> => {
    const seen = new Set<string>();
    for await (const { containers } of client.follow(app, { signal, deadlineMs: Infinity })) {
      for (const { id } of containers.filter((container) => !seen.has(container.id))) {
        seen.add(id);
        const { stdin } = process;
        if (options.interactive && !stdin.isTTY && (stdin.readableDidRead || stdin.readableEnded))
          throw new Refusal('conflict', 'The command must start again, and its input cannot be read twice.');
        const last = await attach(client, { id }, { ...options, signal, onEscape }).catch(
          (error: unknown) => {
            // It never started, or was lost. Whoever follows the app says so.
            if (!(error instanceof Refusal) || error.code !== 'not-found') throw error;
          },
        );
        if (last?.hungUp) note(hungUpNote);
      }
    }
  };
  const done = follow()
    .catch((error: unknown) => {
      if (!signal.aborted) lost.abort(error);
    })
    .finally(() => releaseInput(options));
  return { lost: lost.signal, done };
}
