import { countUsed } from '#core/cluster/accounts';
import type { Hold, QueueAccount } from '#core/cluster/entities';
import { addTo } from '#core/resources/vector';

/** Calls `read` with some holds' usage taken off the accounts, and then puts it back. */
export function withoutCountedHolds<Result>(holds: Hold[], read: () => Result): Result {
  const counted = holds.filter((hold) => hold.counted);
  const count = (sign: 1 | -1): void => {
    for (const { account, shape } of counted) {
      countUsed(account, shape.vector, sign);
      addTo(account.countedHolds, shape.vector, sign);
    }
  };
  count(-1);
  const result = read();
  count(1);
  return result;
}

/** The same for all of a leaf's holds. They raise its user limits, but may end for the very claim that relied on that. */
export function withoutHoldsIn<Result>(leaf: QueueAccount, read: () => Result): Result {
  if (!leaf.countedHolds.some((units) => units > 0)) return read();
  const holds = [...leaf.queue.runnable].flatMap((app) =>
    app.holds > 0 ? app.tasks.flatMap(({ holds }) => holds) : [],
  );
  return withoutCountedHolds(
    holds.filter(({ account }) => account.leaf === leaf),
    read,
  );
}
