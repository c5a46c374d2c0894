import type { Amounts, BudgetView, QueueView } from '#contracts';
import { formatHours } from '#core/resources/amounts/format-hours';
import { table } from '../terminal/table';

type Terms = Omit<BudgetView, 'spent'>;

function rowsOf(path: string, whose: string, terms: Terms, spent: Amounts): string[][] {
  return Object.entries(terms.hours).map(([resource, hours]) => {
    const used = Object.hasOwn(spent, resource) ? spent[resource]! : 0;
    const none = terms.whenSpent === 'borrow' ? 'none, borrows' : 'none';
    return [
      path,
      whose,
      resource,
      `${formatHours(resource, hours)} a ${terms.per}`,
      formatHours(resource, used) + (terms.partial ? ' or more' : ''),
      used < hours ? formatHours(resource, hours - used) : none,
      terms.renewsAt,
    ];
  });
}

/** What is left of each budget. Nothing where there are none. */
export function budgetLines(queues: QueueView[]): string[] {
  const rows = queues.flatMap(({ path, budget, userBudget }) => {
    const whole = budget ? rowsOf(path, '(all)', budget, budget.spent) : [];
    if (!userBudget) return whole;
    const own = Object.entries(userBudget.users).flatMap(([user, { spent }]) =>
      rowsOf(path, user, userBudget, spent),
    );
    return [...whole, ...(own.length > 0 ? own : rowsOf(path, '(each)', userBudget, {}))];
  });
  if (rows.length === 0) return [];
  return ['', ...table(['QUEUE', 'USER', 'RESOURCE', 'BUDGET', 'SPENT', 'LEFT', 'RENEWS'], rows)];
}
