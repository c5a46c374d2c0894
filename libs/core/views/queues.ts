import type { Amounts, Answers, QueueUsage, QueueView } from '#contracts';
import { limits } from '#contracts/wire';
import { accountOf, emptyPartition } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { QueueAccount, Partition, Queue } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { divideShare, fairShareOf } from '#core/cluster/fair-share';
import { averageAt } from '#core/cluster/past-usage';
import { mastersIn, queueMasterLimit } from '#core/placement/rules/master-limit';
import { userLimitsIn } from '#core/placement/rules/user-limit';
import { type ReadonlyVector, leftOf } from '#core/resources/vector';
import { budgetsOf } from './budgets';
import { type Paging, page } from './page';
import { settingsOf } from './queue-settings';

/** Keeps one queue's entry within the size of a message, however many users it has. */
const maxUsersShown = 1000;

interface SteadyShares {
  partition: Partition;
  steadyShares: Map<QueueAccount, ReadonlyVector>;
}

const byName = <Value>([a]: [string, Value], [b]: [string, Value]): number => (a < b ? -1 : 1);

/** Only the parents of the queues on a page are divided, each once. */
function steadyShareOf(
  state: Cluster,
  account: QueueAccount,
  known: SteadyShares['steadyShares'],
): ReadonlyVector {
  const { parent, partition } = account;
  if (!parent) return partition.total;
  if (!known.has(account)) {
    const children = parent.queue.children.map((queue) => accountOf(partition, queue));
    divideShare(state, parent, steadyShareOf(state, parent, known), children).forEach((part, place) =>
      known.set(children[place]!, part),
    );
  }
  return known.get(account)!;
}

function leafUsageOf(state: Cluster, leaf: QueueAccount): Pick<QueueUsage, 'users' | 'masters'> {
  const { kinds } = state;
  const [limitOf, masterLimit] = [userLimitsIn(state, leaf), queueMasterLimit(state, leaf)];
  const users = [...leaf.users].sort(byName).slice(0, maxUsersShown);
  return {
    users: Object.fromEntries(
      users.map(([user, { used, countedHolds, pending, held, queueUser }]) => [
        user,
        {
          used: kinds.toAmounts(leftOf(used, countedHolds)),
          pending: kinds.toAmounts(pending),
          held: held.some((units) => units > 0) ? kinds.toAmounts(held) : undefined,
          limit: limitOf && kinds.toAmounts(limitOf(queueUser)),
        },
      ]),
    ),
    masters: {
      used: kinds.toAmounts(mastersIn(state, leaf)),
      limit: masterLimit && kinds.toAmounts(masterLimit),
    },
  };
}

function pastUsageOf(
  { kinds }: Cluster,
  account: QueueAccount,
  nowMs: number,
): Pick<QueueUsage, 'pastUsage' | 'pastUsageByUser'> {
  const { parent, written, leaf } = account.queue.settings;
  const [above, own] = [parent?.written.halfLife, leaf && written.halfLife];
  const shown = (past: QueueAccount['past'], used: ReadonlyVector, halfLife: number): Amounts =>
    kinds.toAmounts(averageAt(past, used, halfLife, nowMs).map(Math.round));
  const users = [...(account.pastByUser ?? [])].sort(byName).slice(0, maxUsersShown);
  return {
    ...(above && { pastUsage: shown(account.past, account.used, above) }),
    ...(own && {
      pastUsageByUser: Object.fromEntries(
        users.map(([user, past]) => [user, shown(past, account.users.get(user)?.used ?? [], own)]),
      ),
    }),
  };
}

function usageOf(
  state: Cluster,
  queue: Queue,
  { partition, steadyShares }: SteadyShares,
  nowMs: number,
): QueueUsage {
  const { kinds } = state;
  const account = accountOf(partition, queue);
  const { capacity, maxCapacity, guaranteed, max } = entitlementOf(account);
  return {
    capacity,
    maxCapacity,
    guaranteed: kinds.toAmounts(guaranteed),
    max: kinds.toAmounts(max),
    used: kinds.toAmounts(leftOf(account.used, account.countedHolds)),
    held: kinds.toAmounts(account.held),
    pending: kinds.toAmounts(account.pending),
    fairShare: kinds.toAmounts(fairShareOf(state, account)),
    steadyShare: kinds.toAmounts(steadyShareOf(state, account, steadyShares)),
    ...pastUsageOf(state, account, nowMs),
    ...(queue.settings.leaf && leafUsageOf(state, account)),
  };
}

/** The partitions that have nodes or asks, and those that only the configuration names. */
function partitionsOf(state: Cluster): Partition[] {
  const partitions = new Map(state.partitions);
  for (const { settings } of state.queues.values()) {
    for (const name of Object.keys(settings.written.partitions ?? {})) {
      if (!partitions.has(name)) partitions.set(name, emptyPartition(state, name));
    }
  }
  return [...partitions].sort(byName).map(([, partition]) => partition);
}

/** With no `caller`, as for a past moment, it has every user's spending. */
export function listQueues(
  state: Cluster,
  paging: Paging,
  nowMs = state.atMs,
  caller?: string,
): Answers['queue.list'] {
  const [unnamed, ...named] = partitionsOf(state).map((partition): SteadyShares => ({
    partition,
    steadyShares: new Map(),
  }));
  const { views, next } = page(paging, {
    items: state.queues.values(),
    maxBytes: limits.queuePageBytes,
    rank: (queue) => queue.settings.ordinal + 1,
    view: (queue): QueueView => ({
      path: queue.path,
      leaf: queue.settings.leaf,
      state: !queue.settings.stopped ? 'running' : queue.apps > 0 ? 'draining' : 'stopped',
      apps: queue.apps,
      settings: settingsOf(state, queue),
      ...budgetsOf(state, queue, nowMs, caller),
      ...usageOf(state, queue, unnamed!, nowMs),
      partitions: Object.fromEntries(
        named.map((shares) => [shares.partition.name, usageOf(state, queue, shares, nowMs)]),
      ),
    }),
  });
  return { queues: views, next };
}
