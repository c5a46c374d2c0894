import type { Chapter } from '#contracts';
import { limits } from '#contracts/wire';
import { tallies } from '../keys';
import { mappingChangedBy } from '../setting-names';
import { ChapterBuilder } from './chapter';
import { type Positions, positionsOf } from './index-positions';
import type { Logged, Sources } from './sources';
import { describeChange } from './versions';
import { clipped, counted, listed, saying } from './wording';

type Submitted = Logged<'app.submitted'>;

const unmappedSources = {
  asked: 'as asked',
  'acl-default': "by the queue's priorityAcl",
  'queue-default': "by the queue's default",
};

function describeOutcome(
  { queue, priority, priorityRule: rule, askedPriority }: Submitted,
  setBy?: string,
): string {
  const got = `in ${queue} got priority ${priority}`;
  const capped = rule.capped ? ', lowered to maxPriority' : '';
  if (rule.rule !== 'workflow')
    return `${got} ${unmappedSources[rule.rule]}${capped}, since no mapping of the workflow reached that queue`;
  const asked =
    (askedPriority ?? priority) === priority ? '' : `, in place of the ${askedPriority} asked for`;
  return `${got} by the mapping on ${rule.queue}${setBy ?? ''}${capped}${asked}`;
}

/** Tells of a workflow's mappings, and of the apps that carried its tag. */
class WorkflowNarrator {
  readonly opening: ChapterBuilder;
  readonly apps = new ChapterBuilder('Its apps');
  readonly updates = new ChapterBuilder('Later changes to its apps');
  private readonly changes: { seq: number; queue: string; setBy: string }[] = [];

  constructor(
    private readonly sources: Sources,
    private readonly workflow: string,
  ) {
    this.opening = new ChapterBuilder(`Workflow ${clipped(workflow)}`);
  }

  async tellMappings(mapped: Positions, unmapped: Positions): Promise<void> {
    const { sources, workflow, opening } = this;
    const { seqs } = await positionsOf(sources.history, 'tally', tallies.remapped(workflow));
    const latest = seqs.slice(-limits.storyVersions);
    for (const [place, seq] of latest.entries()) {
      const applied = (await sources.history.eventsAt([seq])).get(seq) as Logged<'config.applied'>;
      if (place === 0 && seqs.length > latest.length)
        opening.add(
          applied,
          `(${counted(seqs.length - latest.length, 'earlier version')} left out; "allot config history" lists them.)`,
        );
      const own = applied.changes.filter((change) => mappingChangedBy(change)?.workflow === workflow);
      const { version, by, comment } = applied;
      for (const change of own) {
        const { queue } = mappingChangedBy(change)!;
        this.changes.push({ seq, queue, setBy: `, which ${by} set in version ${version}` });
        const ignored =
          queue === 'root' && change.to !== null ? ' A mapping on the root reaches no app.' : '';
        opening.add(
          applied,
          `In version ${version}, ${by} ${describeChange(change)}${saying(comment)}.${ignored}`,
        );
      }
      const next = latest[place + 1] ?? Infinity;
      const [reached, missed] = [mapped, unmapped].map(
        (all) => countBefore(all, next) - countBefore(all, seq),
      );
      const until = next < Infinity ? 'Until the next change' : 'Since then';
      if (reached! + missed! > 0 && !mapped.cut && !unmapped.cut)
        opening.add(
          applied,
          `${until}, ${counted(reached!, 'app')} got a priority by its mappings, and ${missed!.toLocaleString('en-US')} did not.`,
        );
    }
    const now = sources.history.present.config.workflowPriorities.filter((one) => one.workflow === workflow);
    const list = listed(now.map(({ priority, queue }) => `priority ${priority} on ${queue}`));
    opening.add(
      sources.now,
      list
        ? `It is now mapped to ${list}.`
        : seqs.length > 0
          ? 'It now has no mapping.'
          : 'It has never had a mapping.',
    );
    const [total, least] = [
      mapped.seqs.length + unmapped.seqs.length,
      mapped.cut || unmapped.cut ? 'at least ' : '',
    ];
    opening.add(
      sources.now,
      total === 0
        ? 'No app has carried its tag.'
        : `It has had ${least}${counted(total, 'app')}, of which ${least}${mapped.seqs.length.toLocaleString('en-US')} got a priority by its mappings.`,
    );
  }

  /** Apps that fared alike share a sentence, which names the latest of them. */
  async tellApps({ seqs }: Positions, kind: string): Promise<void> {
    const groups = new Map<string, Submitted[]>();
    const latest = [
      ...(await this.sources.history.eventsAt(seqs.slice(-limits.storyLatest))).values(),
    ] as Submitted[];
    if (seqs.length > latest.length)
      this.apps.add(
        latest[0]!,
        `(${counted(seqs.length - latest.length, 'earlier app')} ${kind} left out; "allot audit log --workflow" with "--type app.submitted" lists them.)`,
      );
    for (const event of latest) {
      const { priorityRule: rule, seq } = event;
      const change = this.changes.findLast(
        (one) => one.seq < seq && rule.rule === 'workflow' && one.queue === rule.queue,
      );
      const outcome = describeOutcome(event, change?.setBy);
      if (!groups.has(outcome)) groups.set(outcome, []);
      groups.get(outcome)!.push(event);
    }
    for (const [outcome, events] of groups) {
      const names = listed(events.map(({ app }) => app).reverse());
      const who = events.length === 1 ? `App ${names}` : `${counted(events.length, 'app')} (${names})`;
      this.apps.add(events[0]!, `${who} of ${listed(new Set(events.map(({ by }) => by)))} ${outcome}.`);
    }
  }

  async tellUpdates(): Promise<void> {
    const { sources, updates } = this;
    const { seqs } = await positionsOf(sources.history, 'tally', tallies.updated(this.workflow));
    const latest = (await sources.fetch(seqs.slice(1 - limits.storySentences))) as Logged<'app.updated'>[];
    if (seqs.length > latest.length)
      updates.add(
        latest[0]!,
        `(${counted(seqs.length - latest.length, 'earlier change')} left out; "allot audit log --workflow" with "--type app.updated" lists them.)`,
      );
    for (const event of latest) {
      const { by, app, queue, priority, askedPriority } = event;
      const { priority: first, priorityRule } = (await sources.submission(app))!;
      const had =
        priorityRule.rule === 'workflow'
          ? `the mapping on ${priorityRule.queue} had given it`
          : 'it had begun with';
      updates.add(
        event,
        askedPriority === undefined
          ? `User ${by} moved app ${app} to ${queue}. It kept priority ${priority}, since mappings apply only at submission.`
          : `User ${by} set the priority of app ${app} to ${priority} in ${queue}; ${had} ${first}.`,
      );
    }
  }
}

function countBefore({ seqs }: Positions, seq: number): number {
  let [low, high] = [0, seqs.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (seqs[middle]! < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

export async function workflowStory(sources: Sources, workflow: string): Promise<Chapter[]> {
  const narrator = new WorkflowNarrator(sources, workflow);
  const mapped = await positionsOf(sources.history, 'tally', tallies.mapped(workflow));
  const unmapped = await positionsOf(sources.history, 'tally', tallies.unmapped(workflow));
  await narrator.tellMappings(mapped, unmapped);
  await narrator.tellApps(mapped, 'with a mapping');
  await narrator.tellApps(unmapped, 'without a mapping');
  await narrator.tellUpdates();
  const chapters = [
    await narrator.opening.written(),
    await narrator.apps.written(),
    await narrator.updates.written(),
  ];
  return chapters.filter(({ sentences }) => sentences.length > 0);
}
