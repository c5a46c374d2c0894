import type { QueueView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Queue } from '#core/cluster/entities';
import { maxAppsOf, maxAppsPerUserOf } from '#core/placement/rules/max-apps';
import { defaultRuntimeIn } from '#core/queues/default-runtime';
import { formatSettings } from '#core/queues/format-settings';
import { userMaxOf } from '#core/queues/user-caps';

/** The workflow priorities that apply in a queue: its own, and its ancestors' unless it overrides them. */
function workflowPrioritiesOf(state: Cluster, queue: Queue): Record<string, number> {
  const reaching = state.config.workflowPriorities
    .filter((mapping) => mapping.queue !== 'root' && `${queue.path}.`.startsWith(`${mapping.queue}.`))
    .sort((a, b) => a.queue.length - b.queue.length);
  return Object.fromEntries(reaching.map(({ workflow, priority }) => [workflow, priority]));
}

const ifLimited = (limit: number): number | undefined => (limit < Infinity ? limit : undefined);

/** What is in force for a queue, under the keys of the native YAML. */
export function settingsOf(state: Cluster, queue: Queue): QueueView['settings'] {
  const { settings } = queue;
  const { name: _name, queues: _queues, defaultPriority = 0, ...own } = settings.written;
  const { order, queueOrder, maxAllocation, allowedPartitions, defaultPartition } = settings;
  // With spreads in place of `assign`, this took 40% of a page of queues.
  const inForce = Object.assign(own, {
    userLimit: settings.userLimit ?? 'none',
    userMax: userMaxOf(settings.userCaps),
    masterLimit: settings.masterLimit ?? 'none',
    order,
    queueOrder: settings.leaf ? undefined : queueOrder,
    sizeBasedWeight: settings.sizeBasedWeight || undefined,
    userWeights: settings.userWeights.size > 0 ? Object.fromEntries(settings.userWeights) : undefined,
    maxAllocation,
    defaultResources: settings.defaultResources,
    defaultPerGpu: settings.defaultPerGpu,
    maxApps: ifLimited(maxAppsOf(state, queue)),
    maxAppsPerUser: ifLimited(maxAppsPerUserOf(state, queue)),
    maxLifetime: settings.maxLifetime || undefined,
    defaultLifetime: settings.defaultLifetime || undefined,
    maxRuntime: settings.maxRuntime || undefined,
    defaultRuntime: defaultRuntimeIn(settings),
    allowedPartitions,
    defaultPartition,
    defaultPriority,
    idleGpuTimeout: settings.idleGpuTimeout || undefined,
    made: settings.autoCreated || undefined,
  });
  return Object.assign(formatSettings(inForce), { workflowPriorities: workflowPrioritiesOf(state, queue) });
}
