import type { EventOf, LoggedEvent } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { audienceOf, ownerOf } from '#core/views/audience';
import { type EventPage, type EventReader, eventPage } from '#core/views/event-page';
import type { History } from '../history';
import { keyOf } from '../indexer';
import { audiences } from '../keys';
import { readerOf } from '../logged';
import { type Seek, anyOf, seekIn } from '../search';
import { requireIndexed } from './answer';

/** A stretch of the log that a reader has not seen. `epoch` is the log's, when it ended at `through`. */
export interface EventQuestion {
  reader: EventReader;
  after: number;
  through: number;
  epoch: number;
}

const everyPosition: Seek = (seq) => Promise.resolve(seq);

/** The first positions that may be the reader's, and the last position that the search has covered. */
async function findPositions(
  { ports }: History,
  { reader: { user, hearsAll, types, limit }, after, through }: EventQuestion,
): Promise<{ seqs: number[]; covered: number }> {
  const under = (keys: string[]): Seek => anyOf(keys.map((key) => seekIn(ports.catalog, key, through)));
  const names = [audiences.owner(user), audiences.everyone, audiences.unknownOwner];
  const heard = hearsAll ? everyPosition : under(names.map((name) => keyOf('audience', name)));
  const wanted = types ? under([...types].map((type) => keyOf('type', type))) : everyPosition;
  const seqs: number[] = [];
  let seq = after + 1;
  for (let steps = 0; seq <= through && seqs.length <= limit && steps < limits.eventSearchSteps; steps++) {
    const candidate = await heard(seq);
    seq = await wanted(candidate);
    if (seq === candidate && seq <= through) seqs.push(seq++);
  }
  return { seqs, covered: Math.min(seq - 1, through) };
}

/** The events at the first of these positions, as far as one page may read the log and hold them. */
async function readFirst({ ports }: History, seqs: number[]): Promise<LoggedEvent[]> {
  const events: LoggedEvent[] = [];
  for (let bytes = 0; events.length < seqs.length && bytes < limits.eventSearchBytes;) {
    const commits = await ports.catalog.commitsHolding(seqs.slice(events.length));
    if (commits.length === 0) throw logChanged();
    for (const commit of commits) {
      const read = readerOf(commit);
      bytes += commit.events.length;
      while (seqs[events.length]! <= commit.lastSeq) events.push(read(seqs[events.length]!));
    }
  }
  return events;
}

/** Looks up the owners that the present state has forgotten: of archived apps, and of reservations long gone. */
async function ownersOf(history: History, events: LoggedEvent[]): Promise<(string | undefined)[]> {
  const owners = events.map((event) => ownerOf(history.present, event, event.seq));
  const named = events as { seq: number; app?: string; reservation?: string }[];
  const ids = new Set(named.flatMap(({ app }, place) => (app && !owners[place] ? [app] : [])));
  const archived = ids.size > 0 ? await history.ports.log.archivedApps([...ids]) : [];
  const ofApps = new Map(archived.map(({ app }) => [app.id, app.user]));
  // The id of a reservation that has ended can be used again, by anyone.
  const ofReservations = new Map<string, string>();
  for (const [place, { seq, app, reservation }] of named.entries()) {
    if (app !== undefined) owners[place] ??= ofApps.get(app);
    else if (reservation !== undefined) {
      const owner = owners[place] ?? ofReservations.get(reservation);
      ofReservations.set(reservation, (owners[place] = owner ?? (await bookerOf(history, reservation, seq))));
    }
  }
  return owners;
}

async function bookerOf(history: History, reservation: string, seq: number): Promise<string> {
  let user = '';
  for await (const event of history.events({ reservation, type: 'reservation.created' }, 1, seq))
    user = (event as EventOf<'reservation.created'>).by;
  return user;
}

function logChanged(): Refusal {
  return new Refusal('unavailable', 'The log was restored while it was being read; ask again.');
}

/** One page of a reader's events, from the index. Its work is bounded, so a page may end early, even empty. */
export async function readEvents(history: History, question: EventQuestion): Promise<EventPage> {
  const { reader, through, epoch } = question;
  await requireIndexed(history);
  if (history.present.seq < through || history.present.epoch !== epoch) throw logChanged();
  const { seqs, covered } = await findPositions(history, question);
  const events = await readFirst(history, seqs);
  const owners = await ownersOf(history, events);
  const found = events
    .map((event, place) => ({ event, owner: owners[place] }))
    .filter(
      ({ event, owner }) =>
        reader.hearsAll || owner === reader.user || audienceOf(history.present, event).to === 'everyone',
    );
  const page = eventPage(reader, found, events.length < seqs.length ? seqs[events.length]! - 1 : covered);
  return page.seq < through ? { ...page, more: true } : page;
}
