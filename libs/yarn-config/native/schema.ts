import { z } from 'zod';
import { duration, name, priority, writtenAmounts } from '#lib/contracts';
import { limits } from '#lib/wire';

const mostWeight = 1_000_000;
const mostDevices = 16;

function percent(wayOut: string): z.ZodType<{ percent: number }, string> {
  return z.string(`must be a percent such as 40%`).transform((text, context) => {
    const [, digits, sign] = /^((?:\d+(?:\.\d*)?|\.\d+)(?:e-\d+)?)\s*(%?)$/.exec(text) ?? [];
    const value = Number(digits);
    if (sign && value <= 100) return { percent: value };
    const bare = digits !== undefined && !sign;
    const message = bare
      ? `a bare number is ambiguous; write ${digits}% for a percent${wayOut}`
      : `must be a percent from 0% to 100%, such as 40% or 12.5%${wayOut}`;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });
}

const label = z.string().min(1).max(limits.nameLength);
const names = z.array(name);
const device = label
  .toLowerCase()
  .refine((text) => /^[a-z][\w-]*$/.test(text) && !/^(memory|vcores)$/.test(text), {
    error: 'must be a name such as gpu or tpu, and neither memory nor vcores',
  });

/** A queue's own settings. Its children stand beside them, under `queues`. */
export const queueSchema = z
  .strictObject({
    capacity: percent(', or use weight for a share relative to the siblings'),
    weight: z.number().min(0).max(mostWeight),
    max: percent(" of the parent's maximum"),
    defaultPriority: priority,
  })
  .partial();

const workflowPrioritySchema = z.strictObject({
  workflow: label,
  queue: z.string().max(limits.textLength),
  priority,
});

/** The settings at the top of a file. The queue tree stands beside them, under `queues`. */
export const settingsSchema = z
  .strictObject({
    maxPriority: z.int().min(0).max(limits.priority),
    nodeExpiry: duration(0.1, limits.durationSeconds),
    devices: z.array(device).max(mostDevices),
    counted: z.enum(['all', 'memory']),
    allocation: z
      .strictObject({ minimum: writtenAmounts, increment: writtenAmounts, maximum: writtenAmounts })
      .partial(),
    admins: names,
    auditors: names,
    groups: z.record(name, names),
    workflowTagPrefix: label.toLowerCase(),
    workflowPriorities: z.array(workflowPrioritySchema),
    retention: z
      .strictObject({
        age: duration(0, limits.durationSeconds),
        apps: z.int().min(0).max(limits.count),
        containers: z.int().min(0).max(limits.count),
      })
      .partial(),
  })
  .partial();

/** Keys of features that this version lacks. They are accepted with a warning, and not stored. */
export const inertKeys = {
  settings: ['preemption', 'placement'],
  queue: ['order', 'reservable', 'halfLife'],
};
