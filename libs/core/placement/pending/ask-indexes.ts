import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, Queue, QueueAccount, Task } from '#core/cluster/entities';
import { PendingAskIndex } from './pending-ask-index';
import { QueueWalk } from './queue-walk';
import { SparePools } from './spare-pools';

const keyOf = ({ askIndex }: QueueWalk): string => `${Number(askIndex.borrowing)}${askIndex.partition.name}`;

/** The indexes of pending asks of all partitions, and the walks over them. */
export class AskIndexes {
  /**
   * One for each partition's own asks, by partition name, and then one for the borrowers in each shared partition.
   */
  walks: QueueWalk[] = [];
  readonly own = new Map<Partition, PendingAskIndex>();
  private readonly lending = new Map<Partition, PendingAskIndex>();
  private readonly sparePools = new SparePools();

  constructor(
    private readonly state: Cluster,
    private readonly isEligible: (node: Node) => boolean,
  ) {}

  /** Whether one is of a partition that has left the state, and so follows no new configuration. */
  get anyOrphaned(): boolean {
    return [...this.own.keys(), ...this.lending.keys()].some(({ references }) => references === 0);
  }

  /** Starts again with no asks. The pools of nodes are kept. */
  clear(): void {
    const { state } = this;
    for (const { askIndex } of this.walks) this.sparePools.put(askIndex.partition, askIndex.fits.pool);
    this.own.clear();
    this.lending.clear();
    this.walks = [];
    for (const name of state.config.sharedPartitions) {
      const partition = state.partitions.get(name);
      if (partition && name !== '') this.open(this.lending, partition);
    }
  }

  ownIn(partition: Partition): PendingAskIndex {
    return this.own.get(partition) ?? this.open(this.own, partition);
  }

  /** Those of the partitions where a task asks. */
  serving(task: Task): PendingAskIndex[] {
    const { partition } = task.account!.leaf;
    const askIndexes = [this.ownIn(partition)];
    if (partition.name === '' && task !== task.app.master && this.lending.size > 0)
      askIndexes.push(...this.lending.values());
    return askIndexes;
  }

  /** Returns false if the partition is shared, and has no index for its borrowers yet. */
  nodeChanged(node: Node, partition: Partition): boolean {
    for (const { askIndex } of this.walks) askIndex.racksChanged();
    this.sparePools.nodeChanged(node, partition);
    this.own.get(partition)?.nodeChanged(node);
    const lending = this.lending.get(partition);
    lending?.nodeChanged(node);
    return lending !== undefined || !this.state.config.sharedPartitions.includes(partition.name);
  }

  charged(node: Node, leaf: QueueAccount, sign: 1 | -1): void {
    this.sparePools.roomChanged(node);
    this.own.get(leaf.partition)?.charged(node, leaf, sign);
    if (this.lending.size > 0) this.lending.get(leaf.partition)?.charged(node, leaf, sign);
  }

  /** For when the asks are about to be cleared. The pools outlast that, so they must miss no change. */
  updatePools(node: Node): void {
    this.sparePools.roomChanged(node);
    for (const askIndexes of [this.own, this.lending])
      askIndexes.get(node.partition)?.fits.roomChanged(node, false);
  }

  touch(leaf: Queue): void {
    for (const { askIndex } of this.walks) askIndex.touch(accountOf(askIndex.partition, leaf));
  }

  private open(askIndexes: Map<Partition, PendingAskIndex>, partition: Partition): PendingAskIndex {
    const askIndex = new PendingAskIndex(this.state, partition, askIndexes === this.lending, this.isEligible);
    askIndex.fits.pool = this.sparePools.take(partition);
    askIndexes.set(partition, askIndex);
    for (const known of this.own.keys()) if (known.references === 0) this.own.delete(known);
    this.walks = [...this.walks, new QueueWalk(askIndex)]
      .filter((walk) => walk.askIndex.partition.references > 0)
      .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
    return askIndex;
  }
}
