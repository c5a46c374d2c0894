import type { Node } from '#lib/cluster';
import type { Pool } from './pool';
import { type Requirements, hasRoom } from './requirements';

/**
 * Finds the oldest node with room for one set of requirements. A node that had none is looked at again only
 * after it has gained some, so the cost follows the changes and not the size of the cluster.
 */
export class NodeSearch {
  private pool: Pool | undefined;
  /** No slot below this one has room, except those in `gained`. */
  private frontier = 0;
  /** Highest first. */
  private gained: number[] = [];
  private gainsSeen = 0;

  constructor(readonly requirements: Requirements) {}

  chooseNode(pool: Pool): Node | undefined {
    this.catchUp(pool);
    const { requirements, gained } = this;
    for (; gained.length > 0; gained.pop()) {
      const node = pool.nodes[gained[gained.length - 1]!]!;
      if (hasRoom(requirements, node)) return node;
    }
    while (this.frontier < pool.nodes.length) {
      const node = pool.nodes[this.frontier]!;
      if (hasRoom(requirements, node)) return node;
      const next = pool.firstWithRoom(requirements.counted, this.frontier + 1);
      this.frontier = next < 0 ? pool.nodes.length : next;
    }
    return undefined;
  }

  private catchUp(pool: Pool): void {
    const gainsEver = pool.gainsDropped + pool.gains.length;
    if (pool !== this.pool || this.gainsSeen < pool.gainsDropped) {
      this.pool = pool;
      this.frontier = 0;
      this.gained = [];
    } else if (this.gainsSeen < gainsEver) {
      const fresh = pool.gains
        .slice(this.gainsSeen - pool.gainsDropped)
        .filter((slot) => slot < this.frontier && hasRoom(this.requirements, pool.nodes[slot]!));
      if (fresh.length > 0) this.gained = [...new Set([...this.gained, ...fresh])].sort((a, b) => b - a);
    }
    this.gainsSeen = gainsEver;
  }
}
