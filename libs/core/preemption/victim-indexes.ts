import type { Partition } from '#core/cluster/entities';
import { VictimIndex } from './victim-index';

/** The indexes that one round leaves to the next: one for each partition in which victims were searched for. */
export class VictimIndexes {
  private readonly kept = new Map<Partition, VictimIndex>();
  /** Those that the present round has brought up to date. */
  private readonly current = new Set<Partition>();

  /** Whether the present round is between two slices of indexing. */
  isIndexing = false;

  startRound(): void {
    this.isIndexing = false;
    this.current.clear();
  }

  /** Call after a round that ran to its end. */
  dropUnused(): void {
    for (const partition of this.kept.keys()) if (!this.current.has(partition)) this.kept.delete(partition);
  }

  /** Run it to its end before the partition's index is read. A round may stop wherever it yields. */
  *catchUp(partition: Partition): Generator<undefined> {
    if (this.current.has(partition)) return;
    if (!this.kept.has(partition)) this.kept.set(partition, new VictimIndex(partition));
    this.isIndexing = true;
    yield* this.of(partition).catchUp();
    this.isIndexing = false;
    this.current.add(partition);
  }

  of(partition: Partition): VictimIndex {
    return this.kept.get(partition)!;
  }
}
