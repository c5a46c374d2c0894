import type { Cluster } from '#core/cluster/cluster';
import type { Queue, Task } from '#core/cluster/entities';
import { copiesOf } from '../gangs';
import { type OverBudget, budgetStopping, hasBudgets } from './budget';
import { type OverUserMax, overUserMaxToStart } from './user-max';

// A quota is a `userMax` or a budget. No room on any node would let an ask start that one of them stops, so such an ask
// holds nothing, withholds nothing and preempts nothing.

export type OverQuota = ({ code: 'user-max' } & OverUserMax) | ({ code: 'budget' } & OverBudget);

/** Whether a leaf's asks can differ by their user in what a quota allows them. */
export function hasQuotas(leaf: Queue): boolean {
  return leaf.settings.userCaps.length > 0 || hasBudgets(leaf);
}

/** The quota that forbids a task's next container, or its whole gang, on any card. */
export function quotaAgainst(state: Cluster, task: Task): OverQuota | undefined {
  if (!hasQuotas(task.app.queue!)) return undefined;
  const spent = budgetStopping(task);
  if (spent) return { code: 'budget', ...spent };
  const ask = task.shape.vector.map((units) => units * copiesOf(task));
  const over = overUserMaxToStart(state, task, ask);
  return over && { code: 'user-max', ...over };
}
