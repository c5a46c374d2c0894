import { type Cluster, type Partition, type Queue, accountOf, entitle } from '#lib/cluster';
import type { Answers, QueueFigures, QueueView } from '#lib/contracts';
import type { Vector } from '#lib/resources';
import { fairShares } from './fair-share';
import { type Paging, page } from './page';

/** Keeps one queue's entry within a message, however many users it has. */
const mostUsersShown = 1000;

interface Shared {
  partition: Partition;
  shares: Map<Queue, Vector>;
}

const byName = <Value>([a]: [string, Value], [b]: [string, Value]): number => (a < b ? -1 : 1);

function figuresOf({ kinds }: Cluster, queue: Queue, { partition, shares }: Shared): QueueFigures {
  const account = accountOf(partition, queue);
  const users = [...account.users].sort(byName).slice(0, mostUsersShown);
  return {
    capacity: queue.settings.capacity.toNumber(),
    maxCapacity: queue.settings.maxCapacity.toNumber(),
    guaranteed: kinds.toAmounts(account.guaranteed),
    max: kinds.toAmounts(account.max),
    used: kinds.toAmounts(account.used),
    pending: kinds.toAmounts(account.pending),
    fairShare: kinds.toAmounts(shares.get(queue) ?? []),
    users: queue.settings.leaf
      ? Object.fromEntries(
          users.map(([user, own]) => [
            user,
            { used: kinds.toAmounts(own.used), pending: kinds.toAmounts(own.pending) },
          ]),
        )
      : undefined,
  };
}

/** The mappings that reach a queue: its own, and its ancestors' unless it overrides them. */
function workflowPrioritiesOf(state: Cluster, queue: Queue): Record<string, number> {
  const reaching = state.config.workflowPriorities
    .filter((mapping) => mapping.queue !== 'root' && `${queue.path}.`.startsWith(`${mapping.queue}.`))
    .sort((a, b) => a.queue.length - b.queue.length);
  return Object.fromEntries(reaching.map(({ workflow, priority }) => [workflow, priority]));
}

function settingsOf(state: Cluster, queue: Queue): QueueView['settings'] {
  const { capacity, max, defaultPriority = 0 } = queue.settings.written;
  return {
    ...('percent' in capacity ? { capacity: `${capacity.percent}%` } : capacity),
    max: `${max.percent}%`,
    order: 'fifo',
    defaultPriority,
    workflowPriorities: workflowPrioritiesOf(state, queue),
  };
}

export function listQueues(state: Cluster, paging: Paging): Answers['queue.list'] {
  const [unnamed, ...named] = [...state.partitions].sort(byName).map(([, partition]): Shared => {
    entitle(state, partition);
    return { partition, shares: fairShares(state, partition) };
  });
  const { views, next } = page(paging, {
    items: state.queues.values(),
    rank: (queue) => queue.settings.ordinal + 1,
    view: (queue): QueueView => ({
      path: queue.path,
      leaf: queue.settings.leaf,
      state: 'running',
      apps: queue.apps,
      settings: settingsOf(state, queue),
      ...figuresOf(state, queue, unnamed!),
      partitions: Object.fromEntries(
        named.map((shared) => [shared.partition.name, figuresOf(state, queue, shared)]),
      ),
    }),
  });
  return { queues: views, next };
}
