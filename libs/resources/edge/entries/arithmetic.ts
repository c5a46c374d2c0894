import type { DeviceTable, Entries, Entry } from './entry';
import { byKey, normalise } from './normal-form';

// Everything here goes key by key: an unbound key and its bound siblings never mix.

export function add(a: Entries, b: Entries, table: DeviceTable): Entry[] {
  return normalise([...a, ...b], table);
}

/** All or nothing: undefined if `a` falls short in any key. */
export function subtract(a: Entries, b: Entries, table: DeviceTable): Entry[] | undefined {
  const left = byKey(a, table);
  for (const [key, taken] of byKey(b, table)) {
    const quantity = (left.get(key)?.quantity ?? 0) - taken.quantity;
    if (quantity < 0) return undefined;
    if (quantity === 0) left.delete(key);
    else left.set(key, { ...taken, quantity });
  }
  return [...left.values()];
}

/** The factor is a whole number, never negative. */
export function multiply(entries: Entries, factor: number, table: DeviceTable): Entry[] {
  const scaled = entries.map((entry) => ({ ...entry, quantity: entry.quantity * factor }));
  return normalise(scaled, table);
}

/** Covers the keys of either side. */
export function max(a: Entries, b: Entries, table: DeviceTable): Entry[] {
  const larger = byKey(a, table);
  for (const [key, entry] of byKey(b, table)) {
    if (entry.quantity > (larger.get(key)?.quantity ?? 0)) larger.set(key, entry);
  }
  return [...larger.values()];
}

/** Covers the keys that both sides have. */
export function min(a: Entries, b: Entries, table: DeviceTable): Entry[] {
  const others = byKey(b, table);
  return [...byKey(a, table)].flatMap(([key, entry]) => {
    const other = others.get(key);
    return other === undefined ? [] : [other.quantity < entry.quantity ? other : entry];
  });
}
