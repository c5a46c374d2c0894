import type { InForce } from '../arithmetic/in-force';
import type { KnownQueue } from '../arithmetic/known-queues';

/** An app or a reservation. */
export interface Owned {
  user: string;
  queue: string;
}

function onPath({ queues }: InForce, path: string, holds: (queue: KnownQueue) => boolean): boolean {
  for (let queue = queues.byPath.get(path); queue; queue = queue.parent) if (holds(queue)) return true;
  return false;
}

function administers(now: InForce, user: string, path: string): boolean {
  return now.people.isAdmin(user) || onPath(now, path, ({ rules }) => now.people.has(rules.administer, user));
}

export function isStopped(now: InForce, path: string): boolean {
  return onPath(now, path, ({ rules }) => rules.state === 'stopped');
}

export function maySubmit(now: InForce, user: string, path: string): boolean {
  return (
    !onPath(now, path, ({ rules }) => rules.submit !== undefined) ||
    onPath(now, path, ({ rules }) => now.people.has(rules.submit, user)) ||
    administers(now, user, path)
  );
}

export function mayChangeApp(now: InForce, user: string, app: Owned): boolean {
  return user === app.user || administers(now, user, app.queue);
}

function bookingList({ queues }: InForce, path: string, list: 'submit' | 'administer'): string[] | undefined {
  return queues.byPath.get(path)?.rules.reservations?.[list];
}

function administersBookings(now: InForce, user: string, path: string): boolean {
  return administers(now, user, path) || now.people.has(bookingList(now, path, 'administer'), user);
}

export function mayBook(now: InForce, user: string, path: string): boolean {
  const bookers = bookingList(now, path, 'submit');
  if (!bookers) return maySubmit(now, user, path);
  return now.people.has(bookers, user) || administersBookings(now, user, path);
}

export function mayChangeBooking(now: InForce, user: string, booking: Owned): boolean {
  return user === booking.user || administersBookings(now, user, booking.queue);
}

export function mayRunIn(now: InForce, user: string, booking: Owned): boolean {
  return (
    mayChangeBooking(now, user, booking) || now.people.has(bookingList(now, booking.queue, 'submit'), user)
  );
}
