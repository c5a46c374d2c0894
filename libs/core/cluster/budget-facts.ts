import type { BudgetReached } from '#contracts';
import { type BudgetMarks, markKey } from './budgets';
import type { Cluster } from './cluster';
import { indexMarks } from './evolve/budget-marks';
import { type Spending, addToMeter, meterOf, metersIn } from './spending';

type MeterFacts = [
  queue: string,
  user: string,
  sinceMs: number,
  resources: [name: string, rate: number, sum: number][],
];

/** What a snapshot keeps of budgets. */
export interface BudgetFacts {
  periods: (Omit<Spending, 'meters'> & { meters: MeterFacts[] })[];
  marks: (Omit<BudgetMarks, 'percents'> & { percents: [string, BudgetReached['percent']][] })[];
}

function sortedBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Item[] {
  return [...items].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

const byName = ([name]: [string, unknown]): string => name;
const byOwner = ({ queue, user }: { queue: string; user: string }): string => markKey(queue, user);

export function budgetFacts({ budgets: { periods, marks } }: Cluster): BudgetFacts | undefined {
  if (periods.size + marks.size === 0) return undefined;
  return {
    periods: sortedBy(periods, byName).map(([per, spending]) => {
      const { seq, timeZone, fromMs, untilMs, partialAtMs, clockWasSet } = spending;
      const meters = sortedBy(metersIn(spending), byOwner).map(
        ({ queue, user, sinceMs, resources }): MeterFacts => [
          queue,
          user,
          sinceMs,
          sortedBy(resources, byName).map(([name, { rate, sum }]) => [name, rate, sum]),
        ],
      );
      return { seq, per, timeZone, fromMs, untilMs, partialAtMs, clockWasSet, meters };
    }),
    marks: sortedBy(marks.values(), byOwner).map(({ queue, user, per, untilMs, percents }) => ({
      queue,
      user,
      per,
      untilMs,
      percents: sortedBy(percents, byName),
    })),
  };
}

/** Call it after the containers are restored: the meters' rates count them already. */
export function restoreBudgets(state: Cluster, { periods, marks }: BudgetFacts): void {
  for (const { meters, ...facts } of periods) {
    const spending: Spending = { ...facts, meters: new Map() };
    state.budgets.periods.set(spending.per, spending);
    for (const [queue, user, sinceMs, resources] of meters) {
      const meter = meterOf(spending, queue, user, sinceMs);
      for (const entry of resources) addToMeter(meter, ...entry);
    }
  }
  for (const facts of marks) {
    const restored = { ...facts, percents: new Map(facts.percents) };
    state.budgets.marks.set(byOwner(facts), restored);
    indexMarks(state, restored);
  }
}
