import type { Container, Node, Task } from '#lib/cluster';
import { type Rank, precedes } from '#lib/placement';
import { unitsAt } from '#lib/resources';
import type { Ask } from './ask';
import type { Ground } from './grounds/ground';
import type { Projection } from './projection';
import { rankOf } from './victims';

/** What the containers of one task share, as victims. */
interface Lot {
  /** The container that stands for them, and its rank. */
  sample: Container;
  rank: Rank | undefined;
}

/**
 * Gives a rank that no set of victims on a node can beat, from one pass over its containers. Searching every
 * node in full takes about ten times as long, and with this only the few most promising are.
 */
export class LeastRanks {
  private readonly lots = new Map<Task, Lot>();

  constructor(
    private readonly projection: Projection,
    private readonly ask: Ask,
    private readonly ground: Ground,
  ) {}

  /** For a node where the ask does not fit. Undefined if too little there yields. */
  on(node: Node): Rank | undefined {
    const { counted } = this.ask.requirements;
    const largest = counted.map(() => 0);
    const yielding: { rank: Rank; seq: number }[] = [];
    let [master, priority] = [1, Infinity];
    for (const container of node.containers) {
      const rank = this.projection.isGone(container) ? undefined : this.rankLike(container);
      if (!rank) continue;
      yielding.push({ rank, seq: container.seq });
      [master, priority] = [Math.min(master, rank[0]!), Math.min(priority, rank[1]!)];
      for (let kind = 0; kind < largest.length; kind++)
        largest[kind] = Math.max(largest[kind]!, unitsAt(container.shape.vector, kind));
    }
    const room = this.projection.roomOf(node);
    const count = Math.max(
      ...counted.map((units, kind) =>
        units > Math.max(0, room.free(kind)) ? Math.ceil((units - room.free(kind)) / largest[kind]!) : 1,
      ),
    );
    if (count > yielding.length) return undefined;
    // A set of that many goes by its last in order, which at best is this one.
    const last = yielding.sort((a, b) =>
      a.rank === b.rank ? b.seq - a.seq : precedes(a.rank, b.rank, 3) ? -1 : 1,
    )[count - 1]!;
    return [master, priority, count, ...last.rank.slice(3, -1), -last.seq];
  }

  private rankLike(container: Container): Rank | undefined {
    const lot = this.lots.get(container.task);
    // Of a task's containers that are alike, age alone can protect one and not another.
    const alike = lot?.sample.shape === container.shape && lot.sample.account === container.account;
    if (alike && (lot.rank || container.startedAtMs >= lot.sample.startedAtMs)) return lot.rank;
    const rank = this.ground.yields(container) ? rankOf(this.projection, [[container]]) : undefined;
    this.lots.set(container.task, { sample: container, rank });
    return rank;
  }
}
