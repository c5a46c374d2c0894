import { z } from 'zod';
import { type Percent, type Weight, duration, name } from '#contracts';
import { limits } from '#contracts/wire';

// The forms of single values, which the tables of keys share.

/** Shares are exact to nine decimals, so anything smaller would count as nothing. */
export const minFraction = 1e-9;
const maxFactor = 2 ** 31;
const maxEntries = 100_000;

const digits = String.raw`((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)`;
export const percentPattern = new RegExp(`^${digits}\\s*%$`);
export const weightPattern = new RegExp(`^${digits}\\s*[wW]$`);
const barePattern = new RegExp(`^${digits}$`);

const tooSmall = 'is too small to count; write 0, or at least 0.000000001';
const counts = (part: number): boolean => part === 0 || part >= minFraction;
const tooLight = `is too small to count; write 0, or at least ${limits.leastWeight}`;
const weighs = (weight: number): boolean => weight === 0 || weight >= limits.leastWeight;

export function refuse(context: z.RefinementCtx, message: string, ...path: string[]): never {
  context.addIssue({ code: 'custom', message, path });
  return z.NEVER;
}

/** The percent, or what is wrong with the text. */
export function readPercent(text: string, wayOut = ''): Percent | string {
  const percent = Number(percentPattern.exec(text)?.[1]);
  if (percent <= 100) return counts(percent) ? { percent } : tooSmall;
  return barePattern.test(text)
    ? `a bare number is ambiguous; write ${text}% for a percent${wayOut}`
    : `must be a percent from 0% to 100%, such as 40% or 12.5%${wayOut}`;
}

/** The weight in text such as `2w`, or what is wrong with it. */
export function readWeight(text: string): Weight | string {
  const weight = Number(weightPattern.exec(text)?.[1]);
  if (weight <= limits.weight) return weighs(weight) ? { weight } : tooLight;
  return `must be a weight from 0w to ${limits.weight}w`;
}

export function percent(wayOut = ''): z.ZodType<Percent, string> {
  return z
    .string('must be a percent such as 40%')
    .meta({ pattern: percentPattern.source })
    .transform((text, context) => {
      const read = readPercent(text, wayOut);
      return typeof read === 'string' ? refuse(context, read) : read;
    });
}

export function listOf<Item extends z.ZodType>(item: Item, max = maxEntries): z.ZodArray<Item> {
  return z.array(item).max(max, `has too many entries; keep to ${max}`);
}

export function byName<Value extends z.ZodType>(
  value: Value,
  max = maxEntries,
): z.ZodRecord<z.ZodString, Value> {
  return z
    .record(name, value)
    .refine((map) => Object.keys(map).length <= max, `has too many entries; keep to ${max}`)
    .meta({ maxProperties: max });
}

export const weight = z.number().min(0).max(limits.weight).refine(weighs, tooLight);
export const factor = z.number().min(0).max(maxFactor).refine(counts, tooSmall);
export const userWeight = z.number().min(0).max(1_000_000).refine(counts, tooSmall);
export const count = z.int().min(0).max(limits.priority);
export const seconds = duration(0, limits.durationSeconds);
export const label = z.string().min(1).max(limits.nameLength);
export const none = z.enum(['none']);
export const nameOrAll = z.union([z.enum(['*']), name]);
export const people = listOf(nameOrAll);

/** The model leaves out a switch that is off. */
export const onlyIfOn = z.boolean().transform((on) => on || undefined);
export const onlyIfOff = z.boolean().transform((on) => (on ? undefined : false));
