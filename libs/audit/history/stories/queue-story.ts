import type { Chapter } from '#contracts';
import { limits } from '#contracts/wire';
import { formatHours } from '#core/resources/amounts/format-hours';
import { timeOf } from '#core/views/page';
import { ChapterBuilder } from './chapter';
import { Grounds } from './grounds';
import type { Logged, Sources } from './sources';
import { type ShareFractions, Versions, describeChange } from './versions';
import { counted, listed, percent, saying } from './wording';

function describeShares(before: ShareFractions | undefined, after: ShareFractions | undefined): string {
  if (!after) return '';
  const describeShare = (name: string, key: keyof ShareFractions): string => {
    const [from, to] = [before && percent(before[key]), percent(after[key])];
    return `${name} ${from === undefined ? 'was' : from === to ? 'stayed at' : `went from ${from} to`} ${to}`;
  };
  return ` Its ${describeShare('capacity', 'capacity')} of the cluster, and its ${describeShare('maximum', 'max')}.`;
}

/** A queue's share also changes with its siblings and the queues above it, so each version is worked out whole. */
async function describeVersion(
  versions: Versions,
  path: string,
  applied: Logged<'config.applied'>,
): Promise<string | undefined> {
  const { version, by, comment, changes } = applied;
  const [before, after] = [
    await versions.sharesOf(version - 1, path),
    await versions.sharesOf(version, path),
  ];
  const trees = [await versions.under(version - 1), await versions.under(version)];
  const isQueue = (key: string): boolean => trees.some(({ queues }) => queues.has(key));
  const own = changes.filter(
    ({ key }) =>
      key.endsWith(`@${path}`) ||
      (key.startsWith(`${path}.`) && !isQueue(`${path}.${key.slice(path.length + 1).split('.')[0]}`)),
  );
  const moved = before?.capacity !== after?.capacity || before?.max !== after?.max;
  if (!moved && own.length === 0) return undefined;
  const others = changes.filter(
    ({ key }) => key.startsWith('root.') && !own.some((mine) => mine.key === key),
  );
  const elsewhere = others.filter(({ key }) => isQueue(key) || /\.(capacity|weight|max|min)\b/.test(key));
  const actions = [
    ...(before && !after ? ['removed the queue'] : !before && after ? ['added the queue'] : []),
    ...own.map(describeChange),
  ];
  const what =
    listed(actions.length > 0 ? actions : elsewhere.map(describeChange)) || 'changed the configuration';
  return `In version ${version}, ${by} ${what}${saying(comment)}.${moved ? describeShares(before, after) : ''}`;
}

function describeMark({ user, resource, percent, hours, per, untilMs }: Logged<'budget.reached'>): string {
  const budget = `${user === undefined ? 'Its budget' : `The budget of user ${user}`}, ${formatHours(resource, hours)} of ${resource} a ${per},`;
  return `${budget} ${percent === 100 ? 'was spent' : `reached ${percent}%`}. It was to renew at ${timeOf(untilMs)}.`;
}

export async function queueStory(sources: Sources, path: string): Promise<Chapter[]> {
  const { history } = sources;
  const [chapter, versions] = [new ChapterBuilder(`Queue ${path}`), new Versions(sources)];
  const { configVersion, versions: positions, seq } = history.present;
  const skipped = Math.max(0, configVersion - limits.storyVersions);
  for await (const event of history.events({ type: 'config.applied' }, positions[skipped] ?? seq + 1)) {
    if (skipped > 0 && event.seq === positions[skipped])
      chapter.add(
        event,
        `(${counted(skipped, 'earlier version')} left out; "allot config history" lists them.)`,
      );
    const words = await describeVersion(versions, path, event as Logged<'config.applied'>);
    if (words !== undefined) chapter.add(event, words);
  }
  const grounds = new Grounds(sources);
  await sources.read({ queue: path, type: ['queue.created', 'queue.removed'] }, [1], (event) => {
    if (!('queue' in event) || event.queue !== path) return;
    grounds.note(event);
    chapter.add(
      event,
      event.type === 'queue.created'
        ? `A request of ${event.by} made the queue, from its parent's autoCreate.`
        : 'The queue was removed, having stood empty.',
    );
  });
  const untold = await sources.read({ queue: path, type: 'budget.reached' }, [1], (event) => {
    if (event.type !== 'budget.reached' || event.queue !== path) return;
    grounds.note(event);
    chapter.add(event, describeMark(event));
  });
  if (untold) chapter.add(untold, '(Later marks of budgets are left out; "allot audit log" lists them.)');
  const shares = await versions.sharesOf(configVersion, path);
  if (shares) {
    const words = `Its capacity is now ${percent(shares.capacity)} of the cluster, and its maximum ${percent(shares.max)}.`;
    chapter.add(sources.now, words);
  }
  return [await chapter.written(), ...(await grounds.chapters())];
}
