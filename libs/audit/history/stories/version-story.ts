import type { Chapter, LoggedEvent } from '#contracts';
import { limits } from '#contracts/wire';
import { ChapterBuilder } from './chapter';
import { CausalLinks } from './links';
import { appAndOwner, beneficiaryOf, preemptionAt } from './preemptions';
import type { Logged, Sources } from './sources';
import { describeChange } from './versions';
import { capitalized, counted, listed, saying } from './wording';

type Kill = Logged<'container.ended'> & { cause: number };

const titles = {
  because: 'Preempted because of it',
  linked: 'Preempted under settings that it changed, but perhaps not because of them',
  apart: 'Preempted while it was in force, with no link found',
};
type Relation = keyof typeof titles;
const summaries = {
  because: 'because of it',
  linked: 'under settings that it changed',
  apart: 'with no link found',
};

/** The kills since a version, with their chains of causes fetched together. `unread` is the first one left out. */
async function killsSince(
  sources: Sources,
  { seq, version }: Logged<'config.applied'>,
): Promise<{ kills: Kill[]; unread?: LoggedEvent }> {
  const kills: Kill[] = [];
  const lastSeq = sources.history.present.versions[version + limits.storyVersions] ?? Infinity;
  let unread;
  for await (const event of sources.history.events({ ending: 'preempted' }, seq)) {
    if (kills.length === limits.storyKills || event.seq > lastSeq) unread = event;
    if (unread) break;
    kills.push(event as Kill);
  }
  // Follows `cause` three steps back: from a container's end to its warning, the acceptance and the proposal.
  for (let [steps, causes] = [3, kills.map(({ cause }) => cause)]; steps > 0; steps--)
    causes = (await sources.fetch(causes)).map((event) => (event as { cause: number }).cause);
  return { kills, unread };
}

/** Who changed what, and whose work was preempted for it: also under later versions, while a change lasted. */
export async function versionStory(sources: Sources, applied: Logged<'config.applied'>): Promise<Chapter[]> {
  const { version, by, comment, changes } = applied;
  const opening = new ChapterBuilder(`Configuration version ${version}`);
  opening.add(
    applied,
    `User ${by} applied version ${version}, with ${counted(changes.length, 'change')}${saying(comment)}.`,
  );
  for (const change of changes) opening.add(applied, () => `It ${describeChange(change)}.`);
  const next = await sources.version(version + 1);
  if (next) opening.add(next, `User ${next.by} replaced it with version ${next.version}.`);

  const chapterBuilders = {
    because: new ChapterBuilder(titles.because),
    linked: new ChapterBuilder(titles.linked),
    apart: new ChapterBuilder(titles.apart),
  };
  const totals = { because: 0, linked: 0, apart: 0 };
  const [links, counts] = [new CausalLinks(sources, version), new Map<string, number>()];
  const { kills, unread } = await killsSince(sources, applied);
  for (const kill of kills) {
    const preemption = await preemptionAt(sources, (await sources.at(kill.cause, 'container.warned'))!.cause);
    const found = await links.of(preemption, kill.app);
    if (found.length === 0 && preemption.accepted.configVersion !== version) continue;
    const relation: Relation = found.some(({ decisive }) => decisive)
      ? 'because'
      : found.length > 0
        ? 'linked'
        : 'apart';
    const why = found.map(({ words }) => ` ${capitalized(words)}.`).join('');
    const rest = `of ${await appAndOwner(sources, kill.app)}, for ${await beneficiaryOf(sources, preemption)}, for the reason ${preemption.accepted.reason}.${why}`;
    if (!counts.has(rest))
      chapterBuilders[relation].add(kill, () => `${counted(counts.get(rest)!, 'container')} ${rest}`);
    counts.set(rest, (counts.get(rest) ?? 0) + 1);
    totals[relation]++;
  }

  const relations = (Object.keys(titles) as Relation[]).filter((relation) => totals[relation] > 0);
  const sum =
    relations.length === 0
      ? 'No container was preempted because of it, or while it was in force.'
      : `Containers preempted: ${listed(relations.map((relation) => `${totals[relation]} ${summaries[relation]}`))}.`;
  if (unread)
    opening.add(unread, `${sum} That counts only what ended before this position, where the story stops.`);
  else opening.add(sources.now, sum);
  const chapters = [await opening.written()];
  for (const relation of relations) chapters.push(await chapterBuilders[relation].written());
  return chapters;
}
