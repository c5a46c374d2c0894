import { sameKey, type DeviceTable, type Entries, type Entry, type EntryKey } from './entry';

export function getQuantity(entries: Entries, key: EntryKey, table: DeviceTable): number {
  return entries.find((entry) => sameKey(entry, key, table))?.quantity ?? 0;
}

/** An entry that is there keeps its place and its spelling, even at zero. */
export function setQuantity(entries: Entries, key: EntryKey, quantity: number, table: DeviceTable): Entry[] {
  const stored = entries.find((entry) => sameKey(entry, key, table));
  if (stored === undefined) return [...entries, { ...key, quantity }];
  return entries.map((entry) => (entry === stored ? { ...entry, quantity } : entry));
}
