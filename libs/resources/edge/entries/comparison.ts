import { subtract } from './arithmetic';
import type { DeviceTable, Entries } from './entry';
import { isBound, normalise } from './normal-form';

export function equal(a: Entries, b: Entries, table: DeviceTable): boolean {
  return subtract(a, b, table)?.length === 0;
}

/**
 * Whether the bound entries of `a` fit in `b`, and each unbound one fits whole on some instance of what is
 * left. Two kinds may find room on different instances, so a placement needs this to hold, and more.
 */
export function lessThanOrEqual(a: Entries, b: Entries, table: DeviceTable): boolean {
  if (!isBound(b, table)) throw new RangeError('The right side of lessThanOrEqual must be wholly bound');
  const wanted = normalise(a, table);
  const bound = wanted.filter((entry) => entry.instance !== undefined);
  const unbound = wanted.filter((entry) => entry.instance === undefined);
  const left = subtract(b, bound, table);
  if (left === undefined) return false;
  return unbound.every(({ device, kind, quantity }) =>
    left.some((room) => room.device === device && room.kind === kind && room.quantity >= quantity),
  );
}
