import { type AllotEvent, type Event, type EventOf, type LoggedEvent, eventScopes } from '#contracts';
import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { bytesOf } from './page';

/** Who may hear an event. Admins and auditors hear every one. */
export type Audience =
  | { to: 'owner'; user: string; app?: string }
  | { to: 'everyone'; user?: undefined }
  | { to: 'auditors'; user?: undefined };

const [everyone, auditors]: [Audience, Audience] = [{ to: 'everyone' }, { to: 'auditors' }];

/** The owner of the app or, failing that, the reservation that an event names, if the state or the event has it. */
export function ownerOf(state: Cluster, event: Event, seq = state.seq + 1): string | undefined {
  if (event.type === 'app.submitted' || event.type === 'reservation.created') return event.by;
  if (event.type === 'budget.reached') return event.user;
  if (event.type === 'app.erased' && event.user !== undefined) return event.user;
  const { app, reservation } = event as { app?: string; reservation?: string };
  if (app !== undefined) return state.apps.get(app)?.user;
  if (reservation === undefined) return undefined;
  // The id may have been used again since the event.
  const known = [state.reservations.get(reservation), state.pastReservations.get(reservation)];
  return known.find((one) => one && one.seq < seq)?.user;
}

/**
 * Takes the state just before the event, or a later one and the event's position. An event whose owner that state does
 * not know is for auditors alone.
 */
export function audienceOf(state: Cluster, event: Event, seq?: number): Audience {
  const scope = eventScopes[event.type];
  if (scope === 'everyone') return everyone;
  const user = scope === 'auditors' ? undefined : ownerOf(state, event, seq);
  if (user === undefined) return scope === 'budget' ? everyone : auditors;
  return { to: 'owner', user, app: scope === 'app' ? (event as EventOf<'app.ended'>).app : undefined };
}

/** Shortens an event that would not fit a reply, as one with a large configuration may not. */
export function fitted<Shown extends object>(event: Shown): Shown {
  if (bytesOf(event) <= limits.pageBytes) return event;
  const small = Object.entries(event).filter(([, value]) => bytesOf(value ?? null) <= limits.textLength * 4);
  return { ...Object.fromEntries(small), shortened: true } as Shown;
}

/** An event as a program gets it, but for `fitted`. Only auditors learn whose submission created a queue. */
export function eventView(event: LoggedEvent, owner: string | undefined, forAuditor: boolean): AllotEvent {
  if (event.type !== 'queue.created' || forAuditor)
    return (owner === undefined ? event : { ...event, user: owner }) as AllotEvent;
  const { by: _by, ...shown } = event;
  return shown;
}
