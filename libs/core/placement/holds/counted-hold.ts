import { countUsed } from '#core/cluster/accounts';
import type { Hold } from '#core/cluster/entities';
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
