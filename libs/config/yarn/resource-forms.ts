import { type Amounts, builtInConfiguration } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { readAmounts } from '#core/resources/amounts/read-amounts';
import { decimalWithin, partsOf, strictInYarn } from './forms';
import type { Form } from './properties';

/** The native name of a resource type: `memory-mb` is `memory`, and `yarn.io/gpu` is `gpu`. */
export function kindOf(type: string): string | undefined {
  const last = type.slice(type.lastIndexOf('/') + 1).replaceAll('.', '-');
  try {
    const written = { [last.toLowerCase() === 'memory-mb' ? 'memory' : last]: 1 };
    return Object.keys(readAmounts(written, builtInConfiguration.devices, type))[0];
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** The largest amount of a resource that Allot can hold. Vcores and devices are kept in thousandths. */
export function maxOf(kind: string): number {
  const divisible = kind === 'vcores' || builtInConfiguration.devices.includes(kind);
  return Math.floor(limits.amountUnits / (divisible ? 1000 : 1));
}

/** Only memory has units. As in YARN, `G` is a power of ten and `Gi` one of two. */
export function quantityOf(kind: string, text: string): number | undefined {
  const [, digits = '', prefix, binary] = /^([\d.]+)\s*(?:([kmgtp])(i)?)?$/i.exec(text) ?? [];
  const number = decimalWithin(digits, 0, Number.MAX_SAFE_INTEGER);
  if (number === undefined || (prefix && kind !== 'memory')) return undefined;
  const scale = prefix ? (binary ? 1024 : 1000) ** ('kmgtp'.indexOf(prefix.toLowerCase()) + 1) / 2 ** 20 : 1;
  const amount = Math.floor(number * scale);
  return amount <= maxOf(kind) ? amount : undefined;
}

/** Reads `memory=4Gi,vcores=2`. Undefined if any part is wrong. */
export function resourcesOf<Value>(
  text: string,
  valueOf: (kind: string, text: string) => Value | undefined,
): Record<string, Value> | undefined {
  const values = new Map<string, Value>();
  for (const part of partsOf(text)) {
    const [type = '', written = '', ...extra] = part.split('=').map((side) => side.trim());
    const kind = kindOf(type);
    const value = kind && extra.length === 0 ? valueOf(kind, written) : undefined;
    if (!kind || value === undefined || values.size >= limits.kindsFromAsks) return undefined;
    values.set(kind, value);
  }
  return values.size > 0 ? Object.fromEntries(values) : undefined;
}

/** In a queue's maximum allocation, YARN's `M` and `G` are powers of two. */
export const resourceList: Form<Amounts> = strictInYarn(
  {
    expected: 'a list such as memory-mb=4096,vcores=2',
    parse: (text) => resourcesOf(text, (kind, amount) => quantityOf(kind, amount.replace(/[mg]$/i, '$&i'))),
    caution: (written) => {
      if (/\bmemory=\d+\s*(,|$)/.test(written)) return 'YARN would misread that as bytes, so write memory-mb';
      const whole = !written.trim() || (/\bmemory(-mb)?=/.test(written) && written.includes('vcores='));
      return whole ? undefined : 'YARN would misread what is left out as 0, so give memory-mb and vcores';
    },
  },
  /^\s*[a-z][\w./-]*=\d+\s?[mgMG]?(\s*,\s*[a-z][\w./-]*=\d+\s?[mgMG]?)*,*\s*$|^\s*$/,
  'write it as in memory-mb=4096,vcores=2',
);
