import { z } from 'zod';
import { type Amounts, type Budget, type WrittenAmounts, writtenAmounts } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { formatKey } from '#core/resources/amounts/keys';
import { readAmount } from '#core/resources/amounts/read-amount';
import { readKey } from '#core/resources/amounts/read-key';
import { isMemory } from '#core/resources/amounts/unit-system';
import { refuse } from './values';

const [leastHours, mostHours] = [0.000_001, 1e12];
const hoursPattern = /^(\d+(?:\.\d*)?|\.\d+)\s*(?:h|hours?)?$/i;

/** Unlike amounts, hours may be any fraction. Those of memory take a unit: `500Gi` is 500 GiB for an hour. */
function readHours(written: WrittenAmounts, devices: string[]): Amounts {
  const hours = new Map<string, number>();
  for (const [spelling, value] of Object.entries(written)) {
    const key = readKey(spelling, devices, '');
    const name = formatKey(key);
    const fail = (problem: string): never => {
      throw new Refusal('invalid', problem);
    };
    if (key.instance !== undefined) fail('holds for every instance of a device; write gpu, not gpu[0]');
    if (hours.has(name)) fail(`${name} is given twice; keep one`);
    const plain = typeof value === 'number' ? value : Number(hoursPattern.exec(value.trim())?.[1]);
    const amount = Number.isNaN(plain) && isMemory(key) ? readAmount(value, key, 'memory', spelling) : plain;
    if (Number.isNaN(amount)) fail(`${spelling} is ${quote(String(value))}; write hours such as 2000 or 0.5`);
    if (amount < leastHours || amount > mostHours)
      fail(`${spelling} must be from ${leastHours} to ${mostHours} hours; to allow none, set max to 0`);
    hours.set(name, amount);
  }
  if (hours.size === 0) throw new Refusal('invalid', 'names no resource; write hours such as {gpu: 2000}');
  return Object.fromEntries(hours);
}

export function budget(devices: string[]): z.ZodType<Budget> {
  return z.strictObject({
    hours: writtenAmounts.transform((written, context) => {
      try {
        return readHours(written, devices);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return refuse(context, error.message.replace(/^: /, ''));
      }
    }),
    per: z.enum(['day', 'week', 'month']),
    whenSpent: z
      .enum(['wait', 'borrow'])
      .transform((what) => (what === 'borrow' ? what : undefined))
      .optional(),
  });
}
