import type { Amounts, Budget, BudgetPeriod, BudgetReached } from '#contracts';
import type { Cluster } from './cluster';
import type { Queue } from './entities';
import { type Meter, type Spending, unitsPerHour, unitsSpent, wholeQueue } from './spending';

/** The percents of a budget at which an event is written. */
export const markPercents = [80, 100] as const;

/** How far one budget has been reported as spent, in this period. */
export interface BudgetMarks {
  readonly queue: string;
  readonly user: string;
  per: BudgetPeriod;
  untilMs: number;
  /** By resource. */
  readonly percents: Map<string, BudgetReached['percent']>;
}

/** A budget of which at least one resource has reached 100%. */
export interface SpentBudget {
  readonly queue: Queue;
  /** Set for a `userBudget`. */
  readonly user: string | undefined;
  /** The names of the resources that are spent, sorted. */
  readonly resources: readonly string[];
  /** The whole budget, with the resources that are not spent. */
  readonly hours: Amounts;
  readonly per: BudgetPeriod;
  readonly whenSpent: 'wait' | 'borrow';
  readonly renewsAtMs: number;
}

/** The part of the state that budgets need. It is empty while the configuration has none. */
export class Budgets {
  /** The periods that the configuration's budgets name, those of templates included. */
  wanted: BudgetPeriod[] = [];
  readonly periods = new Map<BudgetPeriod, Spending>();
  /** By `markKey`. A queue that was removed for standing empty keeps its own, in case it comes back. */
  readonly marks = new Map<string, BudgetMarks>();
  /**
   * For the scheduler's timers, and no part of a snapshot: a number that rises when all of them are out of date, and
   * the meters that have changed since. The timers empty this map.
   */
  version = 0;
  readonly touched = new Map<Meter, Spending>();
}

export const markKey = (queue: string, user: string): string => `${queue} ${user}`;

export function budgetOf(queue: Queue | undefined, user: string): Budget | undefined {
  return queue?.settings.written[user === wholeQueue ? 'budget' : 'userBudget'];
}

export function timeZoneOf({ config }: Cluster): string {
  return config.timeZone ?? 'UTC';
}

/** False if the period must be opened again, since the zone or the log's time has changed. */
export function isCurrent(state: Cluster, spending: Spending): boolean {
  return !spending.clockWasSet && spending.timeZone === timeZoneOf(state);
}

/** The usage of a period, if all of it is known. */
export function completeSpending(state: Cluster, per: BudgetPeriod): Spending | undefined {
  const spending = state.budgets.periods.get(per);
  return spending && spending.partialAtMs === undefined && isCurrent(state, spending) ? spending : undefined;
}

/**
 * The spent budgets that apply to a user's work in a leaf, from the leaf upwards, or undefined if there are none. It
 * goes by the log's `budget.reached` events and not by the clock, so only `evolve` changes the answer.
 */
export function spentBudgetOf(leaf: Queue, user: string): SpentBudget[] | undefined {
  let found: SpentBudget[] | undefined;
  for (let queue: Queue | undefined = leaf; queue?.settings.underBudget; queue = queue.parent) {
    if (!queue.spentBudgets) continue;
    const [whole, own] = [queue.spentBudgets.get(wholeQueue), queue.spentBudgets.get(user)];
    if (whole) (found ??= []).push(whole);
    if (own) (found ??= []).push(own);
  }
  return found;
}

/** The hours that a queue's `budget`, or a user's `userBudget` there, has spent by a time, of each resource that it names. */
export function hoursSpent(state: Cluster, queue: Queue, user: string | undefined, nowMs: number): Amounts {
  const budget = budgetOf(queue, user ?? wholeQueue);
  const spending = budget && state.budgets.periods.get(budget.per);
  const meter = spending?.meters.get(queue.path)?.get(user ?? wholeQueue);
  return Object.fromEntries(
    Object.keys(budget?.hours ?? {}).map((resource) => [
      resource,
      spending ? unitsSpent(spending, meter, resource, nowMs) / unitsPerHour : 0,
    ]),
  );
}

/** When the last period ends in which a budget has reached a mark. Zero if none has. */
export function lastRenewalMs({ budgets: { marks, periods } }: Cluster): number {
  return marks.size === 0 ? 0 : Math.max(0, ...[...periods.values()].map(({ untilMs }) => untilMs));
}
