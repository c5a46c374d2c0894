import type { Chapter, EndReason, LoggedEvent } from '#contracts';
import { limits } from '#contracts/wire';
import { tallies } from '../keys';
import { ChapterBuilder } from './chapter';
import { positionsOf } from './index-positions';
import { appAndOwner } from './preemptions';
import type { Logged, Sources } from './sources';
import { counted, listed } from './wording';

const appsNamed = 3;

const endings: Record<EndReason, string> = {
  exited: 'exited',
  released: 'released',
  killed: 'killed',
  preempted: 'preempted',
  'node-lost': 'lost or drained',
  'out-of-memory': 'out of memory',
  'idle-gpu': 'stopped for idle GPUs',
  timeout: 'timed out',
};

function countsOf(names: string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}

/** From the app of each container: those that had the most, with their owners. */
async function describeApps(sources: Sources, apps: string[]): Promise<string> {
  const counts = countsOf(apps);
  const parts: string[] = [];
  for (const [app, count] of counts.slice(0, appsNamed))
    parts.push(`${count.toLocaleString('en-US')} of ${await appAndOwner(sources, app)}`);
  if (counts.length > appsNamed) parts.push(`the rest of ${counted(counts.length - appsNamed, 'other app')}`);
  return listed(parts);
}

/** The containers that a node's losses, reboots, drains and removals ended, by the event that did so. */
export class Losses {
  /** The app of each container, under the position of the cause, or 0 where the node itself reported the end. */
  readonly appsByCause = new Map<number, string[]>();
  /** Ends before this position were not read. */
  readFrom = 0;

  private constructor(private readonly sources: Sources) {}

  static async of(sources: Sources, node: string): Promise<Losses> {
    const [losses, seen] = [new Losses(sources), new Set<string>()];
    const { seqs } = await positionsOf(sources.history, 'tally', tallies.lost(node));
    const latest = seqs.slice(-limits.storyKills);
    if (latest.length < seqs.length) losses.readFrom = latest[0]!;
    for (const event of (await sources.history.eventsAt(latest)).values()) {
      // A drain's timeout stops a process first, and the end that follows does not name the drain.
      const { container, app, cause = 0 } = event as Logged<'container.stopping' | 'container.ended'>;
      if (seen.has(container)) continue;
      seen.add(container);
      if (!losses.appsByCause.has(cause)) losses.appsByCause.set(cause, []);
      losses.appsByCause.get(cause)!.push(app);
    }
    return losses;
  }

  /** A sentence after a space, or nothing. */
  async costOf({ seq, type }: LoggedEvent): Promise<string> {
    const [apps, isWhole] = [this.appsByCause.get(seq), seq > this.readFrom];
    if (apps)
      return ` That cost ${isWhole ? '' : 'at least '}${counted(apps.length, 'container')}: ${await describeApps(this.sources, apps)}.`;
    if (type !== 'node.lost') return '';
    return isWhole ? ' That cost no work.' : ' What that cost is too far back to tell.';
  }
}

/** Counts all of a node's containers by the index, and reads only the latest. */
export async function tellWork(sources: Sources, node: string, losses: Losses): Promise<Chapter> {
  const chapter = new ChapterBuilder('What ran there');
  const { seqs, cut } = await positionsOf(sources.history, 'tally', tallies.granted(node));
  const grants = [
    ...(await sources.history.eventsAt(seqs.slice(-limits.storyLatest))).values(),
  ] as Logged<'container.granted'>[];
  if (!grants[0]) {
    chapter.add(sources.now, 'No container has run on it.');
    return chapter.written();
  }
  const apps = await describeApps(
    sources,
    grants.map(({ app }) => app),
  );
  const isAll = grants.length === seqs.length;
  const which = isAll
    ? ''
    : `. Of the ${grants.length.toLocaleString('en-US')} from position ${grants[0].seq} on`;
  chapter.add(
    sources.now,
    `It has had ${cut ? 'at least ' : ''}${counted(seqs.length, 'container')}${which}: ${apps}.`,
  );
  const reasons: string[] = [];
  const unread = await sources.read({ node, type: 'container.ended' }, [grants[0].seq], (event) => {
    const { reason, exitCode } = event as Logged<'container.ended'>;
    reasons.push(reason === 'exited' && exitCode ? 'failed' : endings[reason]);
  });
  const ends = countsOf(reasons).map(([reason, count]) => `${count.toLocaleString('en-US')} ${reason}`);
  const span = unread ? ` between positions ${grants[0].seq} and ${unread.seq}` : isAll ? '' : ' since then';
  if (ends.length > 0) chapter.add(sources.now, `Of those that ended${span}: ${ends.join(', ')}.`);
  const reported = losses.appsByCause.get(0);
  if (reported)
    chapter.add(
      sources.now,
      `The node itself reported ${counted(reported.length, 'container')} as cut short: ${await describeApps(sources, reported)}.`,
    );
  return chapter.written();
}
