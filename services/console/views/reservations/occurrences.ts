import type { ReservationView } from '#contracts';
import { Recurrence } from '#core/reservations/recurrence';

export interface Range {
  fromMs: number;
  toMs: number;
}

export interface Occurrence extends Range {
  /** How much later it is than the reservation's `slots`. */
  shiftMs: number;
  /** A `past` one is as it was planned: only the story tells whether it was kept. */
  state: ReservationView['state'] | 'past' | 'skipped';
}

export const isLive = ({ state }: ReservationView): boolean => state === 'booked' || state === 'started';
export const overlaps = (a: Range, b: Range): boolean => a.fromMs < b.toMs && a.toMs > b.fromMs;

/** From the start of its first slot to the end of its last, in the present or next occurrence. */
export function extentOf({ slots }: ReservationView): Range {
  return {
    fromMs: Math.min(...slots.map(({ start }) => Date.parse(start))),
    toMs: Math.max(...slots.map(({ end }) => Date.parse(end))),
  };
}

/** The first `limit` occurrences that touch a range, by the scheduler's own arithmetic. */
export function occurrencesOf(
  reservation: ReservationView,
  range: Range,
  nowMs: number,
  limit: number,
): Occurrence[] {
  const { state, arrival, occurrence, skippedLast } = reservation;
  const [extent, recurrence] = [extentOf(reservation), Recurrence.of(reservation)];
  if (!recurrence || !occurrence) return overlaps(extent, range) ? [{ ...extent, shiftMs: 0, state }] : [];
  // Offsets count from the first occurrence, since a later one may have been moved by a change of the clocks.
  const presentMs = Date.parse(occurrence.arrival) - Date.parse(arrival);
  const [startMs, endMs] = [extent.fromMs - presentMs, extent.toMs - presentMs];
  function stateAt(offsetMs: number): Occurrence['state'] {
    if (offsetMs >= presentMs) return offsetMs === presentMs ? state : 'booked';
    const isLast = offsetMs === recurrence!.offsetBefore(startMs, presentMs);
    return skippedLast && (isLast || endMs + offsetMs > nowMs) ? 'skipped' : 'past';
  }
  const found: Occurrence[] = [];
  let offsetMs = recurrence.offsetFrom(startMs, Math.floor(range.fromMs) - endMs + 1);
  while (
    found.length < limit &&
    startMs + offsetMs < range.toMs &&
    (isLive(reservation) || offsetMs <= presentMs)
  ) {
    const [fromMs, toMs] = [startMs + offsetMs, endMs + offsetMs];
    found.push({ fromMs, toMs, shiftMs: offsetMs - presentMs, state: stateAt(offsetMs) });
    offsetMs = recurrence.offsetFrom(startMs, offsetMs + 1);
  }
  return found;
}
