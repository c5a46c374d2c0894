import type { Amounts, BudgetView, QueueView } from '#contracts';
import { formatHours } from './format-hours';

export const [wholeQueue, eachUser] = ['(all)', '(each)'];

/** One resource of one budget, as people read it. */
export interface BudgetRow {
  /** A user, `wholeQueue`, or `eachUser` while nobody has spent anything. */
  whose: string;
  resource: string;
  budget: string;
  spent: string;
  left: string;
  renewsAt: string;
  /** From 0 to 1. */
  partSpent: number;
}

function rowsOf(whose: string, terms: Omit<BudgetView, 'spent'>, spent: Amounts): BudgetRow[] {
  return Object.entries(terms.hours).map(([resource, hours]) => {
    const used = Object.hasOwn(spent, resource) ? spent[resource]! : 0;
    const none = terms.whenSpent === 'borrow' ? 'none, borrows' : 'none';
    return {
      whose,
      resource,
      budget: `${formatHours(resource, hours)} a ${terms.per}`,
      spent: formatHours(resource, used) + (terms.partial ? ' or more' : ''),
      left: used < hours ? formatHours(resource, hours - used) : none,
      renewsAt: terms.renewsAt,
      partSpent: used < hours ? used / hours : 1,
    };
  });
}

/** What is left of a queue's budget, and of each user's in it. */
export function budgetRowsOf({ budget, userBudget }: Pick<QueueView, 'budget' | 'userBudget'>): BudgetRow[] {
  const whole = budget ? rowsOf(wholeQueue, budget, budget.spent) : [];
  if (!userBudget) return whole;
  const own = Object.entries(userBudget.users).flatMap(([user, { spent }]) =>
    rowsOf(user, userBudget, spent),
  );
  return [...whole, ...(own.length > 0 ? own : rowsOf(eachUser, userBudget, {}))];
}
