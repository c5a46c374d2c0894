import type { Chapter, LoggedEvent, MaintenancePlanned, NodeChange, NodeDescription } from '#contracts';
import { limits } from '#contracts/wire';
import { formatAmounts, formatSums } from '#core/resources/amounts/format-amounts';
import { tallies } from '../keys';
import { ChapterBuilder } from './chapter';
import { Grounds } from './grounds';
import { positionsOf } from './index-positions';
import { maintenanceWords } from './maintenance-words';
import { Losses, tellWork } from './node-work';
import type { Sources } from './sources';
import { counted, durationText, listed, saying } from './wording';

type NodeEvent = Extract<LoggedEvent, { type: `${'node' | 'maintenance'}.${string}` }>;

const describedFields = [
  'rack',
  'partition',
  'attributes',
  'address',
  'agent',
  'expiry',
  'runsFor',
  'features',
  'devicesOut',
  'problem',
] as const;

function describeNode({
  capacity,
  rack,
  partition,
  agent,
  healthy,
  accepting,
  problem,
}: NodeDescription): string {
  const facts = [
    `with ${formatSums(capacity)}`,
    rack ? `in rack ${rack}` : [],
    partition ? `in partition ${partition}` : [],
    agent ? 'under an agent' : [],
    !healthy ? `unhealthy${saying(problem)}` : accepting === false ? `taking no work${saying(problem)}` : [],
  ];
  return facts.flat().join(', ');
}

function describeChanges(
  changes: NodeChange[],
  now: NodeDescription,
  before: NodeDescription | undefined,
): string {
  const differing = describedFields
    .filter((field) => before && JSON.stringify(before[field]) !== JSON.stringify(now[field]))
    .map((field) => `its ${field} to ${JSON.stringify(now[field]) ?? 'none'}`);
  const words: Record<NodeChange, string> = {
    returned: 'came back',
    heard: 'was heard again',
    paused: `stopped taking new work${saying(now.problem)}`,
    resumed: 'took new work again',
    rebooted: 'had rebooted',
    resized: `was resized ${before ? `from ${formatAmounts(before.capacity)} ` : ''}to ${formatAmounts(now.capacity)}`,
    unhealthy: `became unhealthy${saying(now.problem)}`,
    healthy: 'became healthy',
    described: `changed ${listed(differing) || 'its description'}`,
  };
  return `It ${changes.map((change) => words[change]).join(', and ')}.`;
}

function wordsFor(
  event: NodeEvent,
  before: NodeDescription | undefined,
  plans: Map<number, MaintenancePlanned>,
): string {
  switch (event.type) {
    case 'maintenance.planned':
    case 'maintenance.started':
    case 'maintenance.ended':
      return maintenanceWords(
        event,
        event.type === 'maintenance.started' ? plans.get(event.cause) : undefined,
      );
    case 'node.registered':
      return `It joined${before ? ' again' : ''}, ${describeNode(event.description)}.`;
    case 'node.changed':
      return describeChanges(event.changes, event.description, before);
    case 'node.assigned':
      return event.partition === null
        ? `User ${event.by} left its partition to the node's own word.`
        : `User ${event.by} put it in ${event.partition ? `partition ${event.partition}` : 'the default partition'}.`;
    case 'node.draining':
      if (event.window) return 'It drained for that maintenance.';
      if (event.remove) return `User ${event.by} ordered its removal, once its containers had been ended.`;
      return `User ${event.by} ordered a drain, ${event.timeout === undefined ? 'with no timeout' : `with a timeout of ${durationText(event.timeout * 1000)}`}.`;
    case 'node.drained':
      return 'The drain ended.';
    case 'node.revived':
      return event.window ? 'With that, it was no longer drained.' : `User ${event.by} called off the drain.`;
    case 'node.silent':
      return `It fell silent, not having been heard for ${durationText(event.expiry * 1000)}. The work on it was left to run.`;
    case 'node.lost':
      return `It was lost, not having been heard for ${durationText(event.expiry * 1000)}.`;
    case 'node.removed':
      return `User ${event.by} removed it.`;
  }
}

/** A node's whole life, through removals and returns, and the work that ran on it. */
export async function nodeStory(sources: Sources, id: string): Promise<Chapter[]> {
  const { history } = sources;
  const [chapter, grounds] = [new ChapterBuilder(`Node ${id}`), new Grounds(sources)];
  const { seqs } = await positionsOf(history, 'tally', tallies.life(id));
  const skipped = Math.max(0, seqs.length - 2 * limits.storyLatest);
  const events = await sources.fetch(seqs.toSpliced(limits.storyLatest, skipped));
  const losses = await Losses.of(sources, id);
  const plans = new Map<number, MaintenancePlanned>();
  let description: NodeDescription | undefined;
  for (const event of events as NodeEvent[]) {
    if (event.type === 'maintenance.planned') plans.set(event.seq, event);
    const words = wordsFor(event, description, plans);
    chapter.add(event, async () => `${words}${await losses.costOf(event)}`);
    grounds.note(event);
    if ('description' in event) description = event.description;
  }
  const stuckIn = new Map<string, number>();
  await sources.read({ node: id, type: 'container.stuck' }, [1], (event) => {
    const { at } = event;
    if (!stuckIn.has(at))
      chapter.add(
        event,
        () => `It did not confirm the stop of ${counted(stuckIn.get(at)!, 'container')} in time.`,
      );
    stuckIn.set(at, (stuckIn.get(at) ?? 0) + 1);
  });
  const node = history.present.nodes.get(id);
  const state =
    node &&
    `It is now ${node.state}${node.silent ? ' and silent' : ''}, and runs ${counted(node.containers.size, 'container')}.`;
  const unread =
    skipped > 0
      ? ` Its life has ${counted(seqs.length, 'event')}; "allot audit log --node ${id}" shows them all.`
      : '';
  chapter.add(sources.now, `${state ?? 'It is no longer in the cluster.'}${unread}`);
  return [await chapter.written(), await tellWork(sources, id, losses), ...(await grounds.chapters())];
}
