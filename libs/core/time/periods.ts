import type { BudgetPeriod } from '#contracts';
import { TimeZone } from './time-zone';

const dayMs = 86_400_000;

/** The local midnight that begins the period `count` periods after that of a local time. */
function localStart(per: BudgetPeriod, localMs: number, count: number): number {
  const date = new Date(localMs);
  if (per === 'month') return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + count);
  const days = per === 'day' ? count : 7 * count - ((date.getUTCDay() + 6) % 7);
  return (Math.floor(localMs / dayMs) + days) * dayMs;
}

/** The day, the week from Monday or the month that holds an instant, by the clocks of a zone. */
export function periodAt(
  per: BudgetPeriod,
  timeZone: string,
  atMs: number,
): { fromMs: number; untilMs: number } {
  // The machine that checked the configuration knew the zone. One with older zone data must go on scheduling.
  const zone = TimeZone.named(timeZone) ?? TimeZone.named('UTC')!;
  const startOf = (count: number): number => zone.instantOf(localStart(per, zone.localOf(atMs), count));
  // Clocks that go back across midnight show the last day again, although the next one has begun.
  const count = startOf(1) <= atMs ? 1 : 0;
  return { fromMs: startOf(count), untilMs: startOf(count + 1) };
}
