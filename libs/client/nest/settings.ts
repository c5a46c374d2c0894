import { inspect } from 'node:util';
import { Refusal } from '#contracts/wire';
import type { AllotOptions } from './options';
import type { RetryOptions } from './retries';

export type Settings = RetryOptions & Pick<AllotOptions, 'onConflict'> & { shutdownTimeoutMs: number };

const dayMs = 86_400_000;

/** The transport's options, checked and with their defaults. */
export function settingsOf(options: AllotOptions): Settings {
  const { firstPauseMs = 100, maxPauseMs = 30_000, shutdownTimeoutMs = 20_000 } = options;
  const { cursorStore, onConflict, logger = console } = options;
  const times = { firstPauseMs, maxPauseMs, shutdownTimeoutMs };
  for (const [name, ms] of Object.entries(times))
    if (!(typeof ms === 'number' && ms >= 1 && ms <= dayMs))
      throw new Refusal('invalid', `${name} must be a number from 1 to ${dayMs}, not ${inspect(ms)}.`);
  if (cursorStore && !(typeof cursorStore.load === 'function' && typeof cursorStore.save === 'function'))
    throw new Refusal(
      'invalid',
      'cursorStore must be an object with load() and save(). To use a provider, inject it in forRootAsync.',
    );
  return { ...times, onConflict, logger };
}
