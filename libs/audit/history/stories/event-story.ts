import type { Chapter, LoggedEvent } from '#contracts';
import { limits } from '#contracts/wire';
import { ChapterBuilder } from './chapter';
import { Grounds, describeVersion } from './grounds';
import { bookingOf } from './reservation-story';
import type { Sources } from './sources';
import { listed, saying } from './wording';

const subjectFields = ['container', 'app', 'reservation', 'node', 'queue'] as const;
type Named = Partial<Record<(typeof subjectFields)[number] | 'by', string> & { cause: number }>;

/** The queue in which the event's app or reservation then was. */
async function queueOf(sources: Sources, event: LoggedEvent): Promise<string | undefined> {
  const { app, reservation } = event as Named;
  if (app === undefined)
    return reservation === undefined ? undefined : (await bookingOf(sources, reservation, event.seq))?.queue;
  let queue = (await sources.submission(app))?.queue;
  await sources.read(
    { app, type: 'app.updated' },
    [1, event.seq],
    (update) => (queue = (update as Named).queue),
  );
  return queue;
}

/** Follows `cause` back from one event to a request, and on to the configuration. */
export async function eventStory(sources: Sources, last: LoggedEvent): Promise<Chapter[]> {
  const [chapter, grounds] = [new ChapterBuilder(`The causes of event ${last.seq}`), new Grounds(sources)];
  const versions = new Set<number>();
  let event: LoggedEvent | undefined = last;
  for (let steps = 0; event && steps < limits.storyCauses; steps++) {
    const named: Named = event;
    const about = listed(subjectFields.flatMap((field) => (named[field] ? `${field} ${named[field]}` : [])));
    const origin = named.cause ? `, because of event ${named.cause}` : named.by ? `, by ${named.by}` : '';
    chapter.add(event, `Event ${event.seq} was ${event.type}${about && `, of ${about}`}${origin}.`);
    const version = sources.versionAt(event.seq);
    // A proposal rests on the same settings as its acceptance, which comes first on the way back.
    if (event.type !== 'preemption.proposed' || !versions.has(version))
      grounds.note(event, await queueOf(sources, event));
    versions.add(version);
    [event] = await sources.fetch([named.cause ?? 0]);
  }
  if (event)
    chapter.add(event, `(Earlier causes are left out; "allot audit explain event ${event.seq}" goes on.)`);
  for (const version of versions) {
    const applied = await sources.version(version);
    const place = applied ?? (await sources.fetch([1]))[0]!;
    chapter.add(place, `In force from here was ${describeVersion(applied)}${saying(applied?.comment)}.`);
  }
  return [await chapter.written(), ...(await grounds.chapters())];
}
