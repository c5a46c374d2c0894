import { type SpentBudget, spentBudgetOf } from '#core/cluster/budgets';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container, Queue, Task } from '#core/cluster/entities';
import type { ReadonlyVector } from '#core/resources/vector';

// What a spent budget does to the work that uses its resource. Either nothing new starts or, with `whenSpent: borrow`,
// the work is *overdrawn*: it is served last, preempts nobody, and no guarantee protects it.

export interface OverBudget {
  budget: SpentBudget;
  resource: string;
}

export const hasBudgets = ({ settings }: Queue): boolean => settings.underBudget;

/** Of the spent budgets that bear on so much of an app's work, the one that renews last. */
function spentOn(
  { kinds }: Cluster,
  { queue, user }: App,
  vector: ReadonlyVector,
  whenSpent: SpentBudget['whenSpent'],
): OverBudget | undefined {
  let found: OverBudget | undefined;
  for (const budget of spentBudgetOf(queue!, user) ?? []) {
    if (budget.whenSpent !== whenSpent || budget.renewsAtMs <= (found?.budget.renewsAtMs ?? -Infinity))
      continue;
    const resource = budget.resources.find((name) =>
      vector.some((units, kind) => units > 0 && kinds.list[kind]!.name === name),
    );
    if (resource !== undefined) found = { budget, resource };
  }
  return found;
}

/** Where cards differ, an ask may use a resource on only some of them. It counts as using it. */
function spentOnTask(
  { app, account, shape }: Task,
  whenSpent: SpentBudget['whenSpent'],
): OverBudget | undefined {
  return hasBudgets(app.queue!)
    ? spentOn(account!.leaf.partition.cluster, app, shape.most ?? shape.vector, whenSpent)
    : undefined;
}

export const budgetStopping = (task: Task): OverBudget | undefined => spentOnTask(task, 'wait');

export const budgetOverdrawnBy = (task: Task): OverBudget | undefined => spentOnTask(task, 'borrow');

export const isOverdrawn = (task: Task): boolean => budgetOverdrawnBy(task) !== undefined;

export function runsOverdrawn({ task: { app }, account, shape }: Container): boolean {
  return (
    hasBudgets(app.queue!) &&
    spentOn(account!.leaf.partition.cluster, app, shape.vector, 'borrow') !== undefined
  );
}

/** Whether a budget lets an app start nothing that uses this kind. */
export function isStoppedIn({ kinds }: Cluster, { queue, user }: App, kind: number): boolean {
  return (spentBudgetOf(queue!, user) ?? []).some(
    ({ whenSpent, resources }) => whenSpent === 'wait' && resources.includes(kinds.list[kind]!.name),
  );
}
