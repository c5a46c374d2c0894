import type { Amounts } from '#contracts';
import { inCanonicalOrder, parseKey } from './keys';
import { isMemory, thousandths, toThousandths } from './unit-system';

const largeUnits = [
  ['PiB', 2 ** 30],
  ['TiB', 2 ** 20],
  ['GiB', 2 ** 10],
] as const;

/** From here on, a number of MiB is too long to read at a glance. */
const roundedFromMiB = 10_000;

/** Exact, for an ask that is set against a limit: `4 GiB, 2 vcores, 0.5 gpu, 8 GiB gpu.memory`. */
export function formatAmounts(amounts: Amounts): string {
  return formatEach(amounts, formatQuantity);
}

/** For tables and totals: as `formatAmounts`, but 3735553 MiB reads `3.56 TiB`. */
export function formatSums(amounts: Amounts): string {
  return formatEach(amounts, formatSum);
}

function formatEach(amounts: Amounts, format: typeof formatQuantity): string {
  const parts = Object.entries(inCanonicalOrder(new Map(Object.entries(amounts)))).map(([key, amount]) => {
    const quantity = format(key, amount);
    if (key === 'memory') return quantity;
    return key === 'vcores' && quantity === '1' ? '1 vcore' : `${quantity} ${key}`;
  });
  return parts.join(', ') || 'nothing';
}

/** One amount without its key. */
export function formatQuantity(key: string, amount: number): string {
  if (!isMemory(parseKey(key))) return formatNumber(amount);
  // A larger unit is used only where two decimals are exact, so different amounts never read the same.
  const unit = largeUnits.find(([, size]) => amount >= size && amount % (size / 4) === 0);
  return unit === undefined ? `${formatNumber(amount)} MiB` : `${amount / unit[1]} ${unit[0]}`;
}

/** One sum without its key. A rounded one keeps both decimals, so `16.00 GiB` is not taken for `16 GiB`. */
export function formatSum(key: string, amount: number): string {
  if (!isMemory(parseKey(key))) return formatNumber(amount);
  if (amount < roundedFromMiB) return formatQuantity(key, amount < 10 ? amount : Math.round(amount));
  const [unit, size] = largeUnits.find(([, size]) => amount >= size)!;
  return `${amount % (size / 4) === 0 ? amount / size : (amount / size).toFixed(2)} ${unit}`;
}

function formatNumber(amount: number): string {
  return String(Number.isInteger(amount) ? amount : toThousandths(amount) / thousandths);
}
