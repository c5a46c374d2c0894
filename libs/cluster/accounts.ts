import { type ReadonlyVector, addTo, zeroVector } from '#lib/resources';
import type { Cluster } from './cluster';
import type { Account, Partition, Queue, UserAccount } from './entities';

export function partitionNamed(state: Cluster, name: string): Partition {
  let partition = state.partitions.get(name);
  if (!partition) {
    partition = {
      name,
      nodes: new Set(),
      total: zeroVector(),
      accounts: new Map(),
      references: 0,
      stale: true,
    };
    state.partitions.set(name, partition);
  }
  return partition;
}

export function releasePartition(state: Cluster, partition: Partition): void {
  if (--partition.references === 0) state.partitions.delete(partition.name);
}

/** Accounts are made on demand. An empty one is no fact, so reads may make them too. */
export function accountOf(partition: Partition, queue: Queue): Account {
  let account = partition.accounts.get(queue);
  if (!account) {
    account = {
      queue,
      partition,
      parent: queue.parent && accountOf(partition, queue.parent),
      used: zeroVector(),
      pending: zeroVector(),
      users: new Map(),
      guaranteed: zeroVector(),
      max: zeroVector(),
    };
    partition.accounts.set(queue, account);
  }
  return account;
}

/** Brings `guaranteed` and `max` of every queue in the partition up to date. */
export function entitle(state: Cluster, partition: Partition): void {
  if (!partition.stale) return;
  partition.stale = false;
  for (const queue of state.queues.values()) {
    const account = accountOf(partition, queue);
    account.guaranteed = partition.total.map((total) => queue.settings.capacity.partOf(total));
    account.max = partition.total.map((total) => queue.settings.maxCapacity.partOf(total));
  }
}

export function holdUserAccount(partition: Partition, queue: Queue, user: string): UserAccount {
  const leaf = accountOf(partition, queue);
  let account = leaf.users.get(user);
  if (!account) {
    account = { user, leaf, used: zeroVector(), pending: zeroVector(), references: 0 };
    leaf.users.set(user, account);
    partition.references++;
  }
  account.references++;
  return account;
}

export function releaseUserAccount(state: Cluster, account: UserAccount): void {
  if (--account.references > 0) return;
  account.leaf.users.delete(account.user);
  releasePartition(state, account.leaf.partition);
}

export function addUsed(account: UserAccount, vector: ReadonlyVector, times: number): void {
  addTo(account.used, vector, times);
  for (let above: Account | undefined = account.leaf; above; above = above.parent)
    addTo(above.used, vector, times);
}

export function addPending(account: UserAccount, vector: ReadonlyVector, times: number): void {
  addTo(account.pending, vector, times);
  for (let above: Account | undefined = account.leaf; above; above = above.parent)
    addTo(above.pending, vector, times);
}
