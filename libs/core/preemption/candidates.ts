import type { Container, Queue, QueueAccount } from '#core/cluster/entities';
import type { Rank } from '#core/collections/rank';
import { runsOverdrawn } from '#core/placement/rules/budget';
import type { ReadonlyVector } from '#core/resources/vector';
import type { PreemptionContext } from './policies/policy';
import type { VictimGroup, VictimIndex } from './victim-index';
import { isRankedByUse, runningOf, victimRank } from './victims';

/** All that an ask of another queue may look at in a container besides its leaf, unless its policy judges apps. */
interface Traits {
  vector: ReadonlyVector;
  /** How many are taken together. */
  copies: number;
  isMaster: boolean;
  isOverdrawn: boolean;
}

/** Groups of one leaf with the same traits. One that its age or its reservation may protect is alone. */
export interface Peers {
  readonly queue: Queue;
  readonly traits: Traits;
  readonly groups: VictimGroup[];
}

/** A victim group, with what a search needs of each of its containers. */
export interface Candidate {
  /** Without the last number, which is the container's age and differs within a group. */
  readonly rank: Rank;
  readonly isRankedByUse: boolean;
  readonly vector: ReadonlyVector;
  /** Of a gang: its running members, which are taken together and ranked by the first. */
  readonly members: Container[] | undefined;
  readonly peers: Peers;
}

function traitsOf(container: Container): Traits {
  const { task, shape } = container;
  return {
    vector: shape.vector,
    copies: task.record.gang ? task.running : 1,
    isMaster: task === task.app.master,
    isOverdrawn: runsOverdrawn(container),
  };
}

const areSame = (a: Traits, b: Traits): boolean =>
  a.copies === b.copies &&
  a.isMaster === b.isMaster &&
  a.isOverdrawn === b.isOverdrawn &&
  a.vector.length === b.vector.length &&
  a.vector.every((units, kind) => units === b.vector[kind]);

/**
 * The groups of an index, worked out once for all the searches of a round. Ranking each and asking the policy about
 * it, for each size and reason, took a quarter of the rounds on 500 nodes with GPUs.
 */
export class Candidates {
  readonly peers: Peers[] = [];
  /** By each group's `place`. */
  private readonly all: Candidate[];
  /** By leaf and by the key of their shape. One key has several sizes where cards differ. */
  private readonly byShape = new Map<QueueAccount, Map<string, Peers[]>>();

  constructor(
    private readonly context: PreemptionContext,
    readonly index: VictimIndex,
  ) {
    this.all = index.groups.map((group) => {
      const { task } = group.oldest;
      return {
        rank: this.rankOf(group),
        isRankedByUse: isRankedByUse(task.app),
        vector: group.shape.vector,
        members: task.record.gang ? runningOf(task) : undefined,
        peers: this.join(group),
      };
    });
  }

  peersOf({ place }: VictimGroup): Peers {
    return this.all[place]!.peers;
  }

  /** With its rank as it is after the plans so far. */
  of(group: VictimGroup): Candidate {
    const known = this.all[group.place]!;
    return known.isRankedByUse ? { ...known, rank: this.rankOf(group) } : known;
  }

  private rankOf({ oldest }: VictimGroup): Rank {
    const rank = victimRank(this.context.projection, oldest);
    rank.pop();
    return rank;
  }

  private join(group: VictimGroup): Peers {
    const { oldest } = group;
    const { app } = oldest.task;
    const traits = traitsOf(oldest);
    const similar = app.reservation || this.context.isTooYoung(oldest) ? [] : this.similarTo(oldest);
    let peers = similar.find((other) => areSame(other.traits, traits));
    if (!peers) {
      similar.push((peers = { queue: app.queue!, traits, groups: [] }));
      this.peers.push(peers);
    }
    peers.groups.push(group);
    return peers;
  }

  private similarTo({ account, shape }: Container): Peers[] {
    let inLeaf = this.byShape.get(account!.leaf);
    if (!inLeaf) this.byShape.set(account!.leaf, (inLeaf = new Map<string, Peers[]>()));
    let similar = inLeaf.get(shape.key);
    if (!similar) inLeaf.set(shape.key, (similar = []));
    return similar;
  }
}
