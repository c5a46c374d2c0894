import { queuesDownTo } from '#audit/verify/arithmetic/queue-rules';
import { type ResourceSums, byName } from '#audit/verify/arithmetic/resource-sums';
import type { AppEntry, Ledger } from '../ledger';
import { onClaim } from '../rule';

/** The queues whose `userMax` of a resource holds in a leaf: each that no queue below it on the way outbids. */
function cappersOf({ config }: Ledger, leaf: string, name: string): { path: string; max: number }[] {
  const stated = queuesDownTo(config, leaf).flatMap(({ path, rules }) => {
    const max = rules.userMax?.[name];
    return max === undefined ? [] : { path, max };
  });
  return stated.filter(({ max }, depth) => stated.slice(depth).every((below) => below.max <= max));
}

/** Says which `userMax` a user would be past with `more`, beside what is theirs of these occupants. */
export function passedUserMax(
  ledger: Ledger,
  { user, queue }: AppEntry,
  more: ResourceSums,
  occupants: { app: string; taken: ResourceSums }[],
): string | undefined {
  for (const [name, amount] of byName([more])) {
    for (const { path, max } of amount > 0 ? cappersOf(ledger, queue, name) : []) {
      const own = occupants.filter(({ app }) => {
        const other = ledger.apps.get(app)!;
        return other.user === user && cappersOf(ledger, other.queue, name).some((one) => one.path === path);
      });
      const used = amount + (byName(own.map(({ taken }) => taken)).get(name) ?? 0);
      if (used > max * 1000)
        return `${user} would have ${used / 1000} of ${name} in ${path}, past its userMax`;
    }
  }
  return undefined;
}

/**
 * No grant takes a user past a `userMax`, and they hold no more room than they could use beside what they run. A claim
 * may count on work of theirs that is about to end.
 */
export const userMax = onClaim((ledger, { event, app, taken }) => {
  if (event.type === 'container.granted') return passedUserMax(ledger, app, taken, ledger.containers());
  if (ledger.warnings.claims.has(event.cause)) return undefined;
  return passedUserMax(ledger, app, taken, [...ledger.containers(), ...ledger.holds.values()]);
});

/** What uses a resource whose budget is spent gets and holds nothing. If it may borrow, it still preempts nobody. */
export const spentBudget = onClaim((ledger, { event, app, taken }) => {
  const isClaim = event.type === 'hold.placed' && ledger.warnings.claims.has(event.cause);
  const spent = ledger.reached
    .over(app.queue, app.user)
    .find(
      ({ resource, borrows, isSure }) => isSure && (isClaim || !borrows) && byName([taken]).get(resource),
    );
  return spent && `its budget of ${spent.resource} is spent`;
});
