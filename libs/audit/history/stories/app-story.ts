import type { Chapter, LoggedEvent } from '#contracts';
import { idOfGrant } from '#core/cluster/epochs';
import { findContainer, grantPosition } from '#core/cluster/lookup';
import { appView } from '#core/views/apps';
import { ChapterBuilder } from './chapter';
import { AppNarrator } from './narrator';
import type { Logged, Sources } from './sources';
import { counted } from './wording';

const turningPoints = ['app.updated', 'app.ended'];

/** Narrates events until the story's budget is spent, and after that only those about the app as a whole. */
async function narrate(
  sources: Sources,
  chapter: ChapterBuilder,
  narrator: AppNarrator,
  { app, seq }: Logged<'app.submitted'>,
  toSeq?: number,
): Promise<void> {
  const unread = await sources.read({ app }, [seq + 1, toSeq], narrator.observe);
  if (!unread) return;
  narrator.waits.close(unread, true);
  narrator.hosts.close(unread.seq);
  const words = `The app has too many events to tell: its other containers, waits and preemptions are left out from here. "allot audit log --app ${app} --from ${unread.seq}" shows them.`;
  chapter.add(unread, words);
  await sources.read({ app, type: turningPoints }, [unread.seq, toSeq], narrator.observe);
}

export async function appStory(sources: Sources, submitted: Logged<'app.submitted'>): Promise<Chapter[]> {
  const chapter = new ChapterBuilder(`App ${submitted.app}`);
  const narrator = new AppNarrator(sources, chapter, submitted);
  await narrate(sources, chapter, narrator, submitted);
  await narrator.hosts.tell(sources, chapter, narrator.grounds);
  const app = sources.history.present.apps.get(submitted.app);
  if (app && app.endedAtMs === undefined) {
    const { running, pending, delayed } = appView(sources.history.present, app);
    const paused = delayed
      ? ` It will ask for ${delayed.toLocaleString('en-US')} more after the pause before a retry.`
      : '';
    chapter.add(
      sources.now,
      `It now runs ${counted(running, 'container')} and waits for ${pending.toLocaleString('en-US')}.${paused}`,
    );
  }
  return [await chapter.written(), ...(await narrator.grounds.chapters())];
}

export async function grantOf(
  sources: Sources,
  id: string,
): Promise<Logged<'container.granted'> | undefined> {
  const [seq, { present }] = [grantPosition(id), sources.history];
  return id === idOfGrant(present, seq) && seq <= present.seq
    ? sources.at(seq, 'container.granted')
    : undefined;
}

export async function containerStory(
  sources: Sources,
  id: string,
  grant: Logged<'container.granted'>,
): Promise<Chapter[]> {
  const { app, node, seq, hold } = grant;
  const submitted = (await sources.submission(app))!;
  const chapter = new ChapterBuilder(`Container ${id} of app ${app}`);
  const claim = (await sources.at(hold ?? 0, 'hold.placed'))?.cause;
  const narrator = new AppNarrator(sources, chapter, submitted, { grant, claim });
  await narrate(sources, chapter, narrator, submitted, seq - 1);

  // An app has few events on one node, however large it is.
  const own: LoggedEvent[] = [];
  const live = findContainer(sources.history.present, id);
  // An exec changes nothing in a container, so it may come after the last change.
  const toSeq = live?.state === 'running' ? undefined : live?.changed;
  for await (const event of sources.history.events({ app, node }, seq, toSeq)) {
    if (event.seq === seq || ('container' in event && event.container === id)) own.push(event);
    if (own.at(-1)?.type === 'container.ended') break;
  }
  const last = own.at(-1)!;
  const ended = last.type === 'container.ended';
  await sources.read({ app, type: turningPoints }, [seq, ended ? last.seq : undefined], (event) =>
    own.push(event),
  );
  own.sort((a, b) => a.seq - b.seq).forEach(narrator.observe);
  await narrator.hosts.tell(sources, chapter, narrator.grounds);
  if (!ended)
    chapter.add(
      sources.now,
      live?.state === 'stopping'
        ? `It has been told to stop, and ${node} has not yet confirmed that.`
        : 'It is still running.',
    );
  return [await chapter.written(), ...(await narrator.grounds.chapters())];
}
