import type { ReachedBudget } from '../reached-budgets';
import { passedUserMax } from '../rules/quotas';
import type { Ask, Situation } from './situation';

/** The budgets that may be spent in something that an ask uses. A GPU's share and memory imply each other. */
export function budgetsAgainst({ ledger }: Situation, { entry, whole }: Ask): ReachedBudget[] {
  const deviceOf = (name: string): string => name.split('.')[0]!;
  return ledger.reached
    .over(entry.queue, entry.user)
    .filter(({ resource }) => [...whole.keys()].some((name) => deviceOf(name) === deviceOf(resource)));
}

/** Whether it surely comes after every ask that is within budget. */
export function isOverdrawn(at: Situation, ask: Ask): boolean {
  return budgetsAgainst(at, ask).some(
    ({ borrows, isSure, resource }) => borrows && isSure && ask.whole.get(resource),
  );
}

/** Whether its quotas surely let an ask start now, with all its rights. */
export function passesQuotas(at: Situation, ask: Ask): boolean {
  const { ledger } = at;
  const claimed = [...ledger.holds.values()].filter(
    ({ claim, app, task }) => claim && (app !== ask.app || task !== ask.task),
  );
  return (
    budgetsAgainst(at, ask).length === 0 &&
    !passedUserMax(ledger, ask.entry, ask.whole, [...ledger.containers(), ...claimed])
  );
}

/** Whether they would once its user's other work had ended. */
export function everPassesQuotas(at: Situation, ask: Ask): boolean {
  const { ledger } = at;
  const master = ledger.containers().filter(({ app, task }) => app === ask.app && task === ask.entry.master);
  return budgetsAgainst(at, ask).length === 0 && !passedUserMax(ledger, ask.entry, ask.whole, master);
}

export function hasUserMax({ shares }: Situation, { entry }: Ask): boolean {
  return shares.levelsOf(entry.queue).some(({ rules }) => rules.userMax);
}
