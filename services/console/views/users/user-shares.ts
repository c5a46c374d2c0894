import type { Amounts, QueueView } from '#contracts';
import { amountOf } from '../../parts/format';

/** What one user has in one leaf and partition. */
export interface Share {
  queue: QueueView;
  partition: string;
  used: Amounts;
  pending: Amounts;
  held?: Amounts;
  limit?: Amounts;
}

export interface UserShares {
  name: string;
  shares: Share[];
}

/** The users who have work in a queue, or have spent some of a budget there. */
export function usersOf(queues: QueueView[]): UserShares[] {
  const users = new Map<string, Share[]>();
  const sharesOf = (name: string): Share[] => users.get(name) ?? users.set(name, []).get(name)!;
  for (const queue of queues) {
    for (const [partition, usage] of [['', queue] as const, ...Object.entries(queue.partitions)])
      for (const [name, has] of Object.entries(usage.users ?? {}))
        sharesOf(name).push({ queue, partition, ...has });
    Object.keys(queue.userBudget?.users ?? {}).forEach(sharesOf);
  }
  return [...users].map(([name, shares]) => ({ name, shares }));
}

export function sumOf(shares: Share[], field: 'used' | 'pending' | 'held'): Amounts {
  const sum: Amounts = {};
  for (const share of shares)
    for (const [key, amount] of Object.entries(share[field] ?? {})) sum[key] = amountOf(sum, key) + amount;
  return sum;
}
