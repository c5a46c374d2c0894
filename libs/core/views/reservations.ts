import type { Answers, Body, ReservationView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { requireQueue } from '#core/cluster/lookup';
import { type Reservation, usedIn } from '#core/cluster/reservations';
import { maySee } from '#core/commands/reservation-access';
import { formatAbsentNodes, shortfallMessage, shortfallsOf } from '#core/reservations/shortfalls';
import { sumOf } from '#core/resources/vector';
import { maintenanceSpans } from './maintenance';
import { page, timeOf } from './page';

export function reservationView(state: Cluster, reservation: Reservation): ReservationView {
  const { kinds } = state;
  const { id, user, queuePath, message, definition, slots, offsetMs, rooms } = reservation;
  return {
    id,
    user,
    queue: queuePath,
    state: reservation.state,
    message,
    arrival: timeOf(definition.arrivalMs),
    deadline: timeOf(definition.deadlineMs),
    stages: definition.stages.map(({ resources, count, gang, duration }) => ({
      resources,
      count,
      gang,
      duration,
    })),
    interpreter: definition.interpreter ?? 'all',
    prefer: definition.prefer ?? 'early',
    every: definition.every,
    timeZone: definition.timeZone,
    occurrence: definition.every
      ? {
          arrival: timeOf(definition.arrivalMs + offsetMs),
          deadline: timeOf(definition.deadlineMs + offsetMs),
        }
      : undefined,
    // Only a skip leaves a booked reservation with a message.
    skippedLast: reservation.state === 'booked' && message ? true : undefined,
    slots: slots.map(({ startMs, endMs, resources, devices, count }) => ({
      start: timeOf(startMs + offsetMs),
      end: timeOf(endMs + offsetMs),
      resources: kinds.toAmounts(state.shapeOf(resources, devices).vector.map((units) => units * count)),
      count,
      size: resources,
    })),
    used: kinds.toAmounts(usedIn(reservation)),
    held: kinds.toAmounts(sumOf(rooms.map(({ shape }) => shape.vector))),
  };
}

/** A cancelled reservation is listed for as long as it would have lasted, so that its owner finds out. */
export function listReservations(
  state: Cluster,
  body: Body<'reservation.list'>,
  user: string,
): Answers['reservation.list'] {
  const prefix = `${requireQueue(state, body.queue ?? 'root').path}.`;
  const past = [...state.pastReservations.values()].filter(
    (one) =>
      body.ended ?? (one.state === 'cancelled' && one.definition.deadlineMs + one.offsetMs > state.atMs),
  );
  const shortfalls = shortfallsOf(state, state.atMs);
  const absent = shortfalls.size > 0 ? formatAbsentNodes(state) : '';
  const messageOf = (one: Reservation): string | undefined => {
    const shortfall = shortfalls.get(one);
    return shortfall ? `At risk. ${shortfallMessage(one.queuePath, shortfall, absent)}` : one.message;
  };
  const { views, next } = page(body, {
    items: [...state.reservations.values(), ...past].sort((a, b) => a.seq - b.seq),
    rank: ({ seq }) => seq,
    matches: (one) => `${one.queuePath}.`.startsWith(prefix) && maySee(state, user, one),
    view: (one) => ({ ...reservationView(state, one), message: messageOf(one) }),
  });
  return {
    reservations: views,
    next,
    maintenance: body.cursor === undefined ? maintenanceSpans(state) : undefined,
  };
}
