import { isDeepStrictEqual } from 'node:util';
import type { ClockSet, EventOf, ReservationCreated, ReservationDefinition, Slot } from '#contracts';
import type { InForce } from '../arithmetic/in-force';
import { type Owned, isStopped, mayBook, mayChangeBooking } from './rights';

export interface Booking extends Owned {
  definition: ReservationDefinition;
  /** The end of its slots, and how much later the present occurrence is. */
  endMs: number;
  offsetMs: number;
  /** The apps that are submitted in the present occurrence share this. */
  occurrence: { killsAt?: number };
}

type Change = EventOf<'reservation.updated' | 'reservation.recurred' | 'reservation.ended'>;

const endOf = (slots: Slot[]): number => slots.reduce((last, { endMs }) => Math.max(last, endMs), 0);

/** What the scheduler may do to a reservation unasked: move it within its window, end it on time, or cancel it. */
function unaskedBreach(
  { definition, endMs, offsetMs }: Booking,
  event: Change,
  atMs: number,
): string | undefined {
  if (event.type === 'reservation.updated') {
    const { arrivalMs, deadlineMs } = definition;
    const same = { ...definition, arrivalMs: arrivalMs + offsetMs, deadlineMs: deadlineMs + offsetMs };
    return isDeepStrictEqual(event.definition, same) ? undefined : 'nobody asked for its new definition';
  }
  if (event.type === 'reservation.ended') {
    if (event.reason === 'cancelled') return undefined;
    if (event.reason !== 'expired' || definition.every) return 'nobody asked for its end';
  } else if (event.skipped !== undefined) return undefined;
  return atMs >= endMs + offsetMs ? undefined : 'nobody asked for its end, and its time was not over';
}

/** Who booked, changed and ended the live reservations. */
export class BookingAccess {
  readonly live = new Map<string, Booking>();
  private setBackAtMs: number | undefined;

  constructor(private readonly now: InForce) {}

  create({ by: user, reservation, queue, definition, slots }: ReservationCreated): string | undefined {
    this.live.set(reservation, { user, queue, definition, endMs: endOf(slots), offsetMs: 0, occurrence: {} });
    if (isStopped(this.now, queue)) return `${queue} was stopped`;
    return mayBook(this.now, user, queue) ? undefined : `${user} could not book in ${queue}`;
  }

  change(event: Change, seq: number, atMs: number): string | undefined {
    const booking = this.live.get(event.reservation);
    if (!booking) return 'there was no such live reservation';
    // When the clock is set back, an earlier occurrence may become the next one.
    if (
      event.type === 'reservation.recurred' &&
      atMs === this.setBackAtMs &&
      event.offsetMs < booking.offsetMs
    ) {
      Object.assign(booking, { offsetMs: event.offsetMs, occurrence: {} });
      return undefined;
    }
    const by = event.type === 'reservation.recurred' ? undefined : event.by;
    if (by !== undefined && !mayChangeBooking(this.now, by, booking))
      return `${by} could not change a reservation of ${booking.user}`;
    const breach = by === undefined ? unaskedBreach(booking, event, atMs) : undefined;
    if (event.type === 'reservation.updated') {
      Object.assign(booking, { definition: event.definition, endMs: endOf(event.slots), offsetMs: 0 });
      return breach;
    }
    const { onExpiry } = this.now.queues.byPath.get(booking.queue)?.rules.reservations ?? {};
    if (onExpiry === 'kill') booking.occurrence.killsAt = seq;
    if (event.type === 'reservation.ended') this.live.delete(event.reservation);
    else Object.assign(booking, { offsetMs: event.offsetMs, occurrence: {} });
    return breach;
  }

  setClock({ reservations, byMs }: ClockSet, atMs: number): void {
    if (byMs <= 0) this.setBackAtMs = atMs;
    for (const id of reservations) {
      const booking = this.live.get(id);
      if (booking) booking.offsetMs += byMs;
    }
  }
}
