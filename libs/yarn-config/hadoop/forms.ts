import type { Share } from '#lib/contracts';
import { limits } from '#lib/wire';
import type { Form } from './properties';

/** Java reads `12.5f` and `12.5d` as numbers too. */
function decimalWithin(text: string, least: number, most: number): number | undefined {
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[fd]?$/i.test(text) ? Number.parseFloat(text) : NaN;
  // Adding zero turns -0 into 0.
  return value >= least && value <= most ? value + 0 : undefined;
}

export function wholeNumber(least: number, most: number): Form<number> {
  return {
    expected: `a whole number from ${least} to ${most}, in digits alone`,
    parse: (text) => (/^[+-]?\d+$/.test(text) ? decimalWithin(text, least, most) : undefined),
  };
}

export const priority = wholeNumber(-limits.priority, limits.priority);

export const flag: Form<boolean> = {
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};

export const lowerCaseText: Form<string> = {
  expected: `at most ${limits.nameLength} characters`,
  parse: (text) => (text.toLowerCase().length <= limits.nameLength ? text.toLowerCase() : undefined),
};

/** The parts of a list, trimmed, without the empty ones. */
export function partsOf(text: string, separator = ','): string[] {
  return text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);
}

export const list: Form<string[]> = { expected: 'a list with commas', parse: (text) => partsOf(text) };

function percentOf(text: string): { percent: number } | undefined {
  const percent = decimalWithin(text.replace(/%$/, '').trim(), 0, 100);
  return percent === undefined ? undefined : { percent };
}

export const capacity: Form<Share> = {
  expected: 'a percent from 0 to 100 such as 12.5, or a weight up to 10000 such as 2w',
  parse: (text) => {
    if (!/w$/i.test(text)) return percentOf(text);
    const weight = decimalWithin(text.slice(0, -1).trim(), -1, 10_000);
    // -1w is YARN's way to say that no weight is set.
    if (weight === -1) return { percent: 0 };
    return weight === undefined || weight < 0 ? undefined : { weight };
  },
};

export const maximumCapacity: Form<{ percent: number }> = {
  expected: 'a percent from 0 to 100, or -1 for no limit',
  parse: (text) => (decimalWithin(text, -1, -1) === undefined ? percentOf(text) : { percent: 100 }),
};
