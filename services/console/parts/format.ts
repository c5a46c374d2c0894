import type { Amounts } from '#contracts';
import { formatSum, formatSums } from '#core/resources/amounts/format-amounts';

const precise = new Intl.NumberFormat('en', { maximumFractionDigits: 3 });
const rounded = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const dayAndTime = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});
const resourceNames = new Map([
  ['gpu', 'GPUs'],
  ['vcores', 'vCores'],
  ['memory', 'Memory'],
  ['gpu.memory', 'GPU memory'],
]);

export const number = (value: number): string => (value < 1 ? precise : rounded).format(value);
export const counted = (count: number, noun: string): string =>
  `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const time = (at: string | number): string => dayAndTime.format(new Date(at));
export const resourceName = (key: string): string => resourceNames.get(key) ?? key;
export const isMemory = (key: string): boolean => /(^|\.)memory$/.test(key);
export const shortQueue = (path: string): string => path.replace(/^root\./, '');

/** Users name resources, so one may be called `constructor`. */
export const amountOf = (some: Amounts | undefined, key: string): number =>
  some && Object.hasOwn(some, key) ? some[key]! : 0;

/** For a style: a part of a whole, as a percentage. */
export const portion = (part: number, whole: number): string =>
  `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)) : 0}%`;

/** One amount without its key, as the command line writes it. */
export const quantity = (key: string, amount: number): string =>
  amount === 0 ? '0' : formatSum(key, amount);

/** The resources in any of these, the scarcest first. */
export function resourcesOf(...all: Amounts[]): string[] {
  const keys = new Set(all.flatMap((some) => Object.keys(some)));
  return [...new Set([...resourceNames.keys(), ...keys])].filter((key) => keys.has(key));
}

/** As the command line writes them: `3.56 TiB, 2 vcores, 0.5 gpu`. */
export const amounts = (some: Amounts): string =>
  Object.values(some).some(Boolean) ? formatSums(some) : '–';

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const units = [
    ['d', 86_400],
    ['h', 3600],
    ['m', 60],
  ] as const;
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

/** Any JSON value, as it would stand in a line of YAML. */
export function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (value === null || value === undefined) return 'unset';
  if (typeof value !== 'object') return value === '' ? "''" : `${value as string | number | boolean}`;
  const pairs = Object.entries(value).map(([key, inner]) => `${key}: ${inline(inner)}`);
  return `{${pairs.join(', ')}}`;
}
