import { parseKey } from '#core/resources/amounts/keys';
import { isMemory } from '#core/resources/amounts/unit-system';
import type { TimeZone } from '#core/time/time-zone';

export interface Unit {
  /** Such as `Memory (GiB)`. */
  title: string;
  /** Such as `Memory GiB-hours`. */
  hours: string;
  /** The amount that makes one unit. */
  size: number;
}

const names = new Map([
  ['memory', 'Memory'],
  ['vcores', 'Vcore'],
  ['gpu', 'GPU'],
  ['gpu.memory', 'GPU memory'],
]);

export function unitOf(kind: string): Unit {
  const name = names.get(kind) ?? kind;
  if (isMemory(parseKey(kind)))
    return { title: `${name} (GiB)`, hours: `${name} GiB\u2011hours`, size: 1024 };
  return { title: names.has(kind) ? `${name}s` : name, hours: `${name} hours`, size: 1 };
}

export function numberText(value: number, decimals = 0): string {
  return value.toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** To the two decimals of `allot audit usage`. */
export function hoursText(kind: string, hours: number): string {
  return numberText(Number((hours / unitOf(kind).size).toFixed(2)), 2);
}

/** Such as `2030-01-31 14:00:05`, by the zone's clocks. */
export function timeText(zone: TimeZone, atMs: number): string {
  return new Date(zone.localOf(atMs)).toISOString().slice(0, -5).replace('T', ' ');
}
