import type { Amounts } from './fields';
import type { BudgetPeriod } from './queue-configuration';

/** A queue's `budget`. Hours are amount times hours, and those of memory are MiB-hours. */
export interface BudgetView {
  hours: Amounts;
  per: BudgetPeriod;
  whenSpent: 'wait' | 'borrow';
  /** Of each resource in `hours`. Running work goes on, so it may be more. */
  spent: Amounts;
  renewsAt: string;
  /** What was used earlier in the period is still being added up, so more may be spent than is shown. */
  partial?: true;
}

/** A queue's `userBudget`. */
export interface UserBudgetView extends Omit<BudgetView, 'spent'> {
  /** The caller alone or, for an admin or an auditor, those who have used the queue in this period. */
  users: Record<string, { spent: Amounts }>;
}
