import type { Account, Cluster } from '#lib/cluster';
import { type ReadonlyVector, unitsAt } from '#lib/resources';

/** What a child could grow to now: its own use and what its parent has left, within its maximum. */
export function reachUnder(
  { measure }: Cluster,
  parentReach: ReadonlyVector,
  child: Account,
): ReadonlyVector {
  const { total } = child.partition;
  const left = measure.over(total, (kind) =>
    measure.stepDown(
      unitsAt(parentReach, kind) - unitsAt(child.parent!.used, kind) + unitsAt(child.used, kind),
      kind,
    ),
  );
  return measure.lesser(child.max, left, total);
}

/** The partition must be entitled. */
export function reachOf(state: Cluster, account: Account): ReadonlyVector {
  return account.parent ? reachUnder(state, reachOf(state, account.parent), account) : account.max;
}
