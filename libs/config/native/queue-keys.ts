import { z } from 'zod';
import { type AutoCreation, type QueueTemplate, type Share, duration, partition, priority } from '#contracts';
import { limits } from '#contracts/wire';
import { amounts, ceiling, share, totals } from './amount-values';
import { budget } from './budget-keys';
import {
  byName,
  count,
  listOf,
  nameOrAll,
  none,
  onlyIfOn,
  people,
  percent,
  refuse,
  seconds,
  factor,
  userWeight,
  weight,
} from './values';

const maxGrants = 1000;
const drfAsFair = <Order>(order: Order | 'drf'): Order | 'fair' => (order === 'drf' ? 'fair' : order);

const userLimit = z.strictObject({ minimum: percent().prefault('100%'), factor: factor.optional() });
const priorityGrant = z.strictObject({ who: people, max: priority, default: priority.optional() });

const bookingRules = z
  .strictObject({
    submit: people,
    list: people,
    administer: people,
    userMax: percent(),
    userAverage: percent(),
    window: duration(1, limits.bookingSeconds),
    onExpiry: z.enum(['move', 'kill']).transform((what) => (what === 'kill' ? what : undefined)),
    enforcement: duration(0, limits.bookingSeconds),
  })
  .partial();

export const bothShares = 'has both capacity and weight; keep one';

/** The model keeps a weight as one form of `capacity`. */
export function withWeightAsCapacity<Rest extends { capacity?: Share; weight?: number }>({
  weight,
  ...rest
}: Rest): Omit<Rest, 'weight'> {
  return weight === undefined ? rest : { ...rest, capacity: { weight } };
}

function oneShare<Rest extends { capacity?: Share; weight?: number }>(
  written: Rest,
  context: z.RefinementCtx,
): Omit<Rest, 'weight'> {
  if (written.capacity && written.weight !== undefined) return refuse(context, bothShares);
  return withWeightAsCapacity(written);
}

function autoCreation(template: z.ZodType<QueueTemplate>): z.ZodType<AutoCreation | undefined> {
  const rules = z.strictObject({
    maxQueues: count.default(1000),
    depth: z.int().min(1).max(limits.queueDepth).default(2),
    expiry: seconds.prefault('5m'),
    leaf: template.prefault({}),
    parent: template.prefault({}),
  });
  return z.union([z.boolean().transform((on) => (on ? rules.parse({}) : undefined)), rules]);
}

/** The keys of a queue, and of a template for auto-created queues. Children stand beside them, under `queues`. */
export function queueKeys(devices: string[]): z.ZodObject {
  const shares = { capacity: share(devices), weight, max: ceiling(devices) };
  const inPartition = z.strictObject({ ...shares, masterLimit: percent() }).partial();
  const template = z.lazy(() => keys.transform(oneShare)) as z.ZodType<QueueTemplate>;
  const keys: z.ZodObject = z
    .strictObject({
      ...shares,
      maxOf: z.enum(['parent', 'partition']).transform((of) => (of === 'partition' ? of : undefined)),
      min: totals(devices),
      partitions: byName(inPartition.transform(oneShare), limits.partitions),
      allowedPartitions: listOf(nameOrAll, limits.partitions),
      defaultPartition: partition,
      parent: onlyIfOn,
      autoCreate: autoCreation(template),
      state: z.enum(['running', 'stopped']).transform((state) => (state === 'stopped' ? state : undefined)),
      order: z.enum(['fifo', 'fair', 'fair-memory', 'drf']).transform(drfAsFair),
      queueOrder: z.enum(['utilization', 'priority', 'fair', 'fair-memory', 'drf']).transform(drfAsFair),
      sizeBasedWeight: z.boolean(),
      halfLife: seconds,
      budget: budget(devices),
      userBudget: budget(devices),
      priority,
      defaultPriority: priority,
      priorityAcl: listOf(priorityGrant, maxGrants),
      submit: people,
      administer: people,
      userLimit: z.union([none, userLimit], 'must be none, or a mapping such as {minimum: 25%, factor: 2}'),
      userMax: totals(devices),
      userWeights: byName(userWeight),
      masterLimit: z.union([none, percent(', or none')]),
      maxAllocation: amounts(devices),
      defaultResources: amounts(devices),
      defaultPerGpu: amounts(devices),
      maxApps: count,
      maxAppsByCapacity: count,
      maxParallelApps: count,
      maxLifetime: seconds,
      defaultLifetime: seconds,
      idleGpuTimeout: seconds,
      maxRuntime: seconds,
      defaultRuntime: seconds,
      preemptable: z.boolean(),
      preemptableWithin: z.boolean(),
      minShareTimeout: z.union([none, seconds]),
      fairShareTimeout: z.union([none, seconds]),
      fairShareThreshold: percent(),
      reservable: onlyIfOn,
      reservations: bookingRules,
    })
    .partial();
  return keys;
}

/** Root has the whole cluster, and is always a parent. */
export function rootKeys(queue: z.ZodObject): z.ZodObject {
  return queue.omit({ capacity: true, weight: true });
}
