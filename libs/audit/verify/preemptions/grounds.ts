import type { Configuration, PreemptionReason } from '#contracts';
import { queuesDownTo, settingOf } from '../arithmetic/queue-rules';
import type { Booking } from '../reservations/booking';

function isOn(config: Configuration, reason: PreemptionReason, leaf: string): boolean {
  const { entitlement, defragment, balanceGrace, queuePriorityWait, withinQueue } = config.preemption;
  const levels = queuesDownTo(config, leaf);
  const has = (key: 'minShareTimeout' | 'fairShareTimeout' | 'userLimit'): boolean =>
    (settingOf(levels, key) ?? 'none') !== 'none';
  const within = withinQueue !== 'off' && settingOf(levels, 'preemptableWithin') !== false;
  const enabled: Record<PreemptionReason, boolean> = {
    reservation: true,
    guarantee: entitlement === 'guarantee',
    fragmentation: entitlement === 'guarantee' && defragment,
    balance: balanceGrace > 0,
    'queue-priority': queuePriorityWait > 0,
    'min-share': entitlement === 'fair-share' && has('minShareTimeout'),
    'fair-share': entitlement === 'fair-share' && has('fairShareTimeout'),
    priority: within && (settingOf(levels, 'order') ?? 'fifo') === 'fifo',
    'user-limit': within && has('userLimit'),
  };
  return enabled[reason] === true;
}

/** Why an ask in this leaf may not preempt for this reason, if it may not. */
export function groundBreachOf(
  config: Configuration,
  reason: PreemptionReason,
  leaf: string,
): string | undefined {
  if (reason === 'reservation') return undefined;
  if (!config.preemption.enabled) return 'preemption was off';
  if (config.preemption.observeOnly) return 'preemption was only to be observed';
  return isOn(config, reason, leaf) ? undefined : `the policy ${reason} was not enabled for ${leaf}`;
}

/** Room is cleared from the grace and two rounds before a slot, up to its end. */
export function isDue({ preemption }: Configuration, { slots, offsetMs }: Booking, atMs: number): boolean {
  const leadMs = (preemption.grace + 2 * preemption.interval) * 1000 + 1;
  return slots.some(({ startMs, endMs }) => startMs + offsetMs - leadMs <= atMs && atMs < endMs + offsetMs);
}

/** A grace may be longer than configured, to wait for other victims. It is shorter only if it ends as a slot starts. */
export function graceBreachOf(
  { preemption }: Configuration,
  { reason, grace }: { reason: PreemptionReason; grace: number },
  booking: Booking | undefined,
  atMs: number,
): string | undefined {
  const due = reason === 'balance' ? preemption.balanceGrace : preemption.grace;
  const lastsUntil = (dueMs: number): boolean => atMs + grace * 1000 + 1 > dueMs;
  const starts = booking?.slots.map(({ startMs }) => startMs + booking.offsetMs) ?? [];
  return lastsUntil(atMs + due * 1000) || starts.some((startMs) => startMs > atMs && lastsUntil(startMs))
    ? undefined
    : `its grace was ${grace} s, and the configuration gave ${due} s`;
}
