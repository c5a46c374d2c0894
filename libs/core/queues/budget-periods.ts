import type { BudgetPeriod, Configuration, QueueTemplate } from '#contracts';

function periodsUnder(rules: QueueTemplate & { queues?: QueueTemplate[] }): BudgetPeriod[] {
  const { budget, userBudget, autoCreate, queues = [] } = rules;
  const below = autoCreate ? [...queues, autoCreate.leaf, autoCreate.parent] : queues;
  return [budget?.per ?? [], userBudget?.per ?? [], below.flatMap(periodsUnder)].flat();
}

/** The periods that a configuration's budgets name, those of queues that are yet to be created included. */
export function budgetPeriodsOf({ root }: Configuration): BudgetPeriod[] {
  return [...new Set(periodsUnder(root))].sort();
}
