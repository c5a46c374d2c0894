import { type Event, type EventType, ignoreEvent } from '#contracts';
import type { Writer } from '#contracts/wire';

export type CheckedEvent = Event & { seq: number; atMs: number; writer: Writer };

/** One commit, as it is stored. */
export interface StoredCommit {
  firstSeq: number;
  atMs: number;
  writer: Writer;
  events: string;
}

export function eventsOf({ firstSeq, atMs, writer, events }: StoredCommit): CheckedEvent[] {
  return (JSON.parse(events) as Event[]).map((event, place) =>
    Object.assign(event, { seq: firstSeq + place, atMs, writer }),
  );
}

/** The node that the event changes, if it is such an event. */
export function changedNodeOf(event: CheckedEvent): string | undefined {
  switch (event.type) {
    case 'node.changed':
    case 'node.assigned':
    case 'node.draining':
    case 'node.drained':
    case 'node.revived':
    case 'node.silent':
    case 'node.lost':
    case 'node.removed':
    case 'maintenance.planned':
    case 'maintenance.started':
    case 'maintenance.ended':
      return event.node;
    default:
      return ignoreEvent<Exclude<EventType, `node.${string}`> | 'node.registered'>(event.type);
  }
}
