import type { Amounts, UsageRow } from '#contracts';
import { amountOf, isMemory, resourceName, shortQueue } from '../../parts/format';

const hundredths = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export const gpuParts = [
  ['used', 'Used'],
  ['unused', 'Unused'],
  ['unmeasured', 'Not measured'],
] as const;
export type GpuPart = (typeof gpuParts)[number][0];

/** As exact as the command line's table, and more so under 1. */
export const hoursText = (hours: number | undefined): string =>
  hours === undefined ? '–' : (hours < 1 ? threeDigits : hundredths).format(hours);

/** Memory is shown in GiB. */
export const sizeOf = (resource: string): number => (isMemory(resource) ? 1024 : 1);
export const unitOf = (resource: string): string =>
  `${isMemory(resource) ? 'GiB' : resourceName(resource).replace(/(?<=GPU|vCore)s$/, '')}-hours`;
export const hoursOf = (hours: Amounts, resource: string): number =>
  amountOf(hours, resource) / sizeOf(resource);

export const labelOf = (by: string, name: string): string =>
  by === 'queue' ? shortQueue(name) : name || 'No workflow';

/** A row of which nothing was measured has no figure for its use, which is not a zero. */
export function gpuHoursOf({ gpuHours }: UsageRow, part: GpuPart): number | undefined {
  return gpuHours && (part === 'unmeasured' || gpuHours.used + gpuHours.unused > 0)
    ? gpuHours[part]
    : undefined;
}

/** Undefined if no row has a figure. */
export function sumOf(rows: UsageRow[], valueOf: (row: UsageRow) => number | undefined): number | undefined {
  const values = rows.flatMap((row) => valueOf(row) ?? []);
  return values.length > 0 ? values.reduce((sum, value) => sum + value) : undefined;
}
