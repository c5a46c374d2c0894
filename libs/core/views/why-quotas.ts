import { quote } from '#contracts/wire';
import { hoursSpent } from '#core/cluster/budgets';
import type { Cluster } from '#core/cluster/cluster';
import type { Task } from '#core/cluster/entities';
import type { Obstacle } from '#core/placement/diagnosis';
import { type OverBudget, budgetOverdrawnBy, budgetStopping } from '#core/placement/rules/budget';
import { wholeAskOf } from '#core/placement/rules/limit-hold';
import { type OverUserMax, userMaxBelowAsk } from '#core/placement/rules/user-max';
import { formatAmounts } from '#core/resources/amounts/format-amounts';
import { formatHours } from '#core/resources/amounts/format-hours';
import { scaleOf } from '#core/resources/kinds';
import type { ReadonlyVector } from '#core/resources/vector';
import { timeOf } from './page';

export function userMaxMessage(
  state: Cluster,
  task: Task,
  over: OverUserMax & { onFreeCards?: ReadonlyVector },
): string {
  const never = userMaxBelowAsk(state, task, wholeAskOf(task));
  const { cap, kind, used, max } = never ?? over;
  const show = (units: number): string =>
    formatAmounts({ [cap.resource]: units / scaleOf(state.kinds.list[kind]!) });
  const ask = (over.onFreeCards ?? wholeAskOf(task))[kind]!;
  const limit = `the userMax of ${show(max)} in ${cap.path}`;
  if (never) {
    const beside = ask > max ? '' : " beside the app's master";
    return `It needs ${show(ask)} at once${beside}, which is past ${limit} even if its user runs nothing else. It waits until that is raised, and holds up no other ask.`;
  }
  const outlook = over.onFreeCards
    ? ' That is what it would take of the devices that are free. On one of another size it would count for less.'
    : task.limitHolds?.some((hold) => hold.limit === 'user-max')
      ? " What the user's work gives back is kept for it."
      : '';
  return `User ${quote(task.app.user)} has ${show(used)}, and ${show(ask)} more would pass ${limit}.${outlook}`;
}

function spentText(state: Cluster, { budget, resource }: OverBudget, nowMs: number): string {
  const { queue, user, hours, per, renewsAtMs } = budget;
  const spent = formatHours(resource, hoursSpent(state, queue, user, nowMs)[resource]!);
  const whose =
    user === undefined
      ? `Queue ${queue.path} has spent ${spent} of its budget`
      : `User ${quote(user)} has spent ${spent} in ${queue.path}, of its userBudget`;
  return `${whose} of ${formatHours(resource, hours[resource]!)} of ${resource} a ${per}, which renews at ${timeOf(renewsAtMs)}.`;
}

export function budgetMessage(state: Cluster, over: OverBudget, nowMs: number): string {
  return `${spentText(state, over, nowMs)} Until then, nothing new starts that uses ${over.resource}.`;
}

/** For a task that waits for something else, while a budget of its own is spent too. */
export function spentBudgetNote(
  state: Cluster,
  task: Task,
  { code }: Obstacle,
  nowMs: number,
): string | undefined {
  if (code === 'budget') return undefined;
  const stopping = budgetStopping(task);
  if (stopping) return budgetMessage(state, stopping, nowMs);
  const over = budgetOverdrawnBy(task);
  return (
    over &&
    `${spentText(state, over, nowMs)} Until then it has no guarantee, and comes after all work that is within budget.`
  );
}
