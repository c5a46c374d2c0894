import { addTo } from '#core/resources/vector';
import { userAccountIn } from '../accounts';
import type { Cluster } from '../cluster';
import type { App, QueueUser, Queue } from '../entities';
import { hasEnded } from '../tasks';

// The counts of apps and users in each queue, on which user limits and admission depend.

export function userWeightOf({ queue, user }: QueueUser): number {
  return queue.settings.userWeights.get(user) ?? 1;
}

const thousandthsOf = (queueUser: QueueUser): number => Math.round(userWeightOf(queueUser) * 1000);

export function reweighUsers(queue: Queue): void {
  queue.activeWeight = 0;
  for (const queueUser of queue.users.values())
    if (queueUser.asking > 0) queue.activeWeight += thousandthsOf(queueUser);
}

export function joinQueue(app: App, leaf: Queue): void {
  let queueUser = leaf.users.get(app.user);
  if (!queueUser) {
    queueUser = {
      user: app.user,
      queue: leaf,
      newestAccount: undefined,
      apps: 0,
      awaitingMaster: 0,
      admitted: 0,
      asking: 0,
    };
    leaf.users.set(app.user, queueUser);
    app.owner.queueUsers.add(queueUser);
  }
  queueUser.apps++;
  app.owner.liveApps++;
  app.queueUser = queueUser;
  app.queue = leaf;
  app.queuePath = leaf.path;
  for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) queue.apps++;
}

export function leaveQueue(state: Cluster, app: App): void {
  const queueUser = app.queueUser!;
  app.owner.liveApps--;
  if (--queueUser.apps === 0) {
    queueUser.queue.users.delete(queueUser.user);
    app.owner.queueUsers.delete(queueUser);
  }
  for (let queue = app.queue; queue; queue = queue.parent) {
    if (--queue.apps === 0 && queue.settings.autoCreated)
      state.autoCreated.get(queue.path)!.emptySinceMs = state.atMs;
  }
  app.queueUser = app.queue = undefined;
}

/**
 * Adds an app to (1) or removes it from (-1) the counts that depend on its gate. Call with -1 before a change and 1
 * after.
 */
export function countRunnable(state: Cluster, app: App, sign: 1 | -1): void {
  const { queueUser, gate, master } = app;
  if (!queueUser || hasEnded(app) || gate === 'app-limit' || gate === 'dependency') return;
  app.owner.runnableApps += sign;
  if (sign > 0) queueUser.queue.runnable.add(app);
  else queueUser.queue.runnable.delete(app);
  for (let queue = app.queue; queue; queue = queue.parent) {
    if (queue.runnableApps === (sign > 0 ? 0 : 1)) state.sharesVersion++;
    queue.runnableApps += sign;
  }
  if (gate) {
    queueUser.awaitingMaster += sign;
    return;
  }
  queueUser.admitted += sign;
  if (!master) return;
  addTo(master.account!.admittedMasters, master.shape.vector, sign);
  addTo(master.account!.leaf.admittedMasters, master.shape.vector, sign);
}

/** Call when an app's gate, or whether it has anything pending, may have changed. */
export function updateAsking(state: Cluster, app: App): void {
  const asking = app.pending > 0 && app.gate === undefined;
  if (asking === app.asking) return;
  app.asking = asking;
  const [queueUser, sign] = [app.queueUser!, asking ? 1 : -1];
  if ((queueUser.asking += sign) !== Number(asking)) return;
  const { queue } = queueUser;
  queue.activeUsers += sign;
  queue.activeWeight += sign * thousandthsOf(queueUser);
  for (const partition of state.partitions.values()) {
    const leaf = partition.accounts.get(queue);
    const account = leaf?.userSums && userAccountIn(leaf, queueUser);
    if (account) addTo(leaf.userSums!.active, account.used, sign);
  }
  for (const watcher of state.watchers) watcher.activityChanged?.(queue);
}
