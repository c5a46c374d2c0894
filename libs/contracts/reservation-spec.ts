import { z } from 'zod';
import { limits } from '#contracts/wire';
import { duration } from './duration';
import { name, text, writtenAmounts } from './fields';
import { time } from './time';
import { timeZone } from './time-zone';

const weekSeconds = 7 * 86_400;

const stage = z.strictObject({
  resources: writtenAmounts,
  fallbackResources: writtenAmounts.optional(),
  count: z.int().min(1).max(limits.count).default(1),
  gang: z
    .union([z.boolean(), z.int().min(1)], 'must be true, or how many must run at the same time')
    .optional(),
  duration: duration(0.001, limits.bookingSeconds),
});

/** YARN's names, such as `R_ORDER_NO_GAP`, mean the same. */
const interpreter = z
  .string()
  .transform((written) => written.toLowerCase().replace(/^r_/, '').replaceAll('_', '-'))
  .pipe(z.enum(['any', 'all', 'order', 'order-no-gap']));

/** Periods that divide a week all repeat within one, which keeps the check of a plan finite. */
const period = duration(1, weekSeconds).refine(
  (seconds) => Number.isInteger(seconds) && weekSeconds % seconds === 0,
  'must be whole seconds that divide a week, such as 1h, 1d or 7d',
);

export const reservationSpec = z.strictObject({
  id: name.optional(),
  queue: text.min(1),
  arrival: time,
  deadline: time,
  stages: z.array(stage).min(1).max(limits.stages),
  interpreter: interpreter.optional(),
  prefer: z.enum(['early', 'late']).optional(),
  every: period.optional(),
  timeZone: timeZone.optional(),
});
export type ReservationSpec = z.output<typeof reservationSpec>;
