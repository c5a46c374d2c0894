import { z } from 'zod';
import { limits } from '#lib/wire';
import { duration } from './duration';
import { attributeValue, attributesOf, exitCode, partition, writtenAmounts } from './fields';

const label = z.string().max(limits.nameLength);

/** Unknown fields are ignored here, so that nodes and services can be upgraded in any order. */
export const heartbeat = z.object({
  resources: writtenAmounts,
  reserved: writtenAmounts.optional(),
  rack: label.optional(),
  partition: partition.optional(),
  attributes: attributesOf(attributeValue).optional(),
  address: label.optional(),
  boot: attributeValue.optional(),
  healthy: z.boolean().optional(),
  agent: z.boolean().optional(),
  expiry: duration(0.1, limits.durationSeconds).optional(),
});
export type Heartbeat = z.output<typeof heartbeat>;

const finished = z.object({
  id: label,
  exitCode: exitCode.optional(),
  // Cut rather than refused: a refusal would keep the node from ever reporting the end.
  error: z
    .string()
    .transform((error) => error.slice(0, limits.textLength).toWellFormed())
    .optional(),
  /** The node stopped it because its `maxRuntime` had passed. */
  timedOut: z.boolean().optional(),
});

export const report = z.object({
  running: z.array(label).default([]),
  finished: z.array(finished).default([]),
});
export type Report = z.output<typeof report>;
