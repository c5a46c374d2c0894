import { isDeepStrictEqual } from 'node:util';
import type { Event, EventOf, ReservationCreated, ReservationRecurred, ReservationUpdated } from '#contracts';
import { byName } from '../arithmetic/resource-sums';
import type { DecisionAudit } from '../decision-audit';
import type { Ledger } from '../grants/ledger';
import { Booking } from './booking';
import { fullTotalOf, judgeAmounts, queueBreachOf } from './booking-limits';
import { Calendar } from './calendar';
import { slotBreachOf } from './slot-rules';

/** The zone data of the scheduler's day may differ from this machine's. No zone moves its clocks further. */
const clockChangeMs = 2 * 3_600_000;

const keysOf = ({ queue, user }: Booking): string[] => [queue, `${queue} ${user}`];

function recurrenceBreach(
  booking: Booking,
  event: ReservationRecurred,
  atMs: number,
  wasSetBack: boolean,
): string | undefined {
  const { everyMs, zone, lastMs, offsetMs } = booking;
  if (!everyMs) return 'it does not recur';
  const turn = Math.round(event.offsetMs / everyMs);
  if (turn < 0 || Math.abs(event.offsetMs - turn * everyMs) > (zone ? clockChangeMs : 0))
    return 'no occurrence is due then';
  // When the clock is set back, an earlier occurrence may become the next one.
  if (wasSetBack && event.offsetMs < offsetMs) return undefined;
  const isEarly = event.skipped === undefined && atMs < lastMs + offsetMs;
  return isEarly ? 'its occurrence was not over' : undefined;
}

function endBreach(
  booking: Booking,
  { by, reason }: EventOf<'reservation.ended'>,
  atMs: number,
): string | undefined {
  if (reason === 'expired' && atMs < booking.lastMs + booking.offsetMs) return 'it expired before its end';
  const needsNoAsk = reason === 'cancelled' || (reason === 'expired' && !booking.everyMs);
  return by !== undefined || needsNoAsk ? undefined : 'nobody asked for its end';
}

/** Checks each booking against its definition, its queue's guarantee and its user's terms, and that it keeps its times. */
export class ReservationAudit implements DecisionAudit {
  /** Bookings and updates. */
  bookings = 0;
  /** Those of them with too many occurrences to look at all. */
  partlyChecked = 0;
  readonly live = new Map<string, Booking>();
  private readonly calendars = new Map<string, Calendar>();
  /** Booked by users since a guarantee could last shrink, so the scheduler must plan around them. */
  private readonly settled = new Set<Booking>();
  private setBackAtMs: number | undefined;

  constructor(private readonly ledger: Ledger) {}

  take(event: Event, _seq: number, atMs: number): string | undefined {
    if (event.type.startsWith('reservation.') && 'reservation' in event) {
      const breach = this.change(event, event.reservation!, atMs);
      return breach && `Reservation ${event.reservation} broke a rule: ${breach}.`;
    }
    if (this.live.size === 0) return undefined;
    if (event.type === 'clock.set' && event.byMs <= 0) this.setBackAtMs = atMs;
    if (event.type === 'clock.set') for (const id of event.reservations) this.move(id, event.byMs);
    if (/^(node|config|queue|clock|rules)\./.test(event.type)) this.settled.clear();
    return undefined;
  }

  private change(event: Event, id: string, atMs: number): string | undefined {
    const old = this.live.get(id);
    if (event.type === 'reservation.created')
      return old ? 'it was booked already' : this.book(event, event.by, event.queue, atMs);
    if (!old) return 'it was not booked';
    if (event.type === 'reservation.started')
      return atMs < old.firstMs + old.offsetMs ? 'it started before its time' : undefined;
    if (event.type === 'reservation.recurred') {
      const breach = recurrenceBreach(old, event, atMs, atMs === this.setBackAtMs);
      if (!breach) old.offsetMs = event.offsetMs;
      return breach;
    }
    this.count(old, -1);
    this.live.delete(id);
    this.settled.delete(old);
    if (event.type === 'reservation.ended') return endBreach(old, event, atMs);
    if (event.type !== 'reservation.updated') return undefined;
    const { definition, offsetMs } = old;
    const [arrivalMs, deadlineMs] = [definition.arrivalMs + offsetMs, definition.deadlineMs + offsetMs];
    if (
      event.by === undefined &&
      !isDeepStrictEqual(event.definition, { ...definition, arrivalMs, deadlineMs })
    )
      return 'the scheduler changed what was asked for';
    return this.book(event, old.user, old.queue, atMs);
  }

  private book(
    { reservation, by, definition, slots }: ReservationCreated | ReservationUpdated,
    user: string,
    queue: string,
    atMs: number,
  ): string | undefined {
    const flaw =
      (by === undefined ? undefined : queueBreachOf(this.ledger, queue)) ??
      slotBreachOf(definition, slots, atMs);
    if (flaw) return flaw;
    const booking = new Booking(user, queue, definition, slots);
    const [all, ofUser] = by === undefined ? this.settledBeside(booking) : this.calendarsOf(booking);
    const totals = [byName([this.ledger.sums.in('').total])];
    // A user books what is there. The scheduler may count on absent nodes when it moves a booking.
    if (by === undefined) totals.push(fullTotalOf(this.ledger));
    const { breach, isPartial } = judgeAmounts(this.ledger, booking, { all: all!, ofUser: ofUser! }, totals);
    this.bookings++;
    if (isPartial) this.partlyChecked++;
    this.live.set(reservation, booking);
    this.count(booking, 1);
    if (by !== undefined) this.settled.add(booking);
    return breach;
  }

  private settledBeside({ queue, user }: Booking): Calendar[] {
    const [all, ofUser] = [new Calendar(), new Calendar()];
    for (const other of this.settled) {
      if (other.queue !== queue) continue;
      all.count(other, 1);
      if (other.user === user) ofUser.count(other, 1);
    }
    return [all, ofUser];
  }

  private calendarsOf(booking: Booking): Calendar[] {
    return keysOf(booking).map((key) => this.calendars.get(key) ?? new Calendar());
  }

  private count(booking: Booking, sign: 1 | -1): void {
    for (const key of keysOf(booking)) {
      const calendar = this.calendars.get(key) ?? new Calendar();
      calendar.count(booking, sign);
      if (calendar.isEmpty) this.calendars.delete(key);
      else this.calendars.set(key, calendar);
    }
  }

  private move(id: string, byMs: number): void {
    const booking = this.live.get(id);
    if (!booking) return;
    this.count(booking, -1);
    booking.offsetMs += byMs;
    this.count(booking, 1);
  }
}
