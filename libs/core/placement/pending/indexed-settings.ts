import type { Cluster } from '#core/cluster/cluster';
import type { Queue } from '#core/cluster/entities';
import { secondsPastRuntime } from '#core/cluster/stop-times';
import { hasQuotas } from '../rules/quota';

/** The cluster's settings that the indexes are built on: they decide a task's phase, its nodes and where it is parked. */
function clusterKeyOf(state: Cluster): string {
  const { counted, devices, allocation, placement, sharedPartitions, admins, groups } = state.config;
  const { atLimit, taskOrder, locality, holds } = state.config;
  const adminGroups = admins.map((entry) => entry.startsWith('@') && groups[entry.slice(1)]);
  return JSON.stringify([
    [counted, devices, allocation, placement, sharedPartitions, admins, adminGroups],
    [atLimit, taskOrder, locality, holds, secondsPastRuntime(state)],
  ]);
}

/** A leaf's settings that decide whether its tasks ask, and their groups and ranks. */
function leafKeyOf(leaf: Queue): string {
  const { allowedPartitions, maxAllocation, userLimit, order, sizeBasedWeight, written } = leaf.settings;
  const byUser = userLimit !== undefined || hasQuotas(leaf);
  return JSON.stringify([allowedPartitions, maxAllocation, byUser, order, sizeBasedWeight, written.halfLife]);
}

/**
 * The settings by which tasks were indexed. The others, such as capacities and limits, only rank queues and park groups.
 * Indexing 7,000 tasks of 2,000 queues anew took a third of a configuration change.
 */
export class IndexedSettings {
  private readonly clusterKey: string;
  private readonly leafKeys = new Map<Queue, string>();

  constructor(state: Cluster) {
    this.clusterKey = clusterKeyOf(state);
    for (const queue of state.queues.values())
      if (queue.settings.leaf) this.leafKeys.set(queue, leafKeyOf(queue));
  }

  /** The leaves whose tasks were indexed by other settings then, or undefined if all were. */
  leavesChangedSince(earlier: IndexedSettings): Set<Queue> | undefined {
    if (this.clusterKey !== earlier.clusterKey) return undefined;
    const leaves = new Set<Queue>();
    for (const [leaf, key] of this.leafKeys)
      if (leaf.apps > 0 && earlier.leafKeys.get(leaf) !== key) leaves.add(leaf);
    return leaves;
  }
}
