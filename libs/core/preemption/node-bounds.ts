import type { Node, Partition } from '#core/cluster/entities';
import { type Rank, precedes } from '#core/collections/rank';
import type { StarvedAsk } from './ask';
import { Candidates } from './candidates';
import { CostBounds } from './cost-bounds';
import type { PreemptionContext, PreemptionPolicy } from './policies/policy';
import type { TakeableGroups } from './takeable-groups';
import type { VictimIndexes } from './victim-indexes';

/** For one kind of ask, a lower bound on the cost of making room on each node. */
export interface NodeBounds {
  takeable: TakeableGroups;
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
  private readonly candidates = new Map<Partition, Candidates>();

  constructor(
    private readonly context: PreemptionContext,
    readonly indexes: VictimIndexes,
  ) {}

  costBoundsFor(ask: StarvedAsk, policy: PreemptionPolicy, deadlineMs: number): CostBounds {
    const { partition } = ask.leaf;
    if (!this.candidates.has(partition))
      this.candidates.set(partition, new Candidates(this.context, this.indexes.of(partition)));
    return new CostBounds(this.context.projection, this.candidates.get(partition)!, ask, policy, deadlineMs);
  }

  for(ask: StarvedAsk, policy: PreemptionPolicy, deadlineMs: number): NodeBounds {
    const costBounds = this.costBoundsFor(ask, policy, deadlineMs);
    const key = [ask.leaf.partition.name, policy.reason, deadlineMs, ask.key].join(' ');
    const earlier = this.latest.get(key);
    if (earlier && costBounds.takeable.isWithin(earlier.takeable)) return earlier;
    costBounds.takeable.evaluateAll();
    const bounds: NodeBounds['bounds'] = [];
    for (const node of ask.leaf.partition.nodes) {
      const rank = costBounds.ifLargeEnough(node);
      if (rank) bounds.push({ node, rank });
    }
    bounds.sort((a, b) => (precedes(a.rank, b.rank) ? -1 : 1));
    const nodeBounds = {
      takeable: costBounds.takeable,
      bounds,
      touches: this.context.projection.touched.length,
    };
    this.latest.set(key, nodeBounds);
    return nodeBounds;
  }
}
