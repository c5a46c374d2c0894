import type { Cluster } from '#core/cluster/cluster';
import type { App, Queue, Task } from '#core/cluster/entities';
import { unitsAt } from '#core/resources/vector';
import { copiesOf } from '../gangs';
import { type OverBudget, budgetStopping, hasBudgets } from './budget';
import { type OverUserMax, overUserMax, overUserMaxToStart } from './user-max';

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

/**
 * The quota that keeps an app at its gate, where it takes no place from other users. The limits on parallel apps keep one
 * that a budget lets start nothing. The master limit keeps a master that could not start, or whose user's admitted
 * masters fill their cap already.
 */
export function quotaAtGate(state: Cluster, app: App): OverQuota | undefined {
  const { queue, master, tasks, gate } = app;
  if (!hasQuotas(queue!)) return undefined;
  if (gate === 'app-limit') {
    const spent = (master ? [master] : tasks.filter(({ pending }) => pending > 0)).map(budgetStopping);
    return spent[0] && spent.every(Boolean) ? { code: 'budget', ...spent[0] } : undefined;
  }
  if (gate !== 'master-limit') return undefined;
  const over = overUserMax(state, app, master!.shape.vector, (user, kind) =>
    unitsAt(user.admittedMasters, kind),
  );
  return quotaAgainst(state, master!) ?? (over && { code: 'user-max', ...over });
}
