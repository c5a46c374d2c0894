import type { ReactNode } from 'react';
import type { QueueView } from '#contracts';
import { type BudgetRow, budgetRowsOf, eachUser, wholeQueue } from '#core/resources/amounts/budget-rows';
import { Meter, Table } from '../../parts/details';
import { resourceName, time } from '../../parts/format';
import type { Column } from '../../parts/grid';
import { QueueLink, UserLink } from '../../parts/link';
import { Section } from '../../parts/page';
import type { Branch } from './tree';

/** Of the queue's own budget, the resource that is nearest to being spent. */
function tightestOf(queue: QueueView): BudgetRow | undefined {
  return budgetRowsOf({ ...queue, userBudget: undefined }).sort((a, b) => b.partSpent - a.partSpent)[0];
}

export const budgetColumn: Column<Branch> = {
  title: 'Budget left',
  sortKey: 'budget',
  width: [150],
  minor: true,
  sortBy: ({ queue }) => (queue.budget ? -(tightestOf(queue)?.partSpent ?? 0) : undefined),
  cell: ({ queue }): ReactNode => {
    const row = queue.budget && tightestOf(queue);
    return (
      row && (
        <div className="metered" title={`${row.spent} of ${row.budget} spent; renews ${time(row.renewsAt)}`}>
          {resourceName(row.resource)}: {row.left}
          <Meter used={1 - row.partSpent} total={1} />
        </div>
      )
    );
  },
};

function Whose({ whose }: BudgetRow): ReactNode {
  if (whose === wholeQueue) return 'All users';
  return whose === eachUser ? 'Each user' : <UserLink name={whose} />;
}

/** `line` is a queue and those above it, whose budgets bind it too. */
export function Budgets({ line }: { line: QueueView[] }): ReactNode {
  const budgeted = line.filter(({ budget, userBudget }) => budget ?? userBudget);
  if (budgeted.length === 0) return null;
  return (
    <Section title="Budgets">
      {budgeted.map((queue) => (
        <div key={queue.path}>
          {queue !== line[0] && (
            <h4>
              Shared within <QueueLink path={queue.path} />
            </h4>
          )}
          <Table
            head={['For', 'Resource', 'Budget', 'Spent', 'Left', 'Renews']}
            rows={budgetRowsOf(queue).map((row) => [
              <Whose {...row} />,
              resourceName(row.resource),
              row.budget,
              row.spent,
              row.left,
              time(row.renewsAt),
            ])}
          />
        </div>
      ))}
    </Section>
  );
}
