import type { Node } from '#core/cluster/entities';
import type { Rank } from '#core/collections/rank';
import { isLargeEnough, matches } from '#core/placement/requirements';
import { unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from './ask';
import type { Candidate, Candidates } from './candidates';
import { nodeRank } from './node-rank';
import { isTakenBefore, placeOfNth } from './nth-victim';
import type { PreemptionPolicy } from './policies/policy';
import type { Projection } from './projection';
import { TakeableGroups } from './takeable-groups';
import type { NodeVictims } from './victim-index';
import { victimSetRank } from './victims';

/**
 * Gives a lower bound on the rank of any set of victims on a node, from one pass over its containers. A full search
 * of a node takes far longer, so only the nodes with the best bounds are searched.
 */
export class CostBounds {
  readonly takeable: TakeableGroups;

  constructor(
    private readonly projection: Projection,
    private readonly candidates: Candidates,
    private readonly ask: StarvedAsk,
    policy: PreemptionPolicy,
    private readonly deadlineMs: number,
  ) {
    this.takeable = new TakeableGroups(candidates, ask, policy);
  }

  /**
   * The bound for one node, with its age as the last tie-break. Undefined if the ask cannot run there, or too
   * little there may be taken.
   */
  on(node: Node): Rank | undefined {
    const rank = this.ifLargeEnough(node);
    return rank && isLargeEnough(this.ask.requirements, node) ? rank : undefined;
  }

  /** The same, but it may also give a bound for a node that is too small, which is costly to tell. */
  ifLargeEnough(node: Node): Rank | undefined {
    const { projection, ask } = this;
    const nodeVictims = this.candidates.index.nodeVictims.get(node);
    if (!nodeVictims || !ask.isInRange(node) || !matches(ask.requirements, node)) return undefined;
    if (nodeVictims.firstLeavesAtMs <= this.deadlineMs && isLargeEnough(ask.requirements, node))
      projection.removeEndingBy(node, this.deadlineMs);
    const rank = projection.hasRoom(ask, node)
      ? victimSetRank(projection, [])
      : this.ofVictims(node, nodeVictims);
    return rank && nodeRank(rank, ask, node);
  }

  /** For each of a node's containers, its candidate if it may be taken. */
  private takeableOn(node: Node, { containers, groups }: NodeVictims): (Candidate | null)[] {
    const { projection } = this;
    const anyGone = projection.mayHaveGoneFrom(node);
    const takeable = new Array<Candidate | null>(groups.length);
    for (let place = 0; place < groups.length; place++)
      takeable[place] =
        anyGone && projection.isGone(containers[place]!) ? null : this.takeable.candidateOf(groups[place]!);
    return takeable;
  }

  private ofVictims(node: Node, nodeVictims: NodeVictims): Rank | undefined {
    const takeable = this.takeableOn(node, nodeVictims);
    // Youngest first, which is the order of victims within one group.
    let last = takeable.length - 1;
    while (last >= 0 && !takeable[last]) last--;
    if (last < 0) return undefined;
    let first = takeable[last]!.rank;
    let master = first[0]!;
    let priority = first[1]!;
    let fewest = takeable[last]!.members?.length ?? 1;
    for (let place = last - 1; place >= 0; place--) {
      const candidate = takeable[place];
      if (!candidate) continue;
      const { rank, members } = candidate;
      fewest = Math.min(fewest, members?.length ?? 1);
      if (rank[0]! < master) master = rank[0]!;
      if (rank[1]! < priority) priority = rank[1]!;
      if (!isTakenBefore(rank, first)) continue;
      first = rank;
      last = place;
    }
    const count = this.fewestToEnd(node, takeable);
    if (count === undefined) return undefined;
    // A set is ranked by its worst member. For a set of `count`, that is at best the `count`th container in order.
    if (count > 1) last = placeOfNth(takeable, count);
    const { rank, members } = takeable[last]!;
    const { seq } = members?.[0] ?? nodeVictims.containers[last]!;
    return [master, priority, Math.max(count, fewest), rank[3]!, rank[4]!, rank[5]!, rank[6]!, -seq];
  }

  /** How many containers must end if each were the largest. Undefined if there are not so many. */
  private fewestToEnd(node: Node, takeable: (Candidate | null)[]): number | undefined {
    const { counted } = this.ask.requirements;
    const room = this.projection.readRoomOf(node);
    let count = 1;
    for (let kind = 0; kind < counted.length; kind++) {
      const lacking = counted[kind]! > 0 ? counted[kind]! - room.free(kind) : 0;
      let largest = 0;
      for (let place = 0; place < takeable.length && largest < lacking; place++)
        if (takeable[place]) largest = Math.max(largest, unitsAt(takeable[place]!.vector, kind));
      if (lacking > 0) count = Math.max(count, Math.ceil(lacking / largest));
    }
    let missing = count;
    for (let place = 0; place < takeable.length && missing > 0; place++) if (takeable[place]) missing--;
    return missing > 0 ? undefined : count;
  }
}
