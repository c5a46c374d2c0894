import type { Node, Partition } from '#core/cluster/entities';
import type { NodePool } from './node-pool';

/**
 * The pools of indexes that were dropped, kept up to date until a new index takes them. No configuration changes the
 * order or the room of nodes, and building the pool of 20,000 again took a tenth of a configuration change.
 */
export class SparePools {
  private readonly byPartition = new Map<Partition, NodePool[]>();

  put(partition: Partition, pool: NodePool | undefined): void {
    if (pool?.nodes.length) this.set(partition, [...(this.byPartition.get(partition) ?? []), pool]);
  }

  take(partition: Partition): NodePool | undefined {
    const [pool, ...others] = this.byPartition.get(partition) ?? [];
    this.set(partition, others);
    return pool;
  }

  roomChanged(node: Node): void {
    if (this.byPartition.size === 0) return;
    for (const pool of this.byPartition.get(node.partition) ?? []) pool.roomChanged(node, false);
  }

  nodeChanged(node: Node, partition: Partition): void {
    const usable = this.byPartition.get(partition)?.filter((pool) => pool.update(node));
    if (usable) this.set(partition, usable);
  }

  private set(partition: Partition, pools: NodePool[]): void {
    if (pools.length > 0) this.byPartition.set(partition, pools);
    else this.byPartition.delete(partition);
  }
}
