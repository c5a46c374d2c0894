import { z } from 'zod';

// What YARN lets its clients write, in a query or in a body.

/** A null or an empty text stands for a value that is left out. */
export function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === '' ? undefined : (value ?? undefined)), schema.optional());
}

/** A number may be written as text. */
export function numeric(schema: z.ZodType<number>): z.ZodType<number> {
  const isNumber = (value: unknown): boolean => typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value);
  return z.preprocess((value) => (isNumber(value) ? Number(value) : value), schema);
}

export const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');

/** YARN's clients send the largest Java long for "no end", which is past what `z.int` takes. */
export const timeMs = numeric(z.number().min(0));

/** A list of one may be written without its brackets. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(item));
}

/** A query parameter that may be repeated, and may hold commas. */
export function commaListOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  const split = (value: string | string[] | undefined): string[] =>
    [value ?? []].flat().flatMap((text) => text.split(',').map((part) => part.trim()));
  return z.preprocess(
    (value: string | string[] | undefined) => [...new Set(split(value))].filter(Boolean),
    z.array(item),
  );
}

/** One of YARN's constants, in any letter case. */
export function constant<const Names extends readonly string[]>(names: Names): z.ZodType<Names[number]> {
  return z.string().toUpperCase().pipe(z.enum(names));
}
