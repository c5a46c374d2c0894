import type { MaxShare, Percent, Share, Weight } from '#contracts';
import { decimalWithin } from '../forms';
import type { Form } from '../properties';
import { quantityOf, resourcesOf } from '../resource-forms';

const float = String.raw`[+-]?([\d.]+([eE][+-]?\d+)?|0[xX][\da-fA-F.]+[pP][+-]?\d+|Infinity)[fFdD]?`;
const entry = String.raw`(?!memory-mb)[a-z][\w./-]*=(\d+(k|[MGTP]|[KMGTP]i)?|[\d.]+[%w])`;
const yarnSpelling = new RegExp(String.raw`^(\s*${float}\s*|[\d.]+w|-1w|\[ *${entry}(, *${entry})*\])$`);

function caution(written: string): string | undefined {
  return yarnSpelling.test(written)
    ? undefined
    : 'YARN would refuse or misread that, so write it as in 12.5, 2w or [memory=4Gi,vcores=2], with no spaces';
}

function percentOf(text: string): Percent | undefined {
  const percent = decimalWithin(text.replace(/%$/, '').trim(), 0, 100);
  return percent === undefined ? undefined : { percent };
}

function weightOf(text: string): Weight | undefined {
  const weight = decimalWithin(text.slice(0, -1).trim(), 0, 10_000);
  return weight === undefined ? undefined : { weight };
}

function amountOf(kind: string, text: string): number | Percent | undefined {
  return text.endsWith('%') ? percentOf(text) : quantityOf(kind, text);
}

function isVector(text: string): boolean {
  return text.startsWith('[') && text.endsWith(']');
}

function vectorShareOf(text: string): Share | undefined {
  const resources = resourcesOf(text.slice(1, -1), (kind, amount) =>
    /w$/i.test(amount) ? weightOf(amount) : amountOf(kind, amount),
  );
  if (!resources) return undefined;
  const { memory, vcores } = resources;
  const alike = Object.values(resources).every((amount) => JSON.stringify(amount) === JSON.stringify(memory));
  return alike && typeof memory === 'object' && vcores ? memory : { resources };
}

export const capacity: Form<Share> = {
  expected:
    'a percent from 0 to 100 such as 12.5, a weight up to 10000 such as 2w, or amounts such as [memory=4096,vcores=2]',
  parse: (text) => {
    if (isVector(text)) return vectorShareOf(text);
    if (!/w$/i.test(text)) return percentOf(text);
    // -1w is YARN's way to say that no weight is set.
    return decimalWithin(text.slice(0, -1), -1, -1) ? { percent: 0 } : weightOf(text);
  },
  caution,
};

export const labelMaximum: Form<MaxShare> = {
  expected: 'a percent from 0 to 100, or amounts such as [memory=4096,vcores=2]',
  parse: (text) => {
    if (!isVector(text)) return percentOf(text);
    const resources = resourcesOf(text.slice(1, -1), amountOf);
    if (!resources) return undefined;
    // To YARN, a maximum that is zero in every kind is none.
    return Object.values(resources).some((amount) => amount !== 0) ? { resources } : { percent: 100 };
  },
  caution,
};

export const maximum: Form<MaxShare> = {
  expected: `${labelMaximum.expected}, or -1 for no limit`,
  parse: (text) =>
    decimalWithin(text, -1, -1) || decimalWithin(text, 100, Infinity)
      ? { percent: 100 }
      : labelMaximum.parse(text),
  caution: (written) =>
    (decimalWithin(written.trim(), 0, Infinity) ?? 0) > 100
      ? 'no queue gets more than its parent, so that counts as 100'
      : caution(written),
};

/** For a capacity that YARN never looks at, so that any text will do. */
export const ignored: Form<Share> = {
  expected: capacity.expected,
  parse: (text) => capacity.parse(text) ?? { percent: 0 },
};
