import type { ResourceSums } from '../arithmetic/resource-sums';
import type { AuditedApp } from './entries';
import type { Ledger } from './ledger';

/**
 * A `userMax` may fall below what a user has, but nothing that enters a leaf takes them past one. What moves from
 * another leaf is held only to those that did not count it there.
 */
export function userMaximumBreach(
  { limits, sums }: Ledger,
  { user }: AuditedApp,
  leaf: string,
  more: ResourceSums,
  from?: string,
): string | undefined {
  const maxima = limits.userMaxima(leaf);
  if (maxima.size === 0) return undefined;
  for (const [key, amount] of more) {
    const name = key.replace('[]', '');
    for (const [path, max] of maxima.get(name) ?? []) {
      const counts = (other: string): boolean => limits.userMaxima(other).get(name)?.has(path) === true;
      if (amount === 0 || (from !== undefined && counts(from))) continue;
      const used = sums.users
        .of(user)
        .reduce((total, [other, there]) => total + (counts(other) ? (there.get(key) ?? 0) : 0), amount);
      if (used > Math.round(max * 1000))
        return `it takes ${user} to ${used / 1000} of ${name} in ${path}, past its userMax of ${max}`;
    }
  }
  return undefined;
}
