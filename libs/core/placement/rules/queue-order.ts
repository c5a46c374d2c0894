import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Queue, QueueAccount } from '#core/cluster/entities';
import { type Entitlement, entitlementOf } from '#core/cluster/entitlement';
import { averageAt } from '#core/cluster/past-usage';
import type { Rank } from '#core/collections/rank';
import { mayUsePartition } from '#core/queues/tree';
import { type ReadonlyVector, memoryKind, unitsAt } from '#core/resources/vector';
import { hasScarce, isScarce, partUsedOfScarce } from './guarantee';

/** The two counted kinds of which a vector has the largest shares. */
export function leadingKinds(
  { calculator }: Cluster,
  vector: ReadonlyVector,
  total: ReadonlyVector,
): [number, number] {
  const first = calculator.dominantKind(vector, total);
  return [first, calculator.dominantKind(vector, total.with(first, 0))];
}

/** Computed in one division of whole numbers, so that equal ratios tie exactly. */
export function shareOf(vector: ReadonlyVector, total: ReadonlyVector, kind: number, weight = 1): number {
  return unitsAt(vector, kind) / (Math.max(1, unitsAt(total, kind)) * weight);
}

/** A queue's dominant share divided by that of its guarantee: 1 at the guarantee, and more when it borrows. */
export function loadOf(
  { calculator }: Cluster,
  account: QueueAccount,
  used: ReadonlyVector = account.used,
): number {
  const { total } = account.partition;
  const { loadBase, loadKind } = entitlementOf(account);
  const kind = calculator.dominantKind(used, total);
  if (kind === loadKind) return shareOf(used, loadBase, kind);
  return (unitsAt(used, kind) * total[loadKind]!) / Math.max(1, unitsAt(loadBase, loadKind) * total[kind]!);
}

/** Keeps loads in their order while they are moved to just below or above 1. */
const sliver = 1e-6;

/**
 * A queue's load for the order of queues. One that waits for GPUs and is below its guarantee of them comes before
 * every borrower, whatever else it uses. One that waits to borrow them comes after every queue that is owed anything,
 * but before one that has exactly its guarantee.
 */
export function standingOf(state: Cluster, account: QueueAccount, used: ReadonlyVector): number {
  const exact = loadOf(state, account, used);
  const load = exact === 1 ? 1 + sliver : exact;
  const { pending, parent, partition } = account;
  if (!parent || !hasScarce(state, pending)) return load;
  const part = partUsedOfScarce(state, account, used, entitlementOf(account).guaranteed);
  if (part < 1) return Math.min(load, 1 - sliver * (1 - part));
  if (load >= 1) return load;
  const isGuaranteed = ({ guaranteed }: Entitlement): boolean =>
    guaranteed.some((units, kind) => isScarce(kind) && units > 0 && unitsAt(pending, kind) > 0);
  return parent.queue.children.some((queue) => isGuaranteed(entitlementOf(accountOf(partition, queue))))
    ? 1 + sliver * load
    : load;
}

/**
 * Writes an order's key into a queue's rank, which is: the tier, past usage, three numbers by the order, and the queue's
 * ordinal. Every grant ranks each queue above it again, so a rank is written in place.
 */
function keyed(rank: Rank, tier: number, first: number, second: number, third: number): Rank {
  rank[0] = tier;
  rank[2] = first;
  rank[3] = second;
  rank[4] = third;
  return rank;
}

/** Queues with a guarantee first; then the most under-served; then the larger guarantee. */
function byUtilization(
  state: Cluster,
  account: QueueAccount,
  used: ReadonlyVector,
  byPriority: boolean,
  rank: Rank,
): Rank {
  const { partition, queue } = account;
  const { capacity } = entitlementOf(account);
  const load =
    capacity > 0
      ? standingOf(state, account, used)
      : shareOf(used, partition.total, state.calculator.dominantKind(used, partition.total));
  const tier = capacity > 0 ? 0 : 2;
  if (!byPriority) return keyed(rank, tier, 0, load, -capacity);
  // Queues below their guarantees come first whatever their priority, which only orders each of the two sets.
  return keyed(rank, tier + Number(load >= 1), -(queue.settings.written.priority ?? 0), load, -capacity);
}

