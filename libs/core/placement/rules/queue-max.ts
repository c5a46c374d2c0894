import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Partition, QueueAccount } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { type ReadonlyVector, leftOf, unitsAt } from '#core/resources/vector';

export interface OverMax {
  account: QueueAccount;
  kind: number;
}

/**
 * The leaf or nearest ancestor whose maximum forbids `copies` containers of an ask. Normally room that is claimed
 * counts as used. A claim or a reservation itself passes `containers`, and is measured against containers alone. A
 * maximum of the whole partition is skipped, so that `why` calls the cluster full and blames no setting.
 */
export function overMax(
  { calculator }: Cluster,
  leaf: QueueAccount,
  ask: ReadonlyVector,
  copies = 1,
  beside: 'all' | 'containers' = 'all',
): OverMax | undefined {
  const { total } = leaf.partition;
  const kinds = calculator.widthOf(ask);
  for (let account: QueueAccount | undefined = leaf; account; account = account.parent) {
    const { max: maxima, isCapped } = entitlementOf(account);
    if (!isCapped) continue;
    for (let kind = 0; kind < kinds; kind++) {
      const max = unitsAt(maxima, kind);
      if (ask[kind] === 0 || max >= unitsAt(total, kind)) continue;
      const kept = beside === 'all' ? unitsAt(account.claimed, kind) : -unitsAt(account.countedHolds, kind);
      if (ask[kind]! * copies + unitsAt(account.used, kind) + kept > max) return { account, kind };
    }
  }
  return undefined;
}

/**
 * Whether an ask would take the partition past its total. That can be so although a node has room: holds may count,
 * and another node may have shrunk below its usage.
 */
export function overTotal(
  { calculator }: Cluster,
  root: QueueAccount,
  ask: ReadonlyVector,
  copies = 1,
): boolean {
  for (let kind = 0, kinds = calculator.widthOf(ask); kind < kinds; kind++) {
    const units = ask[kind]!;
    if (units > 0 && units * copies + unitsAt(root.used, kind) > unitsAt(root.partition.total, kind))
      return true;
  }
  return false;
}

/**
 * Like `overTotal`, but counting only containers. It is for room that was held or reserved, which other holds must
 * not block.
 */
export function overfills(
  { calculator, root }: Cluster,
  partition: Partition,
  ask: ReadonlyVector,
  copies: number,
): boolean {
  const { used, countedHolds } = accountOf(partition, root);
  return (
    calculator.shortKind(
      ask.map((units) => units * copies),
      leftOf(used, countedHolds),
      partition.total,
    ) >= 0
  );
}

/** The nearest queue whose maximum, short of the whole partition, is less than `copies` containers of an ask. */
export function maxBelowAsk(
  { calculator }: Cluster,
  leaf: QueueAccount,
  ask: ReadonlyVector,
  copies: number,
): OverMax | undefined {
  const whole = ask.map((units) => units * copies);
  for (let account: QueueAccount | undefined = leaf; account; account = account.parent) {
    const kind = calculator.shortKind(whole, [], bindingMaxOf(account));
    if (kind >= 0) return { account, kind };
  }
  return undefined;
}

/** A queue's maximum, with Infinity for each kind of which it may use the whole partition. */
export function bindingMaxOf(account: QueueAccount): ReadonlyVector {
  const { total } = account.partition;
  return entitlementOf(account).max.map((units, kind) => (units < unitsAt(total, kind) ? units : Infinity));
}
