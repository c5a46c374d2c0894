import { Refusal, limits, quote } from '#contracts/wire';
import type { ParsedKey } from './keys';
import { type UnitSystem, scaleOf } from './unit-system';

const amountPattern = /^([+-]?(?:\d+(?:\.\d+)?|\.\d+))\s*(?:([kmgtp])i?b?)?$/i;

const mebibytesIn: Record<string, number> = { k: 2 ** -10, m: 1, g: 2 ** 10, t: 2 ** 20, p: 2 ** 30 };

const examples: Record<UnitSystem, string> = {
  memory: 'MiB as a number, or a size such as 512Mi or 4Gi',
  vcores: 'a number such as 2 or 0.5',
  share: 'a number such as 2 or 0.5',
  count: 'a whole number such as 2',
};

/**
 * Checks one value. `subject` is the field and the key, as a message should show them. A total, such as a
 * queue's or a user's, sums the shares of many containers, and so may be any fraction.
 */
export function readAmount(
  written: number | string,
  key: ParsedKey,
  unitSystem: UnitSystem,
  subject: string,
  isTotal = false,
): number {
  const refuse = (problem: string): never => {
    const shown = typeof written === 'string' ? quote(written) : String(written);
    throw new Refusal('invalid', `${subject} is ${shown}, ${problem}`);
  };

  const value = typeof written === 'string' ? fromText(written, unitSystem) : written;
  if (Number.isNaN(value)) refuse(`which is not an amount; write ${examples[unitSystem]}`);
  if (value < 0) refuse('which is negative; write 0 or more');

  const scale = scaleOf(unitSystem);
  const exact = withoutNoise(value * scale);
  const units = unitSystem === 'memory' ? Math.ceil(exact) : exact;
  if (units > limits.amountUnits) {
    refuse(
      `which is too large; write at most ${limits.amountUnits / scale}${unitSystem === 'memory' ? ' MiB' : ''}`,
    );
  }
  if (!Number.isInteger(units)) {
    refuse(
      scale === 1
        ? `but it is a count; write ${examples.count}`
        : 'which is too fine; use at most three decimals',
    );
  }

  const amount = units / scale;
  if (unitSystem === 'share' && amount > 1) {
    if (key.instance !== undefined) refuse('which is more than one instance; write at most 1');
    if (!isTotal && !Number.isInteger(amount))
      refuse('but a share cannot span devices; write a whole number, or a fraction below 1');
  }
  return amount;
}

function fromText(text: string, unitSystem: UnitSystem): number {
  const [, digits, unit] = amountPattern.exec(text.trim()) ?? [];
  if (unit === undefined) return Number(digits);
  return unitSystem === 'memory' ? Number(digits) * (mebibytesIn[unit.toLowerCase()] ?? NaN) : NaN;
}

/** Clients compute amounts in doubles: 0.1 + 0.2 means 0.3. Nothing positive is ever taken for zero. */
function withoutNoise(units: number): number {
  const nearest = Math.round(units);
  return nearest > 0 && Math.abs(units - nearest) <= 1e-9 + nearest * 1e-14 ? nearest : units;
}