function memoryDemandOf(account: QueueAccount): number {
  const { queue, partition, used, pending } = account;
  const wanted = queue.settings.leaf
    ? used[memoryKind]! + pending[memoryKind]!
    : queue.children.reduce((sum, child) => sum + memoryDemandOf(accountOf(partition, child)), 0);
  return Math.min(wanted, entitlementOf(account).max[memoryKind]!);
}

/**
 * First the queues below their `min`, the furthest below leading; then by usage over weight; last those of weight
 * 0.
 */
function byMemory(account: QueueAccount, usage: ReadonlyVector, rank: Rank): Rank {
  const { min: minimum, weight } = entitlementOf(account);
  const [used, min] = [usage[memoryKind]!, unitsAt(minimum, memoryKind)];
  const owed = used < min ? Math.min(min, memoryDemandOf(account)) : 0;
  const [tier, load] = weight > 0 ? [1, used / weight] : [2, used];
  return used < owed ? keyed(rank, 0, used / owed, tier, load) : keyed(rank, tier, load, 0, 0);
}

/** Like `byMemory`, but in each queue's dominant resource, with ties broken by its second. */
function byDominantShare(state: Cluster, account: QueueAccount, used: ReadonlyVector, rank: Rank): Rank {
  const { total } = account.partition;
  const { min, weight } = entitlementOf(account);
  const [first, second] = leadingKinds(state, used, total);
  if (unitsAt(used, first) < unitsAt(min, first)) {
    return keyed(rank, 0, shareOf(used, min, first), shareOf(used, min, second), 0);
  }
  const by = weight || 1;
  return keyed(
    rank,
    weight > 0 ? 1 : 2,
    shareOf(used, total, first, by),
    shareOf(used, total, second, by),
    0,
  );
}

/** In the fair orders, a queue that waits for GPUs is below its `min` if it has fewer than that names. */
function byScarceMinimum(
  state: Cluster,
  account: QueueAccount,
  used: ReadonlyVector,
  rank: Rank,
): Rank | undefined {
  const part = partUsedOfScarce(state, account, used, entitlementOf(account).min);
  return part < 1 ? keyed(rank, 0, part, 0, 0) : undefined;
}

function pastShareOf(state: Cluster, account: QueueAccount, halfLife: number, nowMs: number): number {
  const { past, used, partition } = account;
  const { weight } = entitlementOf(account);
  const average = averageAt(past, used, halfLife, nowMs);
  return shareOf(
    average,
    partition.total,
    state.calculator.dominantKind(average, partition.total),
    weight || 1,
  );
}

/** Whether a leaf's rank, or an ancestor's, can change with what it asks for. */
export function isRankedByDemand({ kinds }: Cluster, { settings }: Queue): boolean {
  return settings.underMinimum || isScarce(kinds.list.length - 1);
}

/** A queue's rank among its siblings, under its parent's `queueOrder`. It is written into `rank`. */
export function queueRank(
  state: Cluster,
  account: QueueAccount,
  nowMs: number,
  used: ReadonlyVector = account.used,
  rank: Rank = [0, 0, 0, 0, 0, 0],
): Rank {
  const { settings } = account.queue;
  if (!settings.parent) return rank;
  const { queueOrder, written } = settings.parent;
  if (queueOrder !== 'fair' && queueOrder !== 'fair-memory')
    byUtilization(state, account, used, queueOrder === 'priority', rank);
  else if (!byScarceMinimum(state, account, used, rank)) {
    if (queueOrder === 'fair') byDominantShare(state, account, used, rank);
    else byMemory(account, used, rank);
  }
  // A queue that may not use a shared partition still borrows there, after those that may.
  if (!mayUsePartition(settings, account.partition.name)) rank[0]! += 4;
  rank[1] = written.halfLife ? pastShareOf(state, account, written.halfLife, nowMs) : 0;
  rank[5] = settings.ordinal;
  return rank;
}
