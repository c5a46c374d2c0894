import type { EventOf, EventType, NodeDescription } from '#contracts';
import { amounts, inline } from '../../parts/format';

/** These have a column of their own, or are the same in nearly every row. The panel has them all. */
const unlisted = new Set(['seq', 'at', 'type', 'writer']);

const omit = (): undefined => undefined;
const description = ({ capacity, problem }: NodeDescription): string =>
  [amounts(capacity), problem ?? []].flat().join('; ');

/** Events whose row shows each text, number and flag, and leaves lists and objects to the panel. */
// prettier-ignore
type ShownByDefault =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'config.applied' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived' | 'node.lost' | 'node.removed'
  | 'maintenance.planned' | 'maintenance.started' | 'maintenance.ended'
  | 'app.admitted' | 'app.updated' | 'app.ended' | 'app.erased'
  | 'container.entered'
  | 'container.idle' | 'container.cleared' | 'gpus.measured'
  | 'node.silent' | 'app.paused' | 'app.resumed' | 'retry.due'
  | 'task.ready'
  | 'task.added' | 'task.changed' | 'task.waiting' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.stopping' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'rules.changed' | 'clock.stepped' | 'clock.set'
  | 'reservation.ended' | 'room.released' | 'log.restored' | 'history.retired';

type Summaries<Fields> = {
  [Name in keyof Fields]?: (value: NonNullable<Fields[Name]>) => string | undefined;
};

/** The lists and objects that are worth a place in the row, and the hashes, which say nothing to a person. */
const summaries: { [Type in Exclude<EventType, ShownByDefault>]: Summaries<EventOf<Type>> } = {
  'credential.issued': { passwordHash: omit, tokenHash: omit },
  'node.registered': { description },
  'node.changed': { changes: (changes) => changes.join(', '), description },
  'app.submitted': {
    fingerprint: omit,
    tasks: (tasks) =>
      tasks
        .map(({ count, indexes, resources }) => `${indexes?.length ?? count} × ${amounts(resources)}`)
        .join('; '),
  },
  'hold.placed': { devices: inline },
  'container.granted': { devices: inline },
  'container.ended': { usage: inline },
  'room.reserved': { devices: inline },
};

/** What an event's row shows for one of its fields. Undefined leaves the field out. */
export function fieldText(type: EventType, name: string, value: unknown): string | undefined {
  const summary = (summaries as Partial<Record<EventType, Summaries<Record<string, never>>>>)[type]?.[name];
  if (summary) return summary(value as never);
  return unlisted.has(name) || typeof value === 'object' ? undefined : inline(value);
}
