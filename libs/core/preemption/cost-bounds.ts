import type { Container, Node } from '#core/cluster/entities';
import { type Rank, precedes } from '#core/collections/rank';
import { isLargeEnough } from '#core/placement/requirements';
import { type ReadonlyVector, unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from './ask';
import { nodeRank } from './node-rank';
import { placeOfNth, setLength } from './nth-victim';
import type { PreemptionPolicy } from './policies/policy';
import type { Projection } from './projection';
import type { NodeVictims, VictimGroup, VictimIndex } from './victim-index';
import { runningOf, victimSetRank, victimRank } from './victims';

/** A victim group that the policy may take, with the rank and size of each of its containers. */
interface Candidate {
  rank: Rank;
  vector: ReadonlyVector;
  /** Of a gang: its running members, which are taken together and ranked by the first. */
  members: Container[] | undefined;
}

/**
 * Gives a lower bound on the rank of any set of victims on a node, from one pass over its containers. A full search
 * of a node takes far longer, so only the nodes with the best bounds are searched.
 */
export class CostBounds {
  /** The groups that the policy has been asked about. Null if it may not take them. */
  private readonly asked = new Map<VictimGroup, Candidate | null>();
  /** The same by each group's `place`, once it has been asked about all. */
  private all: (Candidate | null)[] | undefined;

  constructor(
    private readonly projection: Projection,
    private readonly victimIndex: VictimIndex,
    private readonly ask: StarvedAsk,
    private readonly policy: PreemptionPolicy,
    private readonly deadlineMs: number,
  ) {}

  /**
   * The bound for one node, with its age as the last tie-break. Undefined if the ask cannot run there, or too
   * little there may be taken.
   */
  on(node: Node): Rank | undefined {
    const { projection, ask } = this;
    const nodeVictims = this.victimIndex.nodeVictims.get(node);
    if (!nodeVictims || !ask.isInRange(node)) return undefined;
    if (nodeVictims.firstLeavesAtMs <= this.deadlineMs && isLargeEnough(ask.requirements, node))
      projection.removeEndingBy(node, this.deadlineMs);
    const rank = projection.hasRoom(ask, node)
      ? victimSetRank(projection, [])
      : this.ofVictims(node, nodeVictims);
    return rank && isLargeEnough(ask.requirements, node) ? nodeRank(rank, ask, node) : undefined;
  }

  /**
   * Whether the bounds of an earlier search, for the same kind of ask, are also lower bounds for this one. The policy
   * is asked only about the groups for which they might not be.
   */
  isBoundedBy(earlier: CostBounds): boolean {
    return this.victimIndex.groups.every((group) => {
      const then = earlier.candidateOf(group);
      return (then && !precedes(this.rankOf(group), then.rank)) || !this.policy.mayTake(group.oldest);
    });
  }

  /** Asks the policy about every group now, instead of when a node first needs it. */
  evaluateAll(): void {
    this.all = this.victimIndex.groups.map((group) => this.evaluate(group));
  }

  private ofVictims(node: Node, { containers, groups }: NodeVictims): Rank | undefined {
    const { projection } = this;
    const { counted } = this.ask.requirements;
    const anyGone = projection.mayHaveGoneFrom(node);
    const takeableAt = (place: number): Candidate | null => {
      const candidate = this.candidateOf(groups[place]!);
      return candidate && anyGone && projection.isGone(containers[place]!) ? null : candidate;
    };
    const largest = counted.map(() => 0);
    let [master, priority, fewest] = [1, Infinity, Infinity];
    let [takeable, last] = [0, 0];
    let first: Rank | undefined;
    let counting: ReadonlyVector | undefined;
    // Youngest first, which is the order of victims within one group.
    for (let place = groups.length - 1; place >= 0; place--) {
      const candidate = takeableAt(place);
      if (!candidate) continue;
      const { rank, vector, members } = candidate;
      takeable++;
      fewest = Math.min(fewest, members?.length ?? 1);
      master = Math.min(master, rank[0]!);
      priority = Math.min(priority, rank[1]!);
      if (!first || precedes(rank, first, setLength)) {
        first = rank;
        last = place;
      }
      if (vector === counting) continue;
      counting = vector;
      for (let kind = 0; kind < largest.length; kind++)
        largest[kind] = Math.max(largest[kind]!, unitsAt(vector, kind));
    }
    if (takeable === 0) return undefined;
    const room = projection.readRoomOf(node);
    let count = 1;
    for (let kind = 0; kind < counted.length; kind++) {
      const lacking = counted[kind]! - room.free(kind);
      if (counted[kind]! > 0 && lacking > 0) count = Math.max(count, Math.ceil(lacking / largest[kind]!));
    }
    if (count > takeable) return undefined;
    // A set is ranked by its worst member. For a set of `count`, that is at best the `count`th container in order.
    if (count > 1) last = placeOfNth(groups.length, (place) => takeableAt(place)?.rank, count);
    const { rank, members } = this.candidateOf(groups[last]!)!;
    const bound = [master, priority, Math.max(count, fewest)];
    for (let place = setLength; place < rank.length; place++) bound.push(rank[place]!);
    bound.push(-(members?.[0] ?? containers[last]!).seq);
    return bound;
  }

  private candidateOf(group: VictimGroup): Candidate | null {
    if (this.all) return this.all[group.place]!;
    let candidate = this.asked.get(group);
    if (candidate === undefined) this.asked.set(group, (candidate = this.evaluate(group)));
    return candidate;
  }

  private evaluate(group: VictimGroup): Candidate | null {
    const { oldest, shape } = group;
    if (!this.policy.mayTake(oldest)) return null;
    const members = oldest.task.record.gang ? runningOf(oldest.task) : undefined;
    return { rank: this.rankOf(group), vector: shape.vector, members };
  }

  /** Without the last number, which is the container's age and differs within a group. */
  private rankOf({ oldest }: VictimGroup): Rank {
    const rank = victimRank(this.projection, oldest);
    rank.pop();
    return rank;
  }
}
