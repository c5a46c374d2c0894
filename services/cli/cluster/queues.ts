import type { Amounts, QueueView } from '#client';
import { Refusal, quote } from '#contracts/wire';
import { type MomentOptions, withReader } from '../connection/reader';
import { amounts, dominantShare, percent } from '../terminal/amounts';
import { show } from '../terminal/output';
import { bar, table } from '../terminal/table';
import { budgetLines } from './budgets';

const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('.')));

/** Each queue under its parent, with the branches that lead to it. */
export function branches(queues: QueueView[]): [label: string, queue: QueueView][] {
  const children = new Map<string, QueueView[]>([['', []]]);
  for (const queue of queues) {
    children.set(queue.path, []);
    children.get(parentOf(queue.path))?.push(queue);
  }
  const under = (parent: string, indent: string): [string, QueueView][] =>
    children.get(parent)!.flatMap((queue, place, siblings): [string, QueueView][] => {
      const [twig, trunk] = !parent
        ? ['', '']
        : place === siblings.length - 1
          ? ['└─ ', '   ']
          : ['├─ ', '│  '];
      const label = indent + twig + queue.path.slice(queue.path.lastIndexOf('.') + 1);
      const state = queue.state === 'running' ? '' : ` (${queue.state})`;
      return [[label + state, queue], ...under(queue.path, indent + trunk)];
    });
  return under('', '');
}

/** The named partitions that a queue may use, each with its guarantee there. */
export function partitionsOf({ partitions, settings }: QueueView): string {
  const allowed = settings.allowedPartitions as string[];
  const usable = Object.entries(partitions).filter(
    ([name]) => allowed.includes('*') || allowed.includes(name),
  );
  return usable.map(([name, { capacity }]) => `${name} ${percent(capacity)}`).join(', ') || '-';
}

export function queueTree(queues: QueueView[], partition = ''): string[] {
  const root = queues[0]!;
  const total = (partition ? root.partitions[partition] : root)?.max;
  if (!total) {
    const known = Object.keys(root.partitions).filter(Boolean).join(', ') || 'none but the default one';
    throw new Refusal(
      'not-found',
      `There is no partition ${quote(partition)}. The partitions are: ${known}.`,
    );
  }
  const usageOf = (queue: QueueView): QueueView['partitions'][string] | undefined =>
    partition ? queue.partitions[partition] : queue;
  const hasPast = queues.some((queue) => usageOf(queue)?.pastUsage);
  const past = (usage?: Amounts): string[] =>
    hasPast ? [usage ? percent(dominantShare(usage, total)) : '-'] : [];
  const rows = branches(queues).map(([label, queue]) => {
    const inPartition = usageOf(queue);
    if (!inPartition) return [label, '-', ...past(), '-', '-', queue.apps, '-', '-', '-', '-'];
    const { capacity, maxCapacity, used, pending, held } = inPartition;
    const usage = bar(dominantShare(used, total));
    return [
      label,
      usage,
      ...past(inPartition.pastUsage),
      percent(capacity),
      percent(maxCapacity),
      queue.apps,
      amounts(used),
      amounts(pending),
      amounts(held),
      partitionsOf(queue),
    ];
  });
  const users = queues.flatMap((queue) =>
    Object.entries(usageOf(queue)?.pastUsageByUser ?? {}).map(([user, usage]) => [
      queue.path,
      user,
      percent(dominantShare(usage, total)),
    ]),
  );
  const tree = table(
    [
      'QUEUE',
      'USAGE',
      ...(hasPast ? ['PAST'] : []),
      'GUARANTEED',
      'MAX',
      'APPS',
      'USED',
      'WAITING',
      'HELD',
      'PARTITIONS',
    ],
    rows,
  );
  return users.length > 0 ? [...tree, '', ...table(['QUEUE', 'USER', 'PAST'], users)] : tree;
}

export function listQueues(options: { partition?: string } & MomentOptions): Promise<void> {
  return withReader(options, async (reader) => {
    const reply = await reader.list('queue.list', 'queues');
    show(reply, options, () => [...queueTree(reply.queues, options.partition), ...budgetLines(reply.queues)]);
  });
}
