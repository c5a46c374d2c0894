import { z } from 'zod';
import { limits, namePattern, nameRule } from '#contracts/wire';

/** Resources in their one spelling, with numbers: `{memory: 1024, vcores: 0.5, 'gpu[1]': 0.5}`. */
export type Amounts = Record<string, number>;

/** Numbers of instances, by device: `{gpu: [1, 3]}`. */
export type DeviceInstances = Record<string, number[]>;

/** Resources as people write them. Reading them needs the configuration's devices, so it happens later. */
export const writtenAmounts = z.record(
  z.string(),
  z.union([z.number(), z.string()], 'must be a number, or text such as 4Gi'),
);
export type WrittenAmounts = z.infer<typeof writtenAmounts>;

export const name = z.string().max(limits.nameLength).regex(namePattern, nameRule);
export const text = z.string().max(limits.textLength);
/** Words to look for. */
export const search = z.string().max(limits.nameLength);
export const position = z.int().min(0);
export const priority = z.int().min(-limits.priority).max(limits.priority);
export const exitCode = z.int32();

/** The empty name is the default partition. */
export const partition = z.union([z.literal(''), name], nameRule);

export const attributeValue = z
  .union(
    [z.string().max(limits.nameLength), z.number(), z.boolean()],
    'must be short text, a number or a boolean',
  )
  .transform(String);

export function attributesOf<Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> {
  return z
    .record(z.string().min(1).max(limits.nameLength), value)
    .refine((map) => Object.keys(map).length <= limits.attributes, `has over ${limits.attributes} keys`);
}

export const deviceInstances = z.record(
  z.string().max(limits.nameLength),
  z.array(z.int().min(0)).max(limits.deviceInstances),
);

export const paging = {
  limit: z.int().min(1).max(limits.pageItems).optional(),
  cursor: text.optional(),
};
