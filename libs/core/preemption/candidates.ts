import type { Container, Queue, QueueAccount } from '#core/cluster/entities';
import type { Rank } from '#core/collections/rank';
import { runsOverdrawn } from '#core/placement/rules/budget';
import type { ReadonlyVector } from '#core/resources/vector';
import type { PreemptionContext } from './policies/policy';
import type { VictimGroup, VictimIndex } from './victim-index';
import { isRankedByUse, runningOf, victimRank } from './victims';

/** Containers of one leaf and size that are all the same to an ask of another queue, unless its policy judges apps. */
export interface Peers {
  readonly vector: ReadonlyVector;
  /** How many are taken together. */
  readonly copies: number;
  readonly isMaster: boolean;
  readonly isOverdrawn: boolean;
}

const areAlike = (a: Peers, b: Peers): boolean =>
  a.copies === b.copies &&
  a.isMaster === b.isMaster &&
  a.isOverdrawn === b.isOverdrawn &&
  a.vector.length === b.vector.length &&
  a.vector.every((units, kind) => units === b.vector[kind]);

/** A victim group, with what a search needs of each of its containers. */
export interface Candidate {
  /** Without the last number, which is the container's age and differs within a group. */
  readonly rank: Rank;
  readonly isRankedByUse: boolean;
  readonly vector: ReadonlyVector;
  /** Of a gang: its running members, which are taken together and ranked by the first. */
  readonly members: Container[] | undefined;
  readonly queue: Queue;
  /** Undefined if its age or its reservation may protect it. */
  readonly peers: Peers | undefined;
}

/**
 * The groups of an index, worked out once for all the searches of a round. Ranking each and asking the policy about
 * it, for each size and reason, took a third of the rounds on 500 nodes with GPUs.
 */
export class Candidates {
  private readonly known: (Candidate | undefined)[];
  /** By leaf and by the key of their shape. One key has several sizes where cards differ. */
  private readonly peers = new Map<QueueAccount, Map<string, Peers[]>>();

  constructor(
    private readonly context: PreemptionContext,
    readonly index: VictimIndex,
  ) {
    this.known = index.groups.map(() => undefined);
  }

  /** Its rank is that of when it was first asked for. */
  of(group: VictimGroup): Candidate {
    return (this.known[group.place] ??= this.make(group));
  }

  /** With its rank as it is now, after the plans so far. */
  current(group: VictimGroup): Candidate {
    const known = this.of(group);
    return known.isRankedByUse ? { ...known, rank: this.rankOf(group) } : known;
  }

  private make(group: VictimGroup): Candidate {
    const { task } = group.oldest;
    return {
      rank: this.rankOf(group),
      isRankedByUse: isRankedByUse(task.app),
      vector: group.shape.vector,
      members: task.record.gang ? runningOf(task) : undefined,
      queue: task.app.queue!,
      peers: this.peersOf(group.oldest),
    };
  }

  private rankOf({ oldest }: VictimGroup): Rank {
    const rank = victimRank(this.context.projection, oldest);
    rank.pop();
    return rank;
  }

  private peersOf(container: Container): Peers | undefined {
    const { task, shape, account } = container;
    if (task.app.reservation || this.context.isTooYoung(container)) return undefined;
    let byShape = this.peers.get(account!.leaf);
    if (!byShape) this.peers.set(account!.leaf, (byShape = new Map()));
    let alike = byShape.get(shape.key);
    if (!alike) byShape.set(shape.key, (alike = []));
    const copies = task.record.gang ? task.running : 1;
    const own = {
      vector: shape.vector,
      copies,
      isMaster: task === task.app.master,
      isOverdrawn: runsOverdrawn(container),
    };
    for (const peers of alike) if (areAlike(peers, own)) return peers;
    alike.push(own);
    return own;
  }
}
