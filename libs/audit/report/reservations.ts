import type { Event, ReservationEnded, Slot } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { type Reservation, endOf, startOf } from '#core/cluster/reservations';
import { Listing } from './listing';

const maxRows = 100;

export interface ReservationRow {
  id: string;
  seq: number;
  user: string;
  queue: string;
  /** Of its first occurrence in or after the period, as last planned. */
  startMs: number;
  endMs: number;
  firstSlot: Slot | undefined;
  slots: number;
  /** Seconds between occurrences. */
  every: number | undefined;
  /** These count what happened in the period. */
  starts: number;
  skips: number;
  updates: number;
  apps: number;
  /** At the period's end. */
  state: Reservation['state'];
  ending?: Pick<ReservationEnded, 'by' | 'message'>;
}

function planOf(
  reservation: Reservation,
): Pick<ReservationRow, 'startMs' | 'endMs' | 'firstSlot' | 'slots' | 'every'> {
  const { slots, definition } = reservation;
  const [startMs, endMs] = [startOf(reservation), endOf(reservation)];
  return { startMs, endMs, firstSlot: slots[0], slots: slots.length, every: definition.every };
}

/** The reservations that stood at a period's start, or were made in it. */
export class Reservations {
  readonly listing = new Listing<ReservationRow>(maxRows);
  /** The listed ones that have not ended. An ended one's id may be used again. */
  private readonly standing = new Map<string, ReservationRow>();

  constructor(private readonly state: Cluster) {
    for (const reservation of state.reservations.values()) this.add(reservation);
  }

  /** Call just after the state has evolved by the event. */
  note(event: Event): void {
    if (!('reservation' in event) || event.reservation === undefined) return;
    const [row, reservation] = [
      this.standing.get(event.reservation),
      this.state.reservations.get(event.reservation),
    ];
    if (event.type === 'reservation.created') this.add(reservation!);
    if (!row) return;
    if (reservation) row.state = reservation.state;
    if (event.type === 'app.submitted') row.apps++;
    else if (event.type === 'reservation.started') row.starts++;
    else if (event.type === 'reservation.recurred' && event.skipped !== undefined) row.skips++;
    else if (event.type === 'reservation.updated') Object.assign(row, planOf(reservation!)).updates++;
    else if (event.type === 'reservation.ended') {
      [row.state, row.ending] = [event.reason, { by: event.by, message: event.message }];
      this.standing.delete(row.id);
    }
  }

  private add(reservation: Reservation): void {
    const { id, seq, user, queuePath: queue, state } = reservation;
    const counts = { starts: 0, skips: 0, updates: 0, apps: 0 };
    const row = this.listing.add(() => ({ id, seq, user, queue, state, ...planOf(reservation), ...counts }));
    if (row) this.standing.set(id, row);
  }
}
