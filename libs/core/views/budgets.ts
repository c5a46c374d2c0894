import type { Budget, BudgetView, QueueView } from '#contracts';
import { completeSpending, hoursSpent, timeZoneOf } from '#core/cluster/budgets';
import type { Cluster } from '#core/cluster/cluster';
import type { Queue } from '#core/cluster/entities';
import { wholeQueue } from '#core/cluster/spending';
import { mayAudit } from '#core/commands/access';
import { periodAt } from '#core/time/periods';
import { timeOf } from './page';

const maxUsersShown = 1000;

/** The scheduler may not have opened or renewed the period yet. */
function termsOf(state: Cluster, budget: Budget, nowMs: number): Omit<BudgetView, 'spent'> {
  const { hours, per, whenSpent = 'wait' } = budget;
  const spending = completeSpending(state, per);
  const { fromMs, untilMs } =
    spending && nowMs < spending.untilMs ? spending : periodAt(per, timeZoneOf(state), nowMs);
  const isWhole = spending && fromMs <= spending.untilMs;
  return { hours, per, whenSpent, renewsAt: timeOf(untilMs), partial: isWhole ? undefined : true };
}

/** As in `audit.usage`, only admins and auditors see what others have used. */
function usersShown(state: Cluster, queue: Queue, { per }: Budget, caller: string | undefined): string[] {
  if (caller !== undefined && !mayAudit(state, caller)) return [caller];
  const users = [...(state.budgets.periods.get(per)?.meters.get(queue.path)?.keys() ?? [])];
  return users
    .filter((user) => user !== wholeQueue)
    .sort()
    .slice(0, maxUsersShown);
}

export function budgetsOf(
  state: Cluster,
  queue: Queue,
  nowMs: number,
  caller: string | undefined,
): Pick<QueueView, 'budget' | 'userBudget'> {
  const { budget, userBudget } = queue.settings.written;
  const spentBy = (user?: string): Pick<BudgetView, 'spent'> => ({
    spent: hoursSpent(state, queue, user, nowMs),
  });
  return {
    ...(budget && { budget: { ...termsOf(state, budget, nowMs), ...spentBy() } }),
    ...(userBudget && {
      userBudget: {
        ...termsOf(state, userBudget, nowMs),
        users: Object.fromEntries(
          usersShown(state, queue, userBudget, caller).map((user) => [user, spentBy(user)]),
        ),
      },
    }),
  };
}
