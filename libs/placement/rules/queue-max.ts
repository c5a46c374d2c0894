import type { Account, Cluster } from '#lib/cluster';
import { type ReadonlyVector, unitsAt } from '#lib/resources';

export interface OverMax {
  account: Account;
  kind: number;
}

/**
 * The nearest queue whose maximum forbids `more`. A maximum that is the whole partition is no setting to
 * point at: there, the cluster is simply full. The partition must be entitled.
 */
export function overMax(
  { measure }: Cluster,
  leaf: Account,
  ask: ReadonlyVector,
  copies = 1,
): OverMax | undefined {
  const { total } = leaf.partition;
  const kinds = measure.widthOf(ask);
  for (let account: Account | undefined = leaf; account; account = account.parent) {
    for (let kind = 0; kind < kinds; kind++) {
      const max = unitsAt(account.max, kind);
      if (
        ask[kind]! > 0 &&
        max < unitsAt(total, kind) &&
        ask[kind]! * copies + unitsAt(account.used, kind) > max
      ) {
        return { account, kind };
      }
    }
  }
  return undefined;
}

/** Room on one node does not rule this out: holds may count, and a node that shrank may use more than it has. */
export function overTotal({ measure }: Cluster, root: Account, ask: ReadonlyVector, copies = 1): boolean {
  for (let kind = 0, kinds = measure.widthOf(ask); kind < kinds; kind++) {
    const units = ask[kind]!;
    if (units > 0 && units * copies + unitsAt(root.used, kind) > unitsAt(root.partition.total, kind))
      return true;
  }
  return false;
}
