import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { QueueAccount, Partition } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { RankedList } from '#core/collections/ranked-list';
import { withoutHoldsIn } from '#core/placement/holds/counted-hold';
import { hasQuotas } from '#core/placement/rules/quota';
import { grownUserLimitsIn, userLimitsIn } from '#core/placement/rules/user-limit';
import { type ReadonlyVector, type Vector, leftOf, sumOf, unitsAt } from '#core/resources/vector';
import { pendingWithinQuotas } from './quota-demand';

/** What one queue uses, wants and should have in one partition. */
export interface IdealAssignment {
  readonly account: QueueAccount;
  readonly children: IdealAssignment[];
  /** Its containers, plus the room reserved for its reservations. */
  readonly used: ReadonlyVector;
  /** Its pending asks, as far as the user limits and quotas would allow them. */
  readonly pending: ReadonlyVector;
  /** Its usage above the guarantee that cannot be preempted, because of `preemptable: false`. */
  readonly locked: ReadonlyVector;
  readonly ideal: Vector;
  /** A cache for `keptBy`, which a search asks for each victim. */
  kept?: ReadonlyVector;
}

/**
 * A user's limit grows as the leaf fills. Within what preemption may win for the leaf, demand counts up to the limit
 * as it will be then; by the present one, the leaf would win only a container or two in each grace.
 */
function pendingIn(state: Cluster, leaf: QueueAccount, balance: boolean): ReadonlyVector {
  if (!leaf.pending.some((units) => units > 0)) return leaf.pending;
  const withinQuotas = hasQuotas(leaf.queue) ? pendingWithinQuotas(state, leaf) : undefined;
  if (!leaf.queue.settings.userLimit) return withinQuotas ? sumOf(withinQuotas.values()) : leaf.pending;
  const { guaranteed, max } = entitlementOf(leaf);
  const toWin = leftOf(balance ? max : guaranteed, leftOf(leaf.used, leaf.countedHolds));
  const growth = leaf.pending.map((units, kind) => Math.min(units, unitsAt(toWin, kind)));
  const [limitOf, laterLimitOf] = withoutHoldsIn(
    leaf,
    () => [userLimitsIn(state, leaf)!, grownUserLimitsIn(state, leaf, growth)] as const,
  );
  return sumOf(
    [...leaf.users.values()].map((account) => {
      const { used, countedHolds, queueUser } = account;
      const pending = withinQuotas?.get(account) ?? account.pending;
      const running = leftOf(used, countedHolds);
      const [left, later] = [leftOf(limitOf(queueUser), running), leftOf(laterLimitOf(queueUser), running)];
      return pending.map((units, kind) =>
        Math.min(units, Math.max(left[kind] ?? units, Math.min(unitsAt(later, kind), unitsAt(growth, kind)))),
      );
    }),
  );
}

function assignmentOf(
  state: Cluster,
  account: QueueAccount,
  reserved: Map<QueueAccount, Vector>,
  balance: boolean,
): IdealAssignment {
  const { queue, partition } = account;
  const children = queue.children.map((child) =>
    assignmentOf(state, accountOf(partition, child), reserved, balance),
  );
  const used = queue.settings.leaf
    ? sumOf([leftOf(account.used, account.countedHolds), reserved.get(account) ?? []])
    : sumOf(children.map((child) => child.used));
  const extra = leftOf(used, entitlementOf(account).guaranteed);
  const looseBelow = sumOf(
    children.map((child) =>
      leftOf(leftOf(child.used, entitlementOf(child.account).guaranteed), child.locked),
    ),
  );
  const locked = queue.settings.leaf ? (queue.settings.preemptable ? [] : extra) : leftOf(extra, looseBelow);
  const pending = queue.settings.leaf
    ? pendingIn(state, account, balance)
    : sumOf(children.map((child) => child.pending));
  return { account, children, used, pending, locked, ideal: [] };
}

interface Contender {
  assignment: IdealAssignment;
  weight: number;
  /**
   * The most that the queue can use: the least of its demand, its maximum and, for a leaf, what preemption may lift
   * it to.
   */
  ceiling: number;
  rank: number[];
}

/**
 * Offers `total` in rounds to the queues that have the least for their weight, as YARN does. So the result favours
 * the under-served, and is not a plain proportional split. Returns what no queue wants.
 */
