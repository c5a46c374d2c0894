import { identity, instanceCount, type DeviceTable, type Entries, type EntryKey } from './entry';

export function isValidKey({ device, instance = 0 }: EntryKey, table: DeviceTable): boolean {
  return Number.isInteger(instance) && instance >= 0 && instance < instanceCount(device, table);
}

/** Keys count as repeated only when spelled alike, so an unbound key may stand beside its bound siblings. */
export function isValid(entries: Entries, table: DeviceTable): boolean {
  return (
    entries.every(({ quantity }) => Number.isSafeInteger(quantity) && quantity >= 0) &&
    entries.every((entry) => isValidKey(entry, table)) &&
    new Set(entries.map(identity)).size === entries.length
  );
}

/** An override may change quantities and instances, but may not bring a new kind to a device. */
export function isValidOverride(base: Entries, override: Entries): boolean {
  const known = new Set(base.map(({ device, kind }) => identity({ device, kind })));
  return override.every(({ device, kind }) => known.has(identity({ device, kind })));
}
