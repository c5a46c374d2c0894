import { z } from 'zod';
import { duration, name, priority, timeZone } from '#contracts';
import { limits } from '#contracts/wire';
import { amounts, positiveAmounts } from './amount-values';
import {
  byName,
  count,
  label,
  listOf,
  nameOrAll,
  onlyIfOff,
  people,
  percent,
  refuse,
  seconds,
} from './values';

const maxDevices = 16;
const maxUsers = 10_000;

const device = label
  .toLowerCase()
  .refine((text) => /^[a-z][\w-]*$/.test(text) && !/^(memory|vcores)$/.test(text), {
    error: 'must be a name such as gpu or tpu, and neither memory nor vcores',
  });

/** Read before the other keys, since it decides what their amounts mean. */
export const deviceKeys = z.strictObject({ devices: listOf(device, maxDevices) }).partial();

const queuePath = z.string().min(1).max(limits.textLength);
const workflowPriority = z.strictObject({ workflow: label, queue: queuePath, priority });

const mapping = z
  .strictObject({
    user: nameOrAll.transform((user) => (user === '*' ? undefined : user)),
    group: name,
    appName: z.string().min(1).max(limits.textLength),
    queue: queuePath,
    reject: z.boolean(),
    create: onlyIfOff,
    createParent: onlyIfOff,
    otherwise: z
      .enum(['next', 'default', 'reject'])
      .transform((step) => (step === 'next' ? undefined : step)),
  })
  .partial()
  .transform(({ reject = false, ...rest }, context) =>
    reject === (rest.queue === undefined)
      ? rest
      : refuse(context, 'each needs either a queue or reject: true, and not both'),
  );

const usersWithLimits = z
  .record(nameOrAll, count)
  .refine((map) => Object.keys(map).length <= maxUsers, `has too many entries; keep to ${maxUsers}`);

const section = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject => z.strictObject(shape).partial();

/** The keys at the top of a file. The queue tree stands beside them, under `root` and `queues`. */
export function clusterKeys(devices: string[]): z.ZodObject {
  const bound = positiveAmounts(devices);
  return section({
    maxPriority: count,
    nodeExpiry: duration(0.1, limits.durationSeconds),
    agentExpiry: duration(0.1, limits.durationSeconds),
    counted: z.enum(['all', 'memory']),
    allocation: section({ minimum: bound, increment: bound, maximum: amounts(devices) }),
    admins: people,
    auditors: people,
    groups: byName(listOf(name)),
    primaryGroups: byName(name),
    mappings: listOf(mapping, limits.mappings),
    mappingsOverride: z.boolean(),
    sharedPartitions: listOf(name, limits.partitions),
    partitionCapacity: z.enum(['same', 'zero']),
    capacityAboveMax: z.enum(['lower', 'keep']),
    maxParallelAppsByUser: usersWithLimits,
    atLimit: z.enum(['skip', 'wait']),
    taskOrder: z.enum(['any', 'strict', 'possible']),
    masterLimitOf: z.enum(['reach', 'fair-share']),
    headroom: z.enum(['limits', 'fair-share']),
    locality: section({ nodeWait: seconds, rackWait: seconds }),
    placement: z.enum(['usable', 'pack', 'spread']),
    holds: section({
      after: seconds,
      lapse: duration(0.1, limits.durationSeconds),
      perApp: z.union([count, percent(', or a whole number of nodes')]),
      least: amounts(devices),
      counted: z.boolean(),
      belowShareOnly: z.boolean(),
      strictAfter: seconds,
    }),
    preemption: section({
      enabled: z.boolean(),
      observeOnly: z.boolean(),
      grace: seconds,
      interval: duration(0.05, 3600),
      minRuntime: seconds,
      entitlement: z.enum(['guarantee', 'fair-share']),
      utilization: percent(),
      perRound: percent(),
      pace: percent(),
      deadZone: percent(),
      conservative: z.boolean(),
      defragment: z.boolean(),
      balanceGrace: seconds,
      queuePriorityWait: seconds,
      withinQueue: z.enum(['off', 'user-limit', 'priority']),
      withinQueueFrom: percent(),
      withinQueuePerRound: percent(),
    }),
    appExpiry: seconds,
    drainTimeout: seconds,
    timeZone,
    workflowTagPrefix: label.toLowerCase(),
    workflowPriorities: listOf(workflowPriority),
    retention: section({
      age: seconds,
      apps: count.max(limits.count),
      containers: count.max(limits.count),
      payloads: seconds,
    }),
    perUser: section({
      apps: count.min(1),
      queues: count.min(1),
      requestsPerSecond: count.min(1),
      backlog: count.min(1),
      waits: count.min(1),
    }),
  });
}
