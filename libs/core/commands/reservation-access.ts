import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { isListed } from '#core/cluster/people';
import type { Reservation } from '#core/cluster/reservations';
import type { QueueSettings } from '#core/queues/tree';
import { mayChange, maySubmit, requireSubmitter } from './access';

export function noSuchReservation(id: string): Refusal {
  return new Refusal('not-found', `There is no reservation ${quote(id)}; reservation.list shows them.`);
}

export function requireLive(state: Cluster, id: string): Reservation {
  const reservation = state.reservations.get(id) ?? state.pastReservations.get(id);
  if (!reservation) throw noSuchReservation(id);
  if (state.reservations.has(id)) return reservation;
  throw new Refusal('conflict', `Reservation ${quote(id)} is ${reservation.state}; book a new one.`);
}

function isOnList(
  state: Cluster,
  user: string,
  queuePath: string,
  list: 'submit' | 'list' | 'administer',
): boolean | undefined {
  const people = state.queues.get(queuePath)?.settings.written.reservations?.[list];
  return people && isListed(state.config, people, user);
}

export function mayAdminister(
  state: Cluster,
  user: string,
  { user: owner, queuePath }: Pick<Reservation, 'user' | 'queuePath'>,
): boolean {
  return mayChange(state, user, owner, queuePath) || isOnList(state, user, queuePath, 'administer') === true;
}

export function isReservable({ leaf, autoCreated, written }: QueueSettings): boolean {
  return leaf && !autoCreated && written.reservable === true;
}

export function mayBook(state: Cluster, user: string, leaf: QueueSettings): boolean {
  const listed = isOnList(state, user, leaf.path, 'submit');
  if (listed === undefined) return maySubmit(state, user, leaf);
  return listed || mayAdminister(state, user, { user: '', queuePath: leaf.path });
}

export function requireBooker(state: Cluster, user: string, leaf: QueueSettings): void {
  if (mayBook(state, user, leaf)) return;
  if (!leaf.written.reservations?.submit) requireSubmitter(state, user, leaf);
  throw new Refusal(
    'forbidden',
    `queue: ${quote(user)} may not book in ${leaf.path}; have an admin add them to its reservations.submit.`,
  );
}

export function requireReservationOwner(state: Cluster, user: string, reservation: Reservation): void {
  if (mayAdminister(state, user, reservation)) return;
  throw new Refusal(
    'forbidden',
    `Reservation ${quote(reservation.id)} belongs to ${quote(reservation.user)}; ask them or an admin.`,
  );
}

export function maySee(state: Cluster, user: string, reservation: Reservation): boolean {
  return (
    isOnList(state, user, reservation.queuePath, 'list') !== false || mayAdminister(state, user, reservation)
  );
}

/** The reservation that an app names, if its user may run in it. */
export function requireUsable(state: Cluster, user: string, id: string): Reservation {
  const reservation = requireLive(state, id);
  if (!isOnList(state, user, reservation.queuePath, 'submit'))
    requireReservationOwner(state, user, reservation);
  return reservation;
}
