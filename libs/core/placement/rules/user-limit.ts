import type { UserLimit } from '#contracts';
import { userAccountIn } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { QueueAccount, QueueUser, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { userWeightOf } from '#core/cluster/evolve/queue-users';
import { addDominant, userSumsOf } from '#core/cluster/user-sums';
import { type ReadonlyVector, sumOf, unitsAt } from '#core/resources/vector';
import { compareToLimit } from './reach';

/** A user's usage as it would be with `more`. */
interface Growth {
  user: string;
  more: ReadonlyVector;
}

const usedWith = (leaf: QueueAccount, { user, more }: Growth): ReadonlyVector =>
  sumOf([leaf.users.get(user)?.used ?? [], more]);

/** The users' dominant shares added up, as an amount of the partition. */
function consumedIn({ calculator }: Cluster, leaf: QueueAccount, growth?: Growth): ReadonlyVector {
  const { total } = leaf.partition;
  if (calculator.memoryOnly)
    return calculator.timesUp(growth ? sumOf([leaf.used, growth.more]) : leaf.used, 1, total);
  let byKind = userSumsOf(leaf).dominant;
  if (growth) {
    byKind = [...byKind];
    addDominant(byKind, leaf.users.get(growth.user)?.used ?? [], total, -1);
    addDominant(byKind, usedWith(leaf, growth), total, 1);
  }
  let shares = 0;
  for (let kind = 0; kind < byKind.length; kind++) shares += byKind[kind]! && byKind[kind]! / total[kind]!;
  return calculator.timesUp(total, Number.isFinite(shares) ? shares : 0, total);
}

/** What a leaf's users would use after one of them has grown. Past its maximum, others' work must have ended first. */
function grown(
  leaf: QueueAccount,
  before: ReadonlyVector,
  after: ReadonlyVector,
  growth: Growth,
): ReadonlyVector {
  const [{ max }, own] = [entitlementOf(leaf), usedWith(leaf, growth)];
  return after.map((units, kind) =>
    Math.min(units, Math.max(unitsAt(max, kind), unitsAt(before, kind), unitsAt(own, kind))),
  );
}

function weightOfAll({ queue }: QueueAccount): number {
  return (
    [...queue.users.values()].reduce(
      (sum, queueUser) => sum + Math.round(userWeightOf(queueUser) * 1000),
      0,
    ) / 1000
  );
}

/** The most that one user may have under `userLimit.factor`, however few users there are. */
export function userCeilingOf(
  { calculator }: Cluster,
  leaf: QueueAccount,
  { factor }: UserLimit,
): ReadonlyVector {
  const { partition } = leaf;
  const { guaranteed, loadBase, max } = entitlementOf(leaf);
  if (factor === undefined || guaranteed.every((units) => units === 0)) {
    return calculator.mapKinds(partition.total, (kind) => calculator.stepDown(max[kind]!, kind));
  }
  return calculator.mapKinds(partition.total, (kind) =>
    calculator.floor(unitsAt(loadBase, kind) * factor, kind),
  );
}

/**
 * The limit of a user of weight 1: an even part of what the active users have, but no less than the minimum
 * percent and no more than the ceiling. It grows as the queue fills.
 */
export function baseUserLimit(
  state: Cluster,
  leaf: QueueAccount,
  rule: UserLimit,
  borrowing: boolean,
  among: 'active' | 'all' = 'active',
  growth?: Growth,
): ReadonlyVector {
  const { calculator } = state;
  const { total } = leaf.partition;
  const capacity = entitlementOf(leaf).loadBase;
  let consumed = consumedIn(state, leaf);
  let activeUsed: ReadonlyVector = userSumsOf(leaf).active;
  if (growth) {
    consumed = grown(leaf, consumed, consumedIn(state, leaf, growth), growth);
    activeUsed = grown(leaf, activeUsed, sumOf([activeUsed, growth.more]), growth);
  }
  const full = calculator.compare(consumed, capacity, total) >= 0;
  const weights = among === 'active' ? leaf.queue.activeWeight / 1000 : weightOfAll(leaf);
  const byPercent = calculator.mapKinds(total, () => 0);
  const byCount = byPercent.slice();
  for (let kind = 0; kind < byPercent.length; kind++) {
    const one = unitsAt(calculator.minimum, kind);
    const current = full ? unitsAt(consumed, kind) + one : unitsAt(capacity, kind);
    const shared = among === 'active' ? unitsAt(activeUsed, kind) + one : current;
    byPercent[kind] = calculator.ceil(calculator.floor(current * rule.minimum.percent, kind) / 100, kind);
    byCount[kind] = weights && calculator.ceil(shared / weights, kind);
  }
  const ceiling = borrowing ? total : userCeilingOf(state, leaf, rule);
  const limit = calculator.lesser(calculator.greater(byCount, byPercent, total), ceiling, total);
  return calculator.mapKinds(total, (kind) => calculator.stepUp(unitsAt(limit, kind), kind));
}

/** Applies a user's weight. That comes after the ceiling, so a weight above 1 can pass it. */
export function weighted(
  { calculator }: Cluster,
  base: ReadonlyVector,
  queueUser: QueueUser,
): ReadonlyVector {
  const weight = userWeightOf(queueUser);
  return weight === 1 ? base : base.map((units, kind) => calculator.stepDown(units * weight, kind));
}

/** Returns a function that gives each user's limit in a leaf. Undefined if the leaf has no user limit. */
export function userLimitsIn(
  state: Cluster,
  leaf: QueueAccount,
  borrowing = false,
): ((queueUser: QueueUser) => ReadonlyVector) | undefined {
  const rule = leaf.queue.settings.userLimit;
  const base = rule && baseUserLimit(state, leaf, rule, borrowing);
  return base && ((queueUser): ReadonlyVector => weighted(state, base, queueUser));
}

/** Each user's limit once the leaf's active users have `more` among them. The leaf must have a user limit. */
export function grownUserLimitsIn(
  state: Cluster,
  leaf: QueueAccount,
  more: ReadonlyVector,
): (queueUser: QueueUser) => ReadonlyVector {
  // No user has the empty name, so the growth counts beside what each of them has.
  const base = baseUserLimit(state, leaf, leaf.queue.settings.userLimit!, false, 'active', {
    user: '',
    more,
  });
  return (queueUser) => weighted(state, base, queueUser);
}

/**
 * Like `userLimitsIn`, but sharing the leaf among all users with apps in it, asking or not. Preemption within a
 * leaf uses this.
 */
export function evenUserLimitsIn(
  state: Cluster,
  leaf: QueueAccount,
): ((queueUser: QueueUser) => ReadonlyVector) | undefined {
  const rule = leaf.queue.settings.userLimit;
  const base = rule && baseUserLimit(state, leaf, rule, false, 'all');
  return base && ((queueUser): ReadonlyVector => weighted(state, base, queueUser));
}

/** The ask's size is not added, so a user may end up one container past the limit. */
export function overUserLimit(
  state: Cluster,
  leaf: QueueAccount,
  queueUser: QueueUser,
  limit: ReadonlyVector,
): boolean {
  const used = userAccountIn(leaf, queueUser)?.used;
  return used !== undefined && compareToLimit(state, used, limit, leaf.partition) > 0;
}

/**
 * The limit that a user would be past after getting `more`, if any. The limit grows as the queue fills, so it is
 * worked out for that usage.
 */
export function userLimitPassedWith(
  state: Cluster,
  leaf: QueueAccount,
  queueUser: QueueUser,
  more: ReadonlyVector,
  borrowing = false,
): ReadonlyVector | undefined {
  const rule = leaf.queue.settings.userLimit;
  if (!rule) return undefined;
  const growth = { user: queueUser.user, more };
  const limit = weighted(state, baseUserLimit(state, leaf, rule, borrowing, 'active', growth), queueUser);
  return compareToLimit(state, usedWith(leaf, growth), limit, leaf.partition) > 0 ? limit : undefined;
}

/** All of an ask but its last container. A gang passes a user's limit if its members would, granted one by one. */
export function allButLast({ record, pending, shape }: Task): ReadonlyVector {
  return record.gang ? shape.vector.map((units) => units * (pending - 1)) : [];
}

/** The limit that a gang's user would be past before its last member, if any. */
export function gangLimitOf(state: Cluster, task: Task, leaf: QueueAccount): ReadonlyVector | undefined {
  if (!task.record.gang || task.pending < 2) return undefined;
  return userLimitPassedWith(state, leaf, task.app.queueUser!, allButLast(task), leaf !== task.account!.leaf);
}