function offer(contenders: Contender[], kind: number, total: number, byPriority: boolean): number {
  const waiting = new RankedList<Contender>(({ rank }) => rank);
  let [free, weights] = [total, 0];
  const enter = (contender: Contender): void => {
    const { ideal, account } = contender.assignment;
    const load = ideal[kind]! / contender.weight;
    const priority = byPriority
      ? [Number(load >= 1), -(account.queue.settings.written.priority ?? 0)]
      : [0, 0];
    contender.rank = [...priority, load, account.queue.settings.ordinal];
    waiting.add(contender);
    weights += contender.weight;
  };
  contenders.forEach(enter);
  while (free > 0 && waiting.items.length > 0) {
    const { rank: first } = waiting.items[0]!;
    const tied = waiting.items.findIndex(({ rank }) =>
      rank.slice(0, 3).some((value, place) => value !== first[place]),
    );
    const [perWeight, round] = [free / weights, waiting.items.splice(0, tied < 0 ? Infinity : tied)];
    for (const contender of round) {
      const { ideal } = contender.assignment;
      const accepted = Math.min(
        free,
        Math.round(perWeight * contender.weight),
        contender.ceiling - ideal[kind]!,
      );
      weights -= contender.weight;
      if (accepted <= 0) continue;
      ideal[kind] = ideal[kind]! + accepted;
      free -= accepted;
      enter(contender);
    }
  }
  return free;
}

function divide(parent: IdealAssignment, kind: number, balance: boolean): void {
  const byPriority = parent.account.queue.settings.queueOrder === 'priority';
  let free = parent.ideal[kind]!;
  // Queues without a guarantee share what the others leave, in equal parts.
  for (const guaranteedOnes of [true, false]) {
    const contenders: Contender[] = [];
    for (const assignment of parent.children) {
      const { account, ideal } = assignment;
      const [guarantee, used] = [
        unitsAt(entitlementOf(account).guaranteed, kind),
        unitsAt(assignment.used, kind),
      ];
      if (guarantee > 0 !== guaranteedOnes) continue;
      ideal[kind] = used > guarantee ? guarantee + unitsAt(assignment.locked, kind) : used;
      free -= ideal[kind];
      const wanted = used + unitsAt(assignment.pending, kind);
      // Unless borrowing is being evened out, preemption lifts a leaf to its guarantee and no further.
      const lifted = account.queue.settings.leaf && !balance ? Math.max(guarantee, used) : Infinity;
      const ceiling = Math.min(wanted, unitsAt(entitlementOf(account).max, kind), lifted);
      if (ideal[kind] < wanted) contenders.push({ assignment, weight: guarantee || 1, ceiling, rank: [] });
    }
    free = offer(contenders, kind, free, byPriority);
  }
  for (const child of parent.children) divide(child, kind, balance);
}

/** What each queue should have of a partition, kind by kind. With `balance`, borrowing is evened out too. */
export function idealAssignment(
  state: Cluster,
  partition: Partition,
  balance: boolean,
): Map<QueueAccount, IdealAssignment> {
  const reserved = new Map<QueueAccount, Vector>();
  for (const { leaf, shape } of state.reservedRooms.values())
    reserved.set(leaf, sumOf([reserved.get(leaf) ?? [], shape.vector]));
  const root = assignmentOf(state, accountOf(partition, state.root), reserved, balance);
  for (let kind = 0; kind < state.calculator.widthOf(partition.total); kind++) {
    root.ideal[kind] = entitlementOf(root.account).max[kind]!;
    divide(root, kind, balance);
  }
  const all = new Map([[root.account, root]]);
  for (const { children } of all.values()) for (const child of children) all.set(child.account, child);
  return all;
}

/**
 * What preemption leaves a queue: its ideal assignment, but at least as much of its guarantee as it uses or wants.
 */
export function keptBy(assignment: IdealAssignment): ReadonlyVector {
  const { account, used, pending, ideal } = assignment;
  return (assignment.kept ??= ideal.map((units, kind) =>
    Math.max(
      units,
      Math.min(
        unitsAt(used, kind) + unitsAt(pending, kind),
        unitsAt(entitlementOf(account).guaranteed, kind),
      ),
    ),
  ));
}
