import type { Amounts } from '#contracts';
import { formatSums } from '#core/resources/amounts/format-amounts';

export function percent(fraction: number): string {
  return `${Number((fraction * 100).toFixed(2))}%`;
}

export function amounts(some: Amounts): string {
  return Object.keys(some).length === 0 ? '-' : formatSums(some);
}

/** The fraction in use of the resource that is used most. */
export function dominantShare(used: Amounts, total: Amounts): number {
  return Math.max(0, ...Object.entries(total).map(([key, all]) => (all > 0 ? (used[key] ?? 0) / all : 0)));
}

export function age(since: string, nowMs = Date.now()): string {
  const seconds = Math.max(0, (nowMs - Date.parse(since)) / 1000);
  const units = [
    ['d', 86_400],
    ['h', 3600],
    ['m', 60],
  ] as const;
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}
