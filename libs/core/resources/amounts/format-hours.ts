import { parseKey } from './keys';
import { isMemory } from './unit-system';

/** Resource-hours for people, without the resource's name. Memory is in GiB-hours. */
export function formatHours(resource: string, hours: number): string {
  const [value, unit] = isMemory(parseKey(resource)) ? [hours / 1024, 'GiB-h'] : [hours, 'h'];
  return `${Number(value >= 1 ? value.toFixed(2) : value.toPrecision(3))} ${unit}`;
}
