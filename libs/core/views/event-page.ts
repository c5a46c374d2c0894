import type { AllotEvent, EventType, LoggedEvent } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { eventView, fitted } from './audience';
import { bytesOf } from './page';

/** Who reads events, and what they ask for. */
export interface EventReader {
  user: string;
  /** An admin or an auditor. */
  hearsAll: boolean;
  /** Absent: all. */
  types?: ReadonlySet<EventType>;
  limit: number;
}

/** All of a reader's events up to `seq`. With `more`, that is before the end of what could be read. */
export interface EventPage {
  events: AllotEvent[];
  seq: number;
  more?: true;
}

/** Takes a reader's candidates in order, until the page is full. `through` is the last position that they cover. */
export function eventPage(
  { hearsAll, limit }: EventReader,
  found: Iterable<{ event: LoggedEvent; owner: string | undefined }>,
  through: number,
): EventPage {
  const events: AllotEvent[] = [];
  let bytes = 0;
  for (const { event, owner } of found) {
    const view = fitted(eventView(event, owner, hearsAll));
    bytes += bytesOf(view);
    if (events.length >= limit || (events.length > 0 && bytes > limits.pageBytes))
      return { events, seq: events.at(-1)!.seq, more: true };
    events.push(view);
  }
  return { events, seq: through };
}

/** The epoch in which a position was written. */
export function epochAt(restores: Cluster['restores'], seq: number): number {
  return restores.findLast((restore) => restore.seq <= seq)?.epoch ?? 1;
}

/** Refuses a cursor that is no place in this log. */
export function requireCursor({ seq, restores }: Cluster, after: number, epoch: number | undefined): void {
  if (epoch === undefined) {
    if (after <= seq) return;
    throw new Refusal(
      'not-found',
      `after: the log ends at position ${seq}, before ${after}; use the seq of a reply, and its epoch to learn of a restore.`,
    );
  }
  const next = restores.find((restore) => restore.epoch > epoch);
  const end = next ? next.seq - 1 : seq;
  if (after <= end && epochAt(restores, end) === epoch) return;
  // An epoch that this log never had began at an unknown place, somewhere in the epoch before it.
  const kept = after > end ? end : (restores.findLast((restore) => restore.epoch < epoch)?.seq ?? 0);
  const resume = { after: kept, epoch: epochAt(restores, kept) };
  throw new Refusal(
    'conflict',
    `after: position ${after} of epoch ${epoch} is not in this log, as when a restore has taken it back. Events that were read may be undone; resume with after ${resume.after} and epoch ${resume.epoch}.`,
    resume,
  );
}
