import type { ClockSet } from '#contracts';

/** Where a time lies once the log's time has been set. One from before the clock went wrong stays. */
export function afterSetting({ byMs, after }: ClockSet, atMs: number): number {
  return atMs > (after?.atMs ?? -Infinity) ? atMs + byMs : atMs;
}
