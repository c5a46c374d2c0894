import type { Container, Node } from '#core/cluster/entities';
import { Heap, type HeapItem } from '#core/collections/heap';
import { type Rank, precedes } from '#core/collections/rank';
import { isLargeEnough } from '#core/placement/requirements';
import { type Spot, mostOn } from '#core/placement/spots';
import type { StarvedAsk } from './ask';
import { fewestVictimsOn } from './fewest-victims';
import type { NodeBounds, NodeBoundsCache } from './node-bounds';
import { nodeRank } from './node-rank';
import type { PreemptionPolicy } from './policies/policy';
import type { Cap, Projection } from './projection';
import { Shortlist, isCrowded } from './shortlist';
import {
  type Victim,
  asVictims,
  inVictimOrder,
  isJustified,
  neededVictims,
  removeVictims,
  restoreVictims,
  victimSetRank,
} from './victims';

export interface VictimPlan {
  spots: Spot[];
  victims: Victim[];
}

interface Option extends HeapItem {
  node: Node;
  rank: Rank;
  victims: Victim[];
}

/**
 * Finds the best victims for successive asks of one kind under one policy. It keeps a rank for each node, and
 * searches a node in full only when that rank is the best.
 */
export class VictimFinder {
  private readonly options = new Map<Node, Option>();
  private readonly best = new Heap<Option>((a, b) => precedes(a.rank, b.rank));
  private nodeBounds: NodeBounds | undefined;
  /** How far it has read in `nodeBounds.bounds`, and in `projection.touched`. */
  private boundsSeen = 0;
  private touchesSeen = 0;
  private readonly shortlists = new Map<Node, Shortlist>();
  private readonly underCaps = new Map<object, Victim[]>();

  constructor(
    private readonly projection: Projection,
    private readonly boundsCache: NodeBoundsCache,
    private readonly deadlineMs: number,
  ) {}

  /** The projection is left as it was. */
  find(ask: StarvedAsk, policy: PreemptionPolicy): VictimPlan | undefined {
    const { projection } = this;
    const { requirements, copies, leaf } = ask;
    if (
      copies > 1 &&
      mostOn(requirements, leaf.partition.nodes, copies, ({ room }) => room.emptied()) < copies
    )
      return undefined;
    for (const shortlist of this.shortlists.values()) shortlist.rewind();
    const taken: Victim[] = [];
    const spots: Spot[] = [];
    const relieved = this.relieveCaps(ask, policy, taken);
    while (relieved && spots.length < ask.copies) {
      const option = this.next(ask, policy);
      if (!option) break;
      this.take(option.victims, taken);
      const spot = projection.spotOn(ask, option.node)!;
      projection.place(ask, spot, 1);
      projection.touched.push(spot.node);
      spots.push(spot);
    }
    for (const spot of spots) projection.place(ask, spot, -1);
    restoreVictims(projection, taken);
    projection.touch([...spots, ...taken.flat()]);
    const victims = spots.length === ask.copies ? neededVictims(projection, ask, spots, taken) : undefined;
    return victims && isJustified(projection, policy, victims) ? { spots, victims } : undefined;
  }

  private take(victims: Victim[], taken: Victim[]): void {
    removeVictims(this.projection, victims);
    for (const victim of victims) taken.push(victim);
    this.projection.touch(victims.flat());
  }

  /**
   * If a maximum or a user limit blocks the ask, room on a node is not enough: victims under that same limit are
   * taken first.
   */
  private relieveCaps(ask: StarvedAsk, policy: PreemptionPolicy, taken: Victim[]): boolean {
    const { projection } = this;
    const places = new Map<Victim[], number>();
    const mayTake = (one: Victim): boolean =>
      !projection.isGone(one[0]!) && isJustified(projection, policy, [one]);
    for (let cap = projection.capOn(ask); cap; cap = projection.capOn(ask)) {
      const victims = this.under(cap, ask);
      let place = places.get(victims) ?? 0;
      while (place < victims.length && !mayTake(victims[place]!)) place++;
      if (place === victims.length) return false;
      places.set(victims, place);
      this.take([victims[place]!], taken);
    }
    return true;
  }

  private under({ account, user }: Cap, { leaf }: StarvedAsk): Victim[] {
    const key = account ?? user;
    const isUnder = (container: Container): boolean =>
      account
        ? `${container.task.app.queuePath}.`.startsWith(`${account.queue.path}.`)
        : container.account === user;
    if (!this.underCaps.has(key)) {
      const index = this.boundsCache.indexes.of(leaf.partition);
      const all = index.groups
        .filter(({ oldest }) => isUnder(oldest))
        .flatMap((group) => index.membersOf(group));
      const running = all.filter(({ state }) => state === 'running');
      this.underCaps.set(key, inVictimOrder(this.projection, asVictims(running)));
    }
    return this.underCaps.get(key)!;
  }

  private next(ask: StarvedAsk, policy: PreemptionPolicy): Option | undefined {
    const { touched } = this.projection;
    if (!this.nodeBounds) {
      this.nodeBounds = this.boundsCache.for(ask, policy, this.deadlineMs);
      this.touchesSeen = this.nodeBounds.touches;
    }
    const costBounds = this.boundsCache.costBoundsFor(ask, policy, this.deadlineMs);
    for (const node of new Set(touched.slice(this.touchesSeen))) {
      // A bound would take a pass over all of a crowded node, and a search of its shortlist takes less.
      if (this.shortlists.has(node) && ask.isInRange(node) && isLargeEnough(ask.requirements, node))
        this.consider(node, ask, policy);
      else this.rank(node, costBounds.on(node), []);
    }
    this.touchesSeen = touched.length;
    // A stored rank may be only a bound, or out of date because victims elsewhere used up a queue's excess. So
    // search the best node again, until it stays the best.
    for (let considered: Option | undefined; ;) {
      const [{ first }, bound] = [this.best, this.nodeBounds.bounds[this.boundsSeen]];
      if (bound && (!first || precedes(bound.rank, first.rank))) {
        this.boundsSeen++;
        if (!this.options.has(bound.node)) this.rank(bound.node, costBounds.on(bound.node), []);
      } else if (first === considered || !first) return first;
      else this.consider((considered = first).node, ask, policy);
    }
  }

  private consider(node: Node, ask: StarvedAsk, policy: PreemptionPolicy): void {
    const { projection } = this;
    if (isCrowded(node) && !this.shortlists.has(node))
      this.shortlists.set(node, new Shortlist(projection, node));
    const victims = projection.spotOn(ask, node)
      ? []
      : fewestVictimsOn(projection, ask, policy, node, this.shortlists.get(node));
    this.rank(node, victims && nodeRank(victimSetRank(projection, victims), ask, node), victims ?? []);
  }

  private rank(node: Node, rank: Rank | undefined, victims: Victim[]): void {
    const option = this.options.get(node) ?? { node, rank: [], victims, heapIndex: -1 };
    this.options.set(node, option);
    if (!rank) return this.best.remove(option);
    option.victims = victims;
    option.rank = rank;
    this.best.put(option);
  }
}
