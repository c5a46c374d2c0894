import type { CheckedEvent } from './logged-event';

/**
 * What `event.read` owes a user, by the reference alone: the whole log for `admin`, and for the others their own apps
 * and reservations, and what is public. `log` starts at position 1.
 */
export function eventsHeardBy(user: string, log: CheckedEvent[]): { seq: number; type: string }[] {
  const owners = new Map<string, string>();
  return log.flatMap(({ atMs, ...event }) => {
    if (event.type === 'app.submitted') owners.set(`app ${event.app}`, event.by);
    if (event.type === 'reservation.created') owners.set(`reservation ${event.reservation}`, event.by);
    const { app, reservation } = event as { app?: string; reservation?: string };
    const owner = owners.get(app === undefined ? `reservation ${reservation}` : `app ${app}`);
    const shown: typeof event & { at: string } = {
      ...event,
      at: new Date(atMs).toISOString(),
      ...(owner && { user: owner }),
    };
    if (user === 'admin') return [shown];
    if (event.type === 'queue.created') delete (shown as { by?: string }).by;
    if (event.type === 'budget.reached') return (event.user ?? user) === user ? [shown] : [];
    const isOwn = owner === user && !event.type.startsWith('preemption.');
    const isPublic = /^(node|maintenance|queue|config)\.|^budget\.(opened|renewed)$/.test(event.type);
    return isOwn || isPublic ? [shown] : [];
  });
}
