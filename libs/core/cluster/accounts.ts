import { type ReadonlyVector, addTo, zeroVector } from '#core/resources/vector';
import type { Cluster } from './cluster';
import type { Partition, Queue, QueueAccount, QueueUser, UserAccount } from './entities';
import { recordPastUsage } from './past-usage';

export function emptyPartition(cluster: Cluster, name: string): Partition {
  return {
    cluster,
    name,
    nodes: new Set(),
    total: zeroVector(),
    accounts: new Map(),
    references: 0,
    entitlementCache: undefined,
  };
}

export function partitionNamed(state: Cluster, name: string): Partition {
  let partition = state.partitions.get(name);
  if (!partition) state.partitions.set(name, (partition = emptyPartition(state, name)));
  return partition;
}

export function releasePartition(state: Cluster, partition: Partition): void {
  if (--partition.references > 0) return;
  state.partitions.delete(partition.name);
  state.total = undefined;
}

/** Creates the account on first use. An empty account is not part of a snapshot, so a read may create one too. */
export function accountOf(partition: Partition, queue: Queue): QueueAccount {
  let account = partition.accounts.get(queue);
  if (!account) {
    account = {
      // What a grant reads comes first, so that it shares a cache line.
      queue,
      partition,
      parent: queue.parent && accountOf(partition, queue.parent),
      userSums: undefined,
      used: zeroVector(),
      pending: zeroVector(),
      users: new Map(),
      countedHolds: zeroVector(),
      held: zeroVector(),
      claimed: zeroVector(),
      limitHolds: [],
      admittedMasters: zeroVector(),
      runningMasters: zeroVector(),
      past: undefined,
      pastByUser: undefined,
      fairShare: [],
      fairShareVersion: -1,
    };
    partition.accounts.set(queue, account);
  }
  return account;
}

/** Most users ask in one partition of a leaf. A check of their limit then needs no lookup by name. */
export function userAccountIn(
  leaf: QueueAccount,
  { user, newestAccount }: QueueUser,
): UserAccount | undefined {
  return newestAccount?.leaf === leaf ? newestAccount : leaf.users.get(user);
}

export function retainUserAccount(partition: Partition, queueUser: QueueUser): UserAccount {
  const { user, queue } = queueUser;
  const leaf = accountOf(partition, queue);
  let account = userAccountIn(leaf, queueUser);
  if (!account) {
    account = {
      user,
      queueUser,
      leaf,
      references: 0,
      used: zeroVector(),
      pending: zeroVector(),
      countedHolds: zeroVector(),
      held: [],
      claimed: [],
      admittedMasters: zeroVector(),
    };
    leaf.users.set(user, account);
    queueUser.newestAccount = account;
    partition.references++;
  }
  account.references++;
  return account;
}

export function releaseUserAccount(state: Cluster, account: UserAccount): void {
  if (--account.references > 0) return;
  account.leaf.users.delete(account.user);
  if (account.queueUser.newestAccount === account) account.queueUser.newestAccount = undefined;
  releasePartition(state, account.leaf.partition);
}

export function addUsed(state: Cluster, account: UserAccount, vector: ReadonlyVector, times: number): void {
  if (state.tracksPastUsage) recordPastUsage(account, state.atMs);
  countUsed(account, vector, times);
}

/**
 * Changes the sums without recording past usage. Outside `evolve` it is only for trials, and must be undone at
 * once.
 */
export function countUsed(account: UserAccount, vector: ReadonlyVector, times: number): void {
  const { userSums } = account.leaf;
  userSums?.count(account, -1);
  addTo(account.used, vector, times);
  userSums?.count(account, 1);
  for (let above: QueueAccount | undefined = account.leaf; above; above = above.parent)
    addTo(above.used, vector, times);
}

export function addPending(account: UserAccount, vector: ReadonlyVector, times: number): void {
  addTo(account.pending, vector, times);
  for (let above: QueueAccount | undefined = account.leaf; above; above = above.parent)
    addTo(above.pending, vector, times);
}
