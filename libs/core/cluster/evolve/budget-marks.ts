import type { BudgetPeriod, BudgetReached } from '#contracts';
import { isSameJson } from '#core/collections/same-json';
import { amountOf } from '#core/resources/amounts/keys';
import { type BudgetMarks, budgetOf, completeSpending, markKey, markPercents } from '../budgets';
import type { Cluster } from '../cluster';
import type { Queue } from '../entities';
import { unitsAtMark, unitsSpent, wholeQueue } from '../spending';
import { impossible } from './impossible';

/** A budget that has become spent, or is so no longer. */
type Change = [queue: Queue, user: string | undefined];

/** Brings a queue's `spentBudgets` into line with the marks of one budget. */
export function indexMarks(state: Cluster, marks: BudgetMarks): Change[] {
  const queue = state.queues.get(marks.queue);
  if (!queue) return [];
  const [budget, before] = [budgetOf(queue, marks.user), queue.spentBudgets?.get(marks.user)];
  const user = marks.user === wholeQueue ? undefined : marks.user;
  const resources = [...marks.percents].flatMap(([name, percent]) => (percent === 100 ? name : [])).sort();
  if (budget && resources.length > 0) {
    const { hours, per, whenSpent = 'wait' } = budget;
    queue.spentBudgets ??= new Map();
    queue.spentBudgets.set(marks.user, {
      queue,
      user,
      resources,
      hours,
      per,
      whenSpent,
      renewsAtMs: marks.untilMs,
    });
  } else if (queue.spentBudgets?.delete(marks.user) && queue.spentBudgets.size === 0)
    queue.spentBudgets = undefined;
  return isSameJson(before?.resources ?? [], resources) ? [] : [[queue, user]];
}

export function notifyBudgetsChanged(state: Cluster, changes: Change[]): void {
  for (const change of changes) for (const watcher of state.watchers) watcher.budgetChanged?.(...change);
}

export function budgetReached(state: Cluster, event: BudgetReached): void {
  const { queue, user = wholeQueue, resource, percent, per, untilMs } = event;
  if (!budgetOf(state.queues.get(queue), user)) impossible(state, `${queue} has no such budget`);
  const key = markKey(queue, user);
  const marks = state.budgets.marks.get(key) ?? { queue, user, per, untilMs, percents: new Map() };
  marks.percents.set(resource, percent);
  state.budgets.marks.set(key, marks);
  notifyBudgetsChanged(state, indexMarks(state, marks));
}

function changeMarks(state: Cluster, change: (marks: BudgetMarks) => void): Change[] {
  return [...state.budgets.marks].flatMap(([key, marks]) => {
    change(marks);
    if (marks.percents.size === 0) state.budgets.marks.delete(key);
    return indexMarks(state, marks);
  });
}

export function clearMarks(state: Cluster, per: BudgetPeriod): Change[] {
  return changeMarks(state, (marks) => marks.per === per && marks.percents.clear());
}

/**
 * Lowers the marks that no longer hold, as when a budget is raised. While a period's usage is not all known they stay,
 * or a change of the zone would let all waiting work start.
 */
export function reviewMarks(state: Cluster, { keepsRemoved = false } = {}): Change[] {
  return changeMarks(state, (marks) => {
    const { percents, user } = marks;
    const queue = state.queues.get(marks.queue);
    if (!queue && keepsRemoved) return;
    const budget = budgetOf(queue, user);
    if (!budget) return percents.clear();
    marks.per = budget.per;
    marks.untilMs = state.budgets.periods.get(budget.per)?.untilMs ?? marks.untilMs;
    const spending = completeSpending(state, budget.per);
    const meter = spending?.meters.get(marks.queue)?.get(user);
    for (const [resource, reached] of percents) {
      const hours = amountOf(budget.hours, resource);
      const spent = spending ? unitsSpent(spending, meter, resource, state.atMs) : Infinity;
      const holds =
        hours && markPercents.findLast((one) => one <= reached && spent >= unitsAtMark(hours, one));
      if (holds) percents.set(resource, holds);
      else percents.delete(resource);
    }
  });
}
