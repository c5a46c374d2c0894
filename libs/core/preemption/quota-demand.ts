import type { Cluster } from '#core/cluster/cluster';
import type { QueueAccount, Task, UserAccount } from '#core/cluster/entities';
import { isOverdrawn } from '#core/placement/rules/budget';
import { quotaAgainst } from '#core/placement/rules/quota';
import { leftUnderUserMax } from '#core/placement/rules/user-max';
import { type ReadonlyVector, type Vector, addTo, unitsAt } from '#core/resources/vector';

/** How many of a task's pending containers its user's caps allow, beside what is `counted` already. */
function allowedOf(state: Cluster, task: Task, counted: ReadonlyVector): number {
  if (quotaAgainst(state, task) || isOverdrawn(task)) return 0;
  const fitting = task.shape.vector.map((units, kind) =>
    units > 0
      ? Math.floor((leftUnderUserMax(state, task.app, kind) - unitsAt(counted, kind)) / units)
      : Infinity,
  );
  const allowed = Math.max(0, Math.min(task.pending, ...fitting));
  return task.record.gang && allowed < task.pending ? 0 : allowed;
}

/**
 * What each user of a leaf waits for and could have a guarantee for: not what a quota stops, and not what goes on past
 * a budget. A container that is left out is left out with all its resources.
 */
export function pendingWithinQuotas(state: Cluster, leaf: QueueAccount): Map<UserAccount, Vector> {
  const pending = new Map([...leaf.users.values()].map((account): [UserAccount, Vector] => [account, []]));
  const apps = [...leaf.queue.runnable].filter((app) => app.pending > 0);
  for (const { tasks } of apps.sort((a, b) => b.priority - a.priority || a.seq - b.seq)) {
    for (const task of tasks) {
      const counted = task.pending > 0 && pending.get(task.account!);
      if (counted) addTo(counted, task.shape.vector, allowedOf(state, task, counted));
    }
  }
  return pending;
}
