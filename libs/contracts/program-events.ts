import type { EventOf, EventType } from './event-types';

/** Who may hear each type of event, beside admins and auditors: the owner of its app or reservation, or everyone. */
export const eventScopes = {
  'app.submitted': 'app',
  'app.admitted': 'app',
  'app.updated': 'app',
  'app.paused': 'app',
  'app.resumed': 'app',
  'app.ended': 'app',
  'app.erased': 'app',
  'task.added': 'app',
  'task.changed': 'app',
  'task.waiting': 'app',
  'task.ready': 'app',
  'retry.due': 'app',
  'hold.placed': 'app',
  'hold.ended': 'app',
  'limit.held': 'app',
  'limit.released': 'app',
  'container.granted': 'app',
  'container.warned': 'app',
  'container.spared': 'app',
  'container.stopping': 'app',
  'container.stuck': 'app',
  'container.entered': 'app',
  'container.idle': 'app',
  'container.cleared': 'app',
  'container.ended': 'app',
  'reservation.created': 'reservation',
  'reservation.updated': 'reservation',
  'reservation.started': 'reservation',
  'reservation.recurred': 'reservation',
  'reservation.ended': 'reservation',
  'room.reserved': 'reservation',
  'room.released': 'reservation',
  'node.registered': 'everyone',
  'node.changed': 'everyone',
  'node.assigned': 'everyone',
  'node.draining': 'everyone',
  'node.drained': 'everyone',
  'node.revived': 'everyone',
  'node.silent': 'everyone',
  'node.lost': 'everyone',
  'node.removed': 'everyone',
  'maintenance.planned': 'everyone',
  'maintenance.started': 'everyone',
  'maintenance.ended': 'everyone',
  'queue.created': 'everyone',
  'queue.removed': 'everyone',
  'config.applied': 'everyone',
  'budget.opened': 'everyone',
  'budget.renewed': 'everyone',
  // For the `user` of a `userBudget`, and for everyone if the budget is a queue's.
  'budget.reached': 'budget',
  'budget.carried': 'auditors',
  // A preemption names other users' containers and usage. Its victims hear `container.warned`.
  'preemption.proposed': 'auditors',
  'preemption.accepted': 'auditors',
  'preemption.rejected': 'auditors',
  'preemption.withdrawn': 'auditors',
  // It names the containers of all users on its node.
  'gpus.measured': 'auditors',
  'credential.issued': 'auditors',
  'credential.revoked': 'auditors',
  'history.retired': 'auditors',
  'log.restored': 'auditors',
  'rules.changed': 'auditors',
  'clock.stepped': 'auditors',
  'clock.set': 'auditors',
} as const satisfies Record<EventType, 'app' | 'reservation' | 'budget' | 'everyone' | 'auditors'>;

export const eventTypes = Object.keys(eventScopes) as EventType[];

/** `shortened`: it was larger than a message, and its large fields are left out. */
interface Stamp {
  seq: number;
  at: string;
  writer: string;
  shortened?: true;
}

type Shown<Type extends EventType> = Type extends 'queue.created'
  ? Omit<EventOf<Type>, 'by'> & { by?: string }
  : Type extends 'preemption.proposed'
    ? EventOf<Type> & { user?: string }
    : (typeof eventScopes)[Type] extends 'app' | 'reservation'
      ? EventOf<Type> & { user: string }
      : EventOf<Type>;

/**
 * An event as programs get it, of any type or of some. One about an app, a task or a container has `app`, and `user`,
 * its owner. One about a reservation has `reservation` and `user`.
 */
export type AllotEvent<Type extends EventType = EventType> = Type extends EventType
  ? Shown<Type> & Stamp
  : never;

type NounOf<Type> = Type extends `${infer Noun}.${string}` ? Noun : never;

/** A type such as `app.ended`, or all of one noun, such as `app.*`. */
export type EventTypePattern = EventType | `${NounOf<EventType>}.*`;

/** The types that a pattern stands for. */
export type TypesMatching<Pattern extends EventTypePattern> = Pattern extends `${infer Noun}.*`
  ? Extract<EventType, `${Noun}.${string}`>
  : Extract<EventType, Pattern>;

const anyOfNoun = (type: string): string => `${type.split('.')[0]}.*`;

export const eventTypePatterns = [...eventTypes, ...new Set(eventTypes.map(anyOfNoun))] as EventTypePattern[];

/** Empty if the text is no pattern. */
export function typesMatching(pattern: string): EventType[] {
  return eventTypes.filter((type) => type === pattern || anyOfNoun(type) === pattern);
}
