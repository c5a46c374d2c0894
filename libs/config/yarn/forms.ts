import { name } from '#contracts';
import { limits } from '#contracts/wire';
import type { Form } from './properties';

const decimalPattern = /^[+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?[fFdD]?|Infinity)$/;
const hexFloatPattern = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)[fd]?$/i;

/** As Java reads a float: `12.5`, `12.5f`, `1.25e1d` and `0x19p-1` are the same. */
function floatOf(text: string): number {
  if (decimalPattern.test(text)) return Number.parseFloat(text);
  const [, sign, whole, fraction = '', exponent] = hexFloatPattern.exec(text) ?? [];
  return Number.parseInt(`${sign}0x${whole}${fraction}`, 16) * 2 ** (Number(exponent) - 4 * fraction.length);
}

function within(value: number, min: number, max: number): number | undefined {
  // Adding zero turns -0 into 0.
  return value >= min && value <= max ? value + 0 : undefined;
}

export function decimalWithin(text: string, min: number, max: number): number | undefined {
  return within(floatOf(text), min, max);
}

/** For a form that is read in more spellings here than in YARN. `taken` matches YARN's, untrimmed. */
export function strictInYarn<Value>(form: Form<Value>, taken: RegExp, wayOut: string): Form<Value> {
  return {
    ...form,
    caution: (written) =>
      taken.test(written) ? form.caution?.(written) : `YARN would refuse that, so ${wayOut}`,
  };
}

/** A value of spaces alone sets nothing here. */
export function notBlank<Value>(form: Form<Value>): Form<Value> {
  return strictInYarn(form, /\S/, 'give it a value or remove it');
}

/** As an allocation file has it. */
export function digits(min: number, max: number): Form<number> {
  return {
    expected: `a whole number from ${min} to ${max}, in digits alone`,
    parse: (text) => (/^[+-]?\d+$/.test(text) ? decimalWithin(text, min, max) : undefined),
  };
}

/** As a property has it, which may also be in hexadecimal. */
export function wholeNumber(min: number, max: number): Form<number> {
  const { expected, parse } = digits(min, max);
  return notBlank({
    expected,
    parse: (text) =>
      /^-?0x[\da-f]+$/i.test(text) ? within(Number.parseInt(text, 16), min, max) : parse(text),
  });
}

export const priority = wholeNumber(-limits.priority, limits.priority);

export const flag: Form<boolean> = {
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
  optional: true,
  caution: (written) =>
    /^(true|false|)$/i.test(written.trim())
      ? undefined
      : 'as in YARN, that has no effect, so write true or false',
};

/** In an allocation file, all that is not `true` is false. */
export const trueOrElse: Form<boolean> = notBlank({
  expected: flag.expected,
  parse: (text) => text.toLowerCase() === 'true',
  caution: (written) =>
    flag.parse(written) === undefined
      ? 'as in YARN, that counts as false, so write true or false'
      : undefined,
});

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

export const anyText: Form<string> = { expected: 'text', parse: (text) => text };

/** A count where -1, or any negative number, says that none is set. */
export const countOrUnset = wholeNumber(-limits.priority, limits.priority);

export const milliseconds = wholeNumber(100, limits.durationSeconds * 1000);

export function decimal(min: number, max: number): Form<number> {
  return notBlank({
    expected: `a number from ${min} to ${max}`,
    parse: (text) => decimalWithin(text, min, max),
  });
}

/** One of some words, in any letter case, or a Java class whose last name is among them. */
export function choice<Value>(expected: string, values: Record<string, Value>): Form<Value> {
  const byWord = new Map(Object.entries(values).map(([word, value]) => [word.toLowerCase(), value]));
  return { expected, parse: (text) => byWord.get(text.slice(text.lastIndexOf('.') + 1).toLowerCase()) };
}

/** Whether a user, group or partition here can have this name. */
export function isName(text: string): boolean {
  return name.safeParse(text).success && text !== '__proto__';
}
