import { z } from 'zod';
import {
  type Amounts,
  type MaxShare,
  type Percent,
  type Share,
  type Weight,
  writtenAmounts,
} from '#contracts';
import { Refusal } from '#contracts/wire';
import { readAmount } from '#core/resources/amounts/read-amount';
import { readAmounts } from '#core/resources/amounts/read-amounts';
import { readKey } from '#core/resources/amounts/read-key';
import { unitSystemOf } from '#core/resources/amounts/unit-system';
import { percent, readPercent, readWeight, refuse } from './values';

type Portion = number | Percent | Weight;
/** The letters that may end an amount, beside units of memory. */
type Suffixes = '' | '%' | '%w';

function readPortion(
  key: string,
  value: number | string,
  devices: string[],
  suffixes: Suffixes,
  isTotal: boolean,
): Portion {
  const text = String(value).trim();
  const suffix = text.slice(-1).toLowerCase();
  if (suffix === '' || !suffixes.includes(suffix)) {
    const parsed = readKey(key, devices, '');
    return readAmount(value, parsed, unitSystemOf(parsed, devices), `: ${key}`, isTotal);
  }
  const read = suffix === '%' ? readPercent(text) : readWeight(text);
  if (typeof read === 'string') throw new Refusal('invalid', `: ${key} ${read}`);
  return read;
}

/** Zeros stay, since a maximum of nothing differs from no maximum. */
function portions(devices: string[], suffixes: Suffixes, isTotal = true): z.ZodType<Record<string, Portion>> {
  const kindsOf = (keys: string[]): string[] =>
    Object.keys(readAmounts(Object.fromEntries(keys.map((key) => [key, 1])), devices, ''));
  return writtenAmounts.transform((written, context) => {
    try {
      if (kindsOf(Object.keys(written)).some((kind) => kind.includes('['))) {
        return refuse(context, 'holds for every instance of a device; write gpu, not gpu[0]');
      }
      return Object.fromEntries(
        Object.entries(written).map(([key, value]) => [
          kindsOf([key])[0]!,
          readPortion(key, value, devices, suffixes, isTotal),
        ]),
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return refuse(context, error.message.replace(/^: /, ''));
    }
  });
}

/** Of one container. */
export function amounts(devices: string[]): z.ZodType<Amounts> {
  return portions(devices, '', false) as z.ZodType<Amounts>;
}

/** Of many containers together. */
export function totals(devices: string[]): z.ZodType<Amounts> {
  return portions(devices, '') as z.ZodType<Amounts>;
}

export function positiveAmounts(devices: string[]): z.ZodType<Amounts> {
  return amounts(devices).refine(
    (read) => Object.values(read).every((amount) => amount > 0),
    'each amount must be above 0; leave a resource out to get its default',
  );
}

export function share(devices: string[]): z.ZodType<Share> {
  return z.union([
    percent(', or use weight for a share relative to the siblings'),
    portions(devices, '%w').transform((resources) => ({ resources })),
  ]);
}

export function ceiling(devices: string[]): z.ZodType<MaxShare> {
  return z.union([
    percent(" of the parent's maximum"),
    portions(devices, '%').transform((resources) => ({ resources }) as MaxShare),
  ]);
}
