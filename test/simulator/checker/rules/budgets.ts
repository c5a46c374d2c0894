import { byName } from '#audit/verify/arithmetic/resource-sums';
import { type EventRule, onGrant } from '../rule';
import { budgetsOver } from '../spending';

/** A mark states what its budget has really spent, and that has reached it. */
export const budgetMark: EventRule = ({ spending }, event) => {
  if (event.type !== 'budget.reached' || spending.isUnknown) return undefined;
  const { per, queue, user, resource, percent, hours, spent, atMs } = event;
  const real = spending.hours(per, queue, user, resource, atMs);
  const isTrue = Math.abs(real - spent) <= 1e-9 * (1 + real) && real >= (hours * percent) / 100 - 1e-9;
  return isTrue ? undefined : `${queue} has spent ${real} hours of ${resource}`;
};

/** No grant takes a resource of which a budget above it has nothing left, unless that budget may borrow. */
export const withinBudget = onGrant(({ config, spending }, { app, taken, event }) => {
  if (spending.isUnknown) return undefined;
  const spent = budgetsOver(config, app.queue, app.user).find(
    (over) =>
      over.budget.whenSpent !== 'borrow' &&
      spending.spentOf(over, event.atMs, 0).some((resource) => byName([taken]).get(resource)),
  );
  return spent && `a budget of ${spent.queue} is spent`;
});
