import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Queue, QueueAccount } from '#core/cluster/entities';
import { entitlementOf, ownMaxOf } from '#core/cluster/entitlement';
import { fairShareOf } from '#core/cluster/fair-share';
import { type ReadonlyVector, leftOf, memoryKind, unitsAt } from '#core/resources/vector';
import { isStoppedIn } from './budget';
import { hasQuotas } from './quota';
import { userLimitsIn } from './user-limit';
import { leftUnderUserMax } from './user-max';

function underMaxima(leaf: QueueAccount): ReadonlyVector {
  let room: ReadonlyVector = leaf.partition.total;
  for (let account: QueueAccount | undefined = leaf; account; account = account.parent) {
    const left = leftOf(entitlementOf(account).max, account.used);
    room = room.map((units, kind) => Math.min(units, unitsAt(left, kind)));
  }
  return room;
}

function underLimits(state: Cluster, app: App, leaf: QueueAccount): ReadonlyVector {
  const limit = userLimitsIn(state, leaf)?.(app.queueUser!) ?? [];
  const ofUser = leftOf(limit, leaf.users.get(app.user)?.used ?? []);
  return underMaxima(leaf).map((units, kind) =>
    state.calculator.stepDown(Math.min(units, ofUser[kind] ?? units), kind),
  );
}

/**
 * The share bounds only memory, unless the leaf's order is `fair`. Ancestors' maxima count only through the share.
 */
function underFairShare(state: Cluster, leaf: QueueAccount): ReadonlyVector {
  const share = fairShareOf(state, leaf);
  const bounds = (kind: number): boolean => kind === memoryKind || leaf.queue.settings.order === 'fair';
  const { partition, used } = leaf;
  const free = leftOf(partition.total, accountOf(partition, state.root).used);
  const room = leftOf(ownMaxOf(leaf), used).map((units, kind) => Math.min(units, unitsAt(free, kind)));
  return room.map((units, kind) =>
    bounds(kind) ? Math.min(units, Math.max(0, unitsAt(share, kind) - unitsAt(leaf.used, kind))) : units,
  );
}

function besideQuotas(state: Cluster, app: App, queue: Queue): ReadonlyVector {
  const partition = app.tasks.at(-1)?.account?.leaf.partition ?? state.partitions.get('')!;
  const leaf = accountOf(partition, queue);
  const room =
    state.config.headroom === 'limits' ? underLimits(state, app, leaf) : underFairShare(state, leaf);
  if (!state.calculator.memoryOnly) return room;
  // Kinds that are not counted are limited only by what the partition has free.
  return leftOf(partition.total, accountOf(partition, state.root).used).with(memoryKind, room[memoryKind]!);
}

/**
 * What an app may still expect to get, in the partition of its last task. It is a hint: a grant is possible even at
 * zero.
 */
export function headroomOf(state: Cluster, app: App): ReadonlyVector {
  if (!app.queue) return [];
  const room = besideQuotas(state, app, app.queue);
  if (!hasQuotas(app.queue)) return room;
  return room.map((units, kind) =>
    isStoppedIn(state, app, kind) ? 0 : Math.min(units, leftUnderUserMax(state, app, kind)),
  );
}
