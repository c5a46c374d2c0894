import type { z } from 'zod';
import { limits } from '#contracts/wire';
import { farthestBookingSeconds, times, tiny } from './scene';

type Schema = z.core.JSONSchema.JSONSchema;

export interface Shape {
  /** Bounds the length of each list, map and text. Its square bounds whole numbers. */
  size: number;
  /** Picks among values of which the schema does not tell which are allowed. */
  choice: number;
  /** In the enclosing list, which keeps its items apart. */
  place: number;
  /** Values for fields that must name something. */
  known: Record<string, unknown>;
  inSeconds: (seconds: number) => string;
}

/** One way to make a value costly. `path` is like `.tasks[*].count most`, where `[*]` is a full list and `[0]` a list of one. */
export interface Variant {
  path: string;
  make: (shape: Shape) => unknown;
}

const durations = [0.001, 1, limits.waitSeconds, 7 * 86_400, farthestBookingSeconds, limits.durationSeconds];
/** The first needs escapes, the second is a name, and the third a path. */
const fillers = ['"', 'x', '/'];
export const choices = durations.length;

/** By field, what no schema tells. The first is the plain value. */
const hints: Record<string, unknown[]> = {
  resources: [tiny, { memory: limits.amountUnits }, { gpu: 0.001 }],
  interpreter: ['order-no-gap', 'any'],
  timeZone: ['Europe/Berlin'],
  cwd: ['/'],
  duration: [3600],
  tokenHash: ['0'.repeat(64)],
  passwordHash: [`$2b$06$${'a'.repeat(53)}`],
};

function formsOf(schema: Schema): Schema[] {
  if (schema.anyOf) return schema.anyOf.flatMap(formsOf);
  const type: unknown = schema.type;
  // Amounts and durations may be written as text too, which costs no more.
  if (Array.isArray(type)) return [{ ...schema, type: type[0] as Schema['type'] }];
  return [schema];
}

const fieldsOf = (schema: Schema): [string, Schema][] =>
  Object.entries((schema.properties ?? {}) as Record<string, Schema>);

/** The least value that is valid. */
function plain(schema: Schema, field: string, shape: Shape): unknown {
  const given = shape.known[field] ?? hints[field]?.[0];
  if (given !== undefined) return given;
  const [form] = formsOf(schema) as [Schema];
  if (form.type === 'array') return [plain(form.items as Schema, '', shape)];
  if (!form.properties) return variantsOf(form, field)[0]!.make({ ...shape, size: 1, choice: 1 });
  const needed = fieldsOf(form).filter(([name]) => form.required?.includes(name));
  return Object.fromEntries(needed.map(([name, inner]) => [name, plain(inner, name, shape)]));
}

function textOf({ maxLength = Infinity, format }: Schema, { size, choice, place }: Shape): string {
  if (format === 'base64') return 'AAAA'.repeat(Math.ceil(Math.min(maxLength, size) / 4));
  const filler = fillers[choice % fillers.length]!;
  return `${filler}${place}`.padEnd(Math.min(maxLength, size), filler);
}

function listVariants(schema: Schema): Variant[] {
  return variantsOf(schema.items as Schema, '').flatMap(({ path, make }): Variant[] => [
    { path: `[0]${path}`, make: (shape) => [make(shape)] },
    {
      path: `[*]${path}`,
      make: (shape) =>
        times(Math.min(schema.maxItems ?? Infinity, shape.size), (place) => make({ ...shape, place })),
    },
  ]);
}

function objectVariants(schema: Schema): Variant[] {
  if (schema.properties)
    return fieldsOf(schema).flatMap(([name, inner]) =>
      variantsOf(inner, name).map(({ path, make }): Variant => ({
        path: `.${name}${path}`,
        make: (shape) => ({ ...(plain(schema, '', shape) as object), [name]: make(shape) }),
      })),
    );
  return variantsOf(schema.additionalProperties as Schema, '').map(({ path, make }): Variant => ({
    path: `[*]${path}`,
    make: (shape) =>
      Object.fromEntries(times(shape.size, (place) => [`k${place}`, make({ ...shape, place })])),
  }));
}

const nested = (levels: number, inner: unknown): unknown =>
  levels === 0 ? inner : [nested(levels - 1, inner)];
const named = (path: string, make: Variant['make']): Variant => ({ path: ` ${path}`, make });
const fixed = (value: unknown): Variant => named(JSON.stringify(value), () => value);

function formVariants(schema: Schema): Variant[] {
  if (schema.const !== undefined) return [fixed(schema.const)];
  if (schema.enum) return schema.enum.map(fixed);
  if (schema.format === 'date-time')
    return [0, -limits.durationSeconds, farthestBookingSeconds].map((seconds) =>
      named(`in ${seconds} s`, ({ inSeconds }) => inSeconds(seconds)),
    );
  const { type, minimum = 0, maximum = Infinity } = schema;
  if (type === 'array') return listVariants(schema);
  if (type === 'object') return objectVariants(schema);
  if (type === 'null') return [fixed(null)];
  if (type === 'boolean') return [fixed(true)];
  if (type === 'string') return [named('long', (shape) => textOf(schema, shape))];
  if (type === 'integer') return [fixed(minimum), named('most', ({ size }) => Math.min(maximum, size ** 2))];
  if (type === 'number')
    return [
      named('least', ({ choice }) => durations[choice]),
      named('most', ({ choice }) => durations.at(-1 - choice)),
    ];
  // Any JSON will do. The body around it takes some of the levels.
  return [
    named('wide', ({ size }) => times(size, () => ({}))),
    named('deep', ({ size }) => times(size, () => nested(limits.nesting - 8, 0))),
  ];
}

/** Takes each part of a JSON Schema to its ends, one at a time. */
export function variantsOf(schema: Schema, field: string): Variant[] {
  return [...formsOf(schema).flatMap(formVariants), ...(hints[field] ?? []).map(fixed)];
}
