import {
  type ConfigApplied,
  type Configuration,
  type QueueCreated,
  type QueueRemoved,
  upcastConfiguration,
} from '#contracts';
import { PartitionDivider } from '#core/queues/partition-divider';
import { type QueueSettings, resolveQueues } from '#core/queues/tree';
import type { Cluster } from '../cluster';
import type { Queue } from '../entities';
import { invalidateEntitlements } from '../entitlement';
import { updatePastUsageTracking } from '../past-usage';
import { ResourceCalculator } from '../resource-calculator';
import { configureBudgets } from './budgets';
import { impossible } from './impossible';
import { reweighUsers } from './queue-users';

function newQueue(settings: QueueSettings, parent: Queue | undefined): Queue {
  const counts = { apps: 0, runnableApps: 0, activeUsers: 0, activeWeight: 0 };
  return {
    path: settings.path,
    parent,
    children: [],
    settings,
    runnable: new Set(),
    users: new Map(),
    spentBudgets: undefined,
    ...counts,
  };
}

/** Rebuilds the tree of queues. A queue whose path stays is the same object, and keeps its apps and accounts. */
export function configure(state: Cluster, config: Configuration): void {
  const before = state.queues;
  const isNewVersion = config !== state.config;
  state.config = config;
  state.queues = new Map();
  state.queuesByName = new Map();
  const resolved = resolveQueues(config, [...state.autoCreated.values()]);
  state.calculator = new ResourceCalculator(config);
  state.divider = new PartitionDivider(config, resolved, state.divider);
  state.tracksPastUsage = resolved.some(({ written }) => written.halfLife);
  for (const settings of resolved) {
    const { path, written } = settings;
    const parent = settings.parent && state.queues.get(settings.parent.path);
    const queue = before.get(path) ?? newQueue(settings, parent);
    if (queue.apps > 0 && queue.settings.leaf && !settings.leaf) impossible(state, `${path} holds apps`);
    queue.settings = settings;
    queue.children = [];
    reweighUsers(queue);
    parent?.children.push(queue);
    state.queues.set(path, queue);
    const namesakes = state.queuesByName.get(written.name);
    if (namesakes) namesakes.push(queue);
    else state.queuesByName.set(written.name, [queue]);
  }

  const removed = [...before.values()].filter(({ path }) => !state.queues.has(path));
  for (const queue of removed) if (queue.apps > 0) impossible(state, `${queue.path} holds apps`);
  for (const partition of state.partitions.values()) {
    invalidateEntitlements(partition);
    for (const queue of removed) partition.accounts.delete(queue);
  }
  for (const path of state.autoCreated.keys())
    if (!state.queues.get(path)?.settings.autoCreated) state.autoCreated.delete(path);
  updatePastUsageTracking(state);
  configureBudgets(state, isNewVersion);
  for (const watcher of state.watchers) watcher.configured?.('settings');
}

export function configApplied(state: Cluster, event: ConfigApplied): void {
  if (event.version !== state.configVersion + 1)
    impossible(state, `version ${event.version} is not the next`);
  state.versions.push(state.seq);
  state.configSources = event.sources;
  configure(state, upcastConfiguration(event.config));
}

export function queueCreated(state: Cluster, { queue: path, leaf, by }: QueueCreated): void {
  if (state.queues.has(path)) impossible(state, `${path} exists`);
  state.autoCreated.set(path, { path, leaf, seq: state.seq, emptySinceMs: state.atMs, by });
  configure(state, state.config);
  if (!state.queues.has(path)) impossible(state, `the parent of ${path} makes no queues`);
}

export function queueRemoved(state: Cluster, { queue: path }: QueueRemoved): void {
  if (!state.autoCreated.delete(path)) impossible(state, `${path} was not made by a submission`);
  configure(state, state.config);
}
