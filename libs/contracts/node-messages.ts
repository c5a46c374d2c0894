import { z } from 'zod';
import { limits } from '#contracts/wire';
import { type SessionOutput, type SessionReceipt, sessionInput, sessionStart } from './calls/sessions';
import { duration } from './duration';
import {
  attributeValue,
  attributesOf,
  deviceInstances,
  exitCode,
  partition,
  text,
  writtenAmounts,
} from './fields';

const label = z.string().max(limits.nameLength);

/** Unknown fields are ignored here, so that nodes and services can be upgraded in any order. */
export const heartbeat = z.object({
  resources: writtenAmounts,
  reserved: writtenAmounts.optional(),
  /** Instances that get nothing new, such as a GPU that has failed. What runs on them goes on. */
  devicesOut: deviceInstances.optional(),
  rack: label.optional(),
  partition: partition.optional(),
  attributes: attributesOf(attributeValue).optional(),
  address: label.optional(),
  boot: attributeValue.optional(),
  healthy: z.boolean().optional(),
  agent: z.boolean().optional(),
  expiry: duration(0.1, limits.durationSeconds).optional(),
  accepting: z.boolean().optional(),
  problem: text.optional(),
  runsFor: z.array(label).max(limits.trustedUsers).optional(),
  features: z.array(label).max(limits.attributes).optional(),
  enforces: attributesOf(label).optional(),
});
export type Heartbeat = z.output<typeof heartbeat>;

const measured = z.number().min(0).max(limits.demandUnits);
const usage = z.object({
  peakMemory: measured,
  cpuSeconds: measured,
  gpuUtilization: measured.optional(),
  peakGpuMemory: measured.optional(),
  runSeconds: measured.optional(),
});

/** Seconds, summed since the node began to measure the container. A count that begins again has a higher `meter`. */
const gpuCount = z.object({ meter: z.int().min(0), measured, used: measured });
export type GpuCount = z.output<typeof gpuCount>;

const gpuReport = gpuCount.extend({
  id: label,
  /** Seconds for which all its GPUs have been seen idle, since any was last used or could not be read. */
  idle: measured,
  /** Their use is not known now. */
  unread: z.boolean().optional(),
});
export type GpuReport = z.output<typeof gpuReport>;

const finished = z.object({
  id: label,
  exitCode: exitCode.optional(),
  // Cut and cleaned rather than refused: a refusal would keep the node from ever reporting the end.
  // No other text of a report is stored.
  error: z
    .string()
    .transform((error) => error.slice(0, limits.textLength).toWellFormed().replaceAll('\0', '\uFFFD'))
    .optional(),
  /** The node stopped it because its `maxRuntime` had passed. */
  timedOut: z.boolean().optional(),
  /**
   * The node's own account of the end, which only it can give. `exited`: the process ended by itself, and not in
   * answer to a signal. `node-lost`: the node could not start it or keep it. Without this the scheduler infers the
   * reason from what it has ordered.
   */
  reason: z
    .enum(['exited', 'preempted', 'timeout', 'out-of-memory', 'node-lost'])
    .optional()
    .catch(undefined),
  /** With `exited`: it had been signalled for the warning with this deadline, and ended so many seconds after that. */
  outlived: z.object({ deadline: label, by: measured }).optional(),
  /** With `node-lost`: the machine went down under it. */
  nodeDied: z.boolean().optional(),
  usage: usage.optional().catch(undefined),
  gpuTime: gpuCount.optional().catch(undefined),
});

export const report = z.object({
  running: z.array(label).default([]),
  finished: z.array(finished).default([]),
  /** For each running container that has GPUs. */
  gpuUse: z.array(gpuReport).optional().catch(undefined),
  /**
   * The node reports every container that it is told to stop as finished, even one that it never started. Otherwise one
   * that the report leaves out counts as stopped, which is wrong if the report was delayed.
   */
  confirmsStops: z.boolean().optional(),
  /** The node has no use for `leases`, of which it may have very many. */
  skipsLeases: z.boolean().optional(),
  /** Only asks for the `boot` that the cluster has of this node: the report is not taken, and gets no orders. */
  asksBoot: z.boolean().optional(),
});
export type Report = z.output<typeof report>;

/** What the registry tells the scheduler of a heartbeat. No message means that the node has since sent a good one. */
export const heartbeatVerdict = z.object({ node: label, message: text.optional() });
export type HeartbeatVerdict = z.output<typeof heartbeatVerdict>;

/** Without a `name`, the session of the container's own command. */
const sessionRequest = z.object({
  name: z.string().optional(),
  start: sessionStart.optional(),
  input: sessionInput.optional(),
  /** The offset in its output. */
  read: z.int().min(0).optional(),
});
export type SessionRequest = z.output<typeof sessionRequest>;
export type SessionAnswer = SessionOutput & SessionReceipt;

/** What the scheduler asks an agent, once it has checked that the caller may read the output. */
export const outputRequest = z.object({
  id: label,
  startedAt: label,
  from: z.int().min(0),
  waitMs: z
    .number()
    .min(0)
    .max(limits.waitSeconds * 1000),
  /** Asks for the usage in place of the output. Sent only to nodes with the feature `stats`. */
  stats: z.boolean().optional(),
  /** Likewise, for nodes with the feature `exec` or `stdin`. */
  session: sessionRequest.optional(),
});
export type OutputRequest = z.output<typeof outputRequest>;
