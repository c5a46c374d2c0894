import { z } from 'zod';

const cells = z.int().min(1).max(65_535);

export const windowSize = z.strictObject({ rows: cells, columns: cells });

/** `type` becomes the variable `TERM`. */
export const terminal = windowSize.extend({
  type: z
    .string()
    .regex(/^[\w.+-]{1,64}$/, 'must be a name such as xterm-256color')
    .optional(),
}) satisfies z.ZodType<Terminal>;

export interface Terminal {
  rows: number;
  columns: number;
  type?: string;
}
