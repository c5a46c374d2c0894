import type { Configuration } from '#lib/contracts';
import type { Tally } from './tally';

const percentScale = 10 ** 9;

/** The most that a queue may use of one key in a partition with that total, in thousandths. */
export function ceilingOf(config: Configuration, path: string, total: Tally, key: string): number {
  let [queue, over, under] = [config.root, BigInt(total.get(key) ?? 0), 1n];
  for (const name of path.split('.').slice(1)) {
    queue = queue.queues.find((child) => child.name === name)!;
    over *= BigInt(Math.round(('percent' in queue.max ? queue.max.percent : 100) * percentScale));
    under *= BigInt(100 * percentScale);
  }
  return Number(over / under);
}
