import type { Node } from '#core/cluster/entities';
import { type Rank, precedes } from '#core/collections/rank';
import type { StarvedAsk } from './ask';
import { CostBounds } from './cost-bounds';
import type { PreemptionPolicy } from './policies/policy';
import type { Projection } from './projection';
import type { VictimIndexes } from './victim-indexes';

/** For one kind of ask, a lower bound on the cost of making room on each node. */
export interface NodeBounds {
  costBounds: CostBounds;
  /** The lowest bound first. */
  bounds: { node: Node; rank: Rank }[];
  /**
   * The length of `Projection.touched` when the bounds were computed. They do not hold for the nodes touched after
   * that.
   */
  touches: number;
}

/**
 * Starved leaves can mostly take the same containers, so their searches share one pass over the nodes. With a pass
 * each, a round on 5,000 nodes ran out of time after the first few leaves had made one proposal each.
 */
export class NodeBoundsCache {
  private readonly latest = new Map<string, NodeBounds>();

  constructor(
    private readonly projection: Projection,
    readonly indexes: VictimIndexes,
  ) {}

  costBoundsFor(ask: StarvedAsk, policy: PreemptionPolicy, deadlineMs: number): CostBounds {
    return new CostBounds(this.projection, this.indexes.of(ask.leaf.partition), ask, policy, deadlineMs);
  }

  for(ask: StarvedAsk, policy: PreemptionPolicy, deadlineMs: number): NodeBounds {
    const costBounds = this.costBoundsFor(ask, policy, deadlineMs);
    const key = [ask.leaf.partition.name, policy.reason, deadlineMs, ask.key].join(' ');
    const earlier = this.latest.get(key);
    if (earlier && costBounds.isBoundedBy(earlier.costBounds)) return earlier;
    costBounds.evaluateAll();
    const bounds: NodeBounds['bounds'] = [];
    for (const node of ask.leaf.partition.nodes) {
      const rank = costBounds.on(node);
      if (rank) bounds.push({ node, rank });
    }
    bounds.sort((a, b) => (precedes(a.rank, b.rank) ? -1 : 1));
    const nodeBounds = { costBounds, bounds, touches: this.projection.touched.length };
    this.latest.set(key, nodeBounds);
    return nodeBounds;
  }
}
