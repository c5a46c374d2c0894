import { type Chapter, type EventType, type LoggedEvent, type Slot, ignoreEvent } from '#contracts';
import { formatAmounts } from '#core/resources/amounts/format-amounts';
import { timeOf } from '#core/views/page';
import { ChapterBuilder, type SentenceText } from './chapter';
import { Grounds } from './grounds';
import { describeVictims } from './preemptions';
import type { Logged, Sources } from './sources';
import { counted, durationText, listed, saying } from './wording';

/** Events that a reservation's story leaves out. It opens with `reservation.created`, which it is given. */
// prettier-ignore
type NotTold =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'config.applied' | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.registered' | 'node.changed' | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived'
  | 'maintenance.planned' | 'maintenance.started' | 'maintenance.ended'
  | 'node.lost' | 'node.removed' | 'app.admitted' | 'app.updated' | 'app.ended' | 'app.erased'
  | 'container.entered'
  | 'container.idle' | 'container.cleared' | 'gpus.measured'
  | 'node.silent' | 'app.paused' | 'app.resumed' | 'retry.due'
  | 'task.ready'
  | 'task.added' | 'task.changed' | 'task.waiting' | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.stopping' | 'container.ended' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.rejected' | 'preemption.withdrawn' | 'reservation.created'
  | 'rules.changed' | 'clock.stepped' | 'clock.set'
  | 'room.released' | 'log.restored' | 'history.retired';

const told = Object.keys({
  'reservation.updated': true,
  'reservation.started': true,
  'reservation.recurred': true,
  'reservation.ended': true,
  'room.reserved': true,
  'preemption.accepted': true,
  'app.submitted': true,
  'container.granted': true,
} satisfies Record<Exclude<EventType, NotTold>, true>);

/** An id can be booked again long after its reservation has ended. This is its latest booking, up to a position. */
export async function bookingOf(
  sources: Sources,
  id: string,
  toSeq?: number,
): Promise<Logged<'reservation.created'> | undefined> {
  let latest;
  for await (const event of sources.history.events(
    { reservation: id, type: 'reservation.created' },
    1,
    toSeq,
  ))
    latest = event as Logged<'reservation.created'>;
  return latest;
}

function planOf(slots: Slot[]): string {
  return listed(
    slots.map(
      ({ count, resources, startMs, endMs }) =>
        `${counted(count, 'container')} of ${formatAmounts(resources)} for ${durationText(endMs - startMs)} from ${timeOf(startMs)}`,
    ),
  );
}

function wordsFor(sources: Sources, event: LoggedEvent): SentenceText | undefined {
  switch (event.type) {
    case 'reservation.updated':
      return `${event.by === undefined ? 'The scheduler moved it' : `User ${event.by} changed it`}, under configuration version ${event.configVersion}, to ${planOf(event.slots)}.`;
    case 'reservation.started':
      return 'It started.';
    case 'reservation.recurred':
      return `That occurrence ${event.skipped ? `was skipped${saying(event.skipped)}` : 'ended'}; the next is ${durationText(event.offsetMs)} after the first.`;
    case 'reservation.ended':
      return `${{ expired: 'It expired', cancelled: 'The scheduler cancelled it', deleted: `User ${event.by} deleted it` }[event.reason]}${saying(event.message)}.`;
    case 'preemption.accepted':
      return () => describeVictims(sources, event.seq);
    case 'app.submitted':
      return `User ${event.by} submitted app ${event.app} to it.`;
    default:
      return ignoreEvent<NotTold | 'room.reserved' | 'container.granted'>(event.type);
  }
}

export async function reservationStory(
  sources: Sources,
  created: Logged<'reservation.created'>,
): Promise<Chapter[]> {
  const { reservation, by, queue, configVersion, definition, slots } = created;
  const chapter = new ChapterBuilder(`Reservation ${reservation}`);
  const grounds = new Grounds(sources);
  grounds.note(created);
  const clocks = definition.timeZone === undefined ? '' : ` in time zone ${definition.timeZone}`;
  const every =
    definition.every === undefined ? '' : `, again every ${durationText(definition.every * 1000)}${clocks}`;
  chapter.add(
    created,
    `User ${by} booked ${planOf(slots)}${every}, in ${queue} under configuration version ${configVersion}.`,
  );

  // Rooms, and each app's grants, share a sentence until the reservation itself changes.
  const open = new Map<string, string[]>();
  const gather = (
    key: string,
    event: LoggedEvent & { node: string },
    words: (what: string) => string,
  ): void => {
    const nodes = open.get(key) ?? [];
    open.set(key, nodes);
    if (nodes.push(event.node) === 1)
      chapter.add(event, () => words(`${counted(nodes.length, 'container')} on ${listed(new Set(nodes))}`));
  };
  const observe = (event: LoggedEvent): void => {
    if (event.type === 'room.reserved') gather('', event, (what) => `Room was kept for ${what}.`);
    if (event.type === 'container.granted')
      gather(event.app, event, (what) => `App ${event.app} got ${what}.`);
    if (event.type.startsWith('reservation.')) open.clear();
    if (event.type !== 'app.submitted') grounds.note(event, queue);
    const words = wordsFor(sources, event);
    if (words !== undefined) chapter.add(event, words);
  };
  const unread = await sources.read({ reservation, type: told }, [created.seq + 1], observe);
  if (unread) {
    chapter.add(
      unread,
      `It has too many events to tell, so only its end follows. "allot audit log --reservation ${reservation} --from ${unread.seq}" shows the rest.`,
    );
    await sources.read({ reservation, type: 'reservation.ended' }, [unread.seq], observe);
  }
  return [await chapter.written(), ...(await grounds.chapters())];
}
