import type { Configuration } from '#contracts';
import { ceilingOf } from '../arithmetic/queue-ceiling';
import { type Level, queuesDownTo } from '../arithmetic/queue-rules';
import { userMaximaIn } from './user-sums';

interface Leaf {
  levels: Level[];
  allowedPartitions: string[] | undefined;
  userMaxima?: ReturnType<typeof userMaximaIn>;
  /** By partition and key. Exact fractions are slow, and a partition's total seldom changes. */
  ceilings: Map<string, { total: number; downward: number[] }>;
}

/** What one configuration allows each leaf. */
export class QueueLimits {
  private readonly leaves = new Map<string, Leaf>();

  constructor(readonly config: Configuration) {}

  mayUse(path: string, partition: string): boolean {
    const allowed = this.leaf(path).allowedPartitions;
    return partition === '' || !allowed || allowed.includes('*') || allowed.includes(partition);
  }

  /** The maximum of each queue from the root down to the leaf, in thousandths. */
  ceilings(path: string, partition: string, key: string, total: number): number[] {
    const { levels, ceilings } = this.leaf(path);
    const known = ceilings.get(`${partition} ${key}`);
    if (known?.total === total) return known.downward;
    const downward = levels.map((_, depth) =>
      ceilingOf(this.config, levels.slice(0, depth + 1), partition, key.replace('[]', ''), total),
    );
    ceilings.set(`${partition} ${key}`, { total, downward });
    return downward;
  }

  userMaxima(path: string): ReturnType<typeof userMaximaIn> {
    return (this.leaf(path).userMaxima ??= userMaximaIn(this.config, path));
  }

  forget(path: string): void {
    this.leaves.delete(path);
  }

  private leaf(path: string): Leaf {
    let leaf = this.leaves.get(path);
    if (leaf) return leaf;
    const levels = queuesDownTo(this.config, path);
    const { allowedPartitions } = levels.findLast(({ rules }) => rules.allowedPartitions)?.rules ?? {};
    this.leaves.set(path, (leaf = { levels, allowedPartitions, ceilings: new Map() }));
    return leaf;
  }
}
