import { type Account, type Cluster, type Partition, type Queue, accountOf } from '#lib/cluster';
import { type Vector, unitsAt } from '#lib/resources';

interface Claim {
  weight: number;
  max: number;
}

/** Splits by weight. What a claim cannot take under its maximum goes to the others. */
function split(total: number, claims: Claim[]): number[] {
  const shares = claims.map(() => 0);
  const open = [...claims.entries()].filter(([, { weight }]) => weight > 0);
  let left = total;
  let weights = open.reduce((sum, [, { weight }]) => sum + weight, 0);
  for (const [place, { weight, max }] of open.sort(([, a], [, b]) => a.max / a.weight - b.max / b.weight)) {
    const share = Math.min(max, left, (left * weight) / weights);
    // The nudge keeps a share that is whole from being rounded down by the noise of doubles.
    shares[place] = Math.floor(share * (1 + 1e-12));
    left -= share;
    weights = Math.max(weights - weight, Number.MIN_VALUE);
  }
  return shares;
}

/** What each queue that has apps would get if all of them wanted everything. The partition must be entitled. */
export function fairShares(state: Cluster, partition: Partition): Map<Queue, Vector> {
  const shares = new Map<Queue, Vector>([[state.root, partition.total]]);
  for (const [parent, total] of shares) {
    const active: Account[] = parent.children
      .filter(({ apps }) => apps > 0)
      .map((child) => accountOf(partition, child));
    const weights = active.map(({ queue }) => queue.settings.capacity.toNumber());
    const byKind = total.map((units, kind) =>
      split(
        units,
        active.map(({ max }, place) => ({ weight: weights[place]!, max: unitsAt(max, kind) })),
      ),
    );
    active.forEach(({ queue }, place) =>
      shares.set(
        queue,
        byKind.map((ofKind) => ofKind[place]!),
      ),
    );
  }
  return shares;
}
