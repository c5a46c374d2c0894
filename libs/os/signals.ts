import { once } from 'node:events';

/** What an aborted call throws. By its name, it counts as any other abort. */
class Stopped extends Error {
  override readonly name = 'AbortError';

  constructor(readonly signal: string) {
    super(`Stopped by ${signal}.`);
  }
}

export function wasInterrupted({ reason }: AbortSignal): boolean {
  return reason instanceof Stopped && reason.signal === 'SIGINT';
}

/** Aborts on SIGINT, SIGTERM or SIGHUP. The listeners stay, since npm passes a terminal's Ctrl-C on a second time. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(name, () => controller.abort(new Stopped(name)));
  return controller.signal;
}

export async function untilStopped(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Aborts once the reader of standard output has gone, as `head` does. */
export function outputClosed(): AbortSignal {
  const controller = new AbortController();
  process.stdout.on('error', () => controller.abort());
  return controller.signal;
}
