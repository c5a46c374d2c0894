import type { Cluster, Queue } from '#lib/cluster';
import type { QueueView } from '#lib/contracts';
import { maxAppsOf, maxAppsPerUserOf } from '#lib/placement';

/** As people write it: `40%`, and `2w` for a weight beside amounts. */
function spelt(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const entries = Object.entries(value as Record<string, unknown>);
  const [key, only] = (entries.length === 1 ? entries[0] : undefined) ?? [];
  if (key === 'percent' || key === 'weight') return `${only as number}${key === 'weight' ? 'w' : '%'}`;
  return key === 'resources'
    ? spelt(only)
    : Object.fromEntries(entries.map(([name, inner]) => [name, spelt(inner)]));
}

/** The mappings that reach a queue: its own, and its ancestors' unless it overrides them. */
function workflowPrioritiesOf(state: Cluster, queue: Queue): Record<string, number> {
  const reaching = state.config.workflowPriorities
    .filter((mapping) => mapping.queue !== 'root' && `${queue.path}.`.startsWith(`${mapping.queue}.`))
    .sort((a, b) => a.queue.length - b.queue.length);
  return Object.fromEntries(reaching.map(({ workflow, priority }) => [workflow, priority]));
}

const ifLimited = (most: number): number | undefined => (most < Infinity ? most : undefined);

/** What is in force for a queue, under the keys of the native YAML. */
export function settingsOf(state: Cluster, queue: Queue): QueueView['settings'] {
  const { settings } = queue;
  const { name: _name, queues: _queues, capacity, defaultPriority = 0, ...own } = settings.written;
  const { order, queueOrder, maxAllocation, allowedPartitions, defaultPartition } = settings;
  return {
    ...(spelt({
      ...own,
      userLimit: settings.userLimit ?? 'none',
      masterLimit: settings.masterLimit ?? 'none',
    }) as object),
    ...('weight' in capacity ? capacity : { capacity: spelt(capacity) }),
    order,
    queueOrder: settings.leaf ? undefined : queueOrder,
    sizeBasedWeight: settings.sizeBasedWeight || undefined,
    userWeights: settings.userWeights.size > 0 ? Object.fromEntries(settings.userWeights) : undefined,
    maxAllocation,
    maxApps: ifLimited(maxAppsOf(state, queue)),
    maxAppsPerUser: ifLimited(maxAppsPerUserOf(state, queue)),
    maxLifetime: settings.maxLifetime || undefined,
    defaultLifetime: settings.defaultLifetime || undefined,
    allowedPartitions,
    defaultPartition,
    defaultPriority,
    made: settings.made || undefined,
    workflowPriorities: workflowPrioritiesOf(state, queue),
  };
}
