import type { QueueView } from '#contracts';
import { budgetRowsOf } from '#core/resources/amounts/budget-rows';
import { table } from '../terminal/table';

/** What is left of each budget. Nothing where there are none. */
export function budgetLines(queues: QueueView[]): string[] {
  const rows = queues.flatMap((queue) =>
    budgetRowsOf(queue).map((row) => [
      queue.path,
      row.whose,
      row.resource,
      row.budget,
      row.spent,
      row.left,
      row.renewsAt,
    ]),
  );
  if (rows.length === 0) return [];
  return ['', ...table(['QUEUE', 'USER', 'RESOURCE', 'BUDGET', 'SPENT', 'LEFT', 'RENEWS'], rows)];
}
