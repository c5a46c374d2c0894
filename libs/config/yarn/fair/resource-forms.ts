import type { Amounts, Percent } from '#contracts';
import { decimalWithin, partsOf } from '../forms';
import type { Form } from '../properties';
import { maxOf, resourcesOf } from '../resource-forms';

/** Amounts, or percents of the cluster: one for all kinds, or one for each. */
export type Resources = { amounts: Amounts } | Percent | { percents: Record<string, Percent> };

const number = String.raw`(\d+(?:\.\d*)?)`;
const percentPattern = new RegExp(String.raw`^${number}\s*%$`);
const amountPair = new RegExp(String.raw`^${number}\s*(mb|vcores)\s*(?:,\s*)?${number}\s*(mb|vcores)\s*,?$`);
const percentOfKind = new RegExp(String.raw`^${number}\s*%\s*(memory|cpu)$`);

function percentOf(text: string): Percent | undefined {
  const percent = decimalWithin(percentPattern.exec(text)?.[1] ?? '', 0, Number.MAX_VALUE);
  return percent === undefined ? undefined : { percent: Math.min(percent, 100) };
}

/** `memory-mb=1024, vcores=2`, or the same with percents throughout. */
function named(text: string): Resources | undefined {
  if (text.includes('%')) {
    const percents = resourcesOf(text, (_kind, written) => percentOf(written));
    return percents && { percents };
  }
  const amounts = resourcesOf(text, (_kind, written) =>
    /^\+?\d+$/.test(written) ? Number(written) : undefined,
  );
  return amounts && { amounts };
}

/** `50%`, or `40% memory, 60% cpu`. */
function percents(text: string): Resources | undefined {
  if (partsOf(text).length === 1) return percentOf(partsOf(text)[0]!);
  const parts = [...new Set(partsOf(text))];
  const found = parts.map((part) => percentOfKind.exec(part));
  const [memory, vcores] = ['memory', 'cpu'].map((word) =>
    percentOf(`${found.find((match) => match?.[2] === word)?.[1]}%`),
  );
  return parts.length === 2 && memory && vcores ? { percents: { memory, vcores } } : undefined;
}

/** `1024 mb, 2 vcores`, in either order, with or without the comma. */
function pair(text: string): Resources | undefined {
  const [, first, firstUnit, second, secondUnit] = amountPair.exec(partsOf(text).join()) ?? [];
  if (firstUnit === secondUnit) return undefined;
  const [memory, vcores] = firstUnit === 'mb' ? [first, second] : [second, first];
  return { amounts: { memory: Math.floor(Number(memory)), vcores: Math.floor(Number(vcores)) } };
}

export const resources: Form<Resources> = {
  expected:
    'such as "4096 mb, 2 vcores" (both, and no gb), "memory-mb=4096, vcores=2", "50%", "40% memory, 60% cpu" or "memory-mb=40%, vcores=60%"',
  parse: (text) =>
    text.includes('=') ? named(text) : (text.includes('%') ? percents : pair)(text.toLowerCase()),
  caution: (text) =>
    text.includes('=') && /(^|,)\s*(,\s*\w|MEMORY|VCORES|Memory|Vcores|memory\s*=)|^,/.test(text)
      ? 'YARN would refuse that, so write it as in "memory-mb=4096, vcores=2"'
      : undefined,
};

/** People write Java's largest numbers for no maximum. */
export function binding(amounts: Amounts): Amounts {
  return Object.fromEntries(Object.entries(amounts).filter(([kind, amount]) => amount <= maxOf(kind)));
}
