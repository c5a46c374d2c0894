import { z } from 'zod';
import { limits } from '#contracts/wire';
import { duration } from './duration';
import { attributeValue, attributesOf, name, partition, priority, text, writtenAmounts } from './fields';
import { terminal } from './terminal';

const allowedValues = z.union(
  [z.array(attributeValue).min(1).max(limits.attributeValues), attributeValue.transform((value) => [value])],
  `must list 1 to ${limits.attributeValues} allowed values`,
);

const variableName = z.string().regex(/^[^=]+$/, 'a variable needs a name without "="');

const variables = z.record(
  variableName,
  z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String),
);

const path = z.string().min(1).max(limits.textLength);
const folder = path.startsWith('/', 'must be a full path, which starts with /');
const outputPattern = path.regex(
  /^([^%]|%[atin%])*$/,
  'may hold %a (app), %t (task), %i (index), %n (attempt) and %% (a percent sign)',
);

/** No field has a default here: in `app.allocate`, one that is left out keeps its value. */
export const taskSpec = z.strictObject({
  name: name.optional(),
  count: z.int().min(0).max(limits.count).optional(),
  indexes: z
    .array(z.int().min(0).max(limits.count))
    .max(limits.listedIndexes)
    .transform((indexes) => [...new Set(indexes)].sort((a, b) => a - b))
    .optional(),
  resources: writtenAmounts.optional(),
  fallbackResources: writtenAmounts.optional(),
  command: z
    .array(z.string(), 'must be a list: the program, then each argument')
    .refine(([program]) => Boolean(program), 'must start with the program to run')
    .optional(),
  env: variables.optional(),
  cwd: folder.optional(),
  caller: z.strictObject({ cwd: folder, env: variables.optional() }).optional(),
  output: outputPattern.optional(),
  stdin: z.boolean().optional(),
  terminal: terminal.optional(),
  data: z.unknown().optional(),
  partition: partition.optional(),
  attributes: attributesOf(allowedValues).optional(),
  avoid: z.array(name).max(limits.avoidedNodes).optional(),
  retries: z.int().min(0).max(limits.retries).optional(),
  maxFailures: z.int().min(0).max(limits.count).optional(),
  maxRunning: z.int().min(1).max(limits.count).optional(),
  maxRuntime: duration(0.001, limits.durationSeconds).optional(),
  after: z.array(name).max(limits.tasksPerApp).optional(),
  keepGoing: z.boolean().optional(),
  gang: z.boolean().optional(),
  onePerNode: z.boolean().optional(),
  nodes: z.array(name).max(limits.avoidedNodes).optional(),
  racks: z.array(z.string().min(1).max(limits.nameLength)).max(limits.avoidedNodes).optional(),
  relaxLocality: z.boolean().optional(),
});
export type TaskSpec = z.output<typeof taskSpec>;

export const taskSpecs = z.array(taskSpec).max(limits.tasksPerApp);

export const appSpec = z.strictObject({
  id: name.optional(),
  name: text.optional(),
  queue: text.min(1).optional(),
  priority: priority.optional(),
  tags: z.array(z.string().min(1).max(limits.nameLength)).max(limits.tags).optional(),
  master: taskSpec.optional(),
  lifetime: duration(0.001, limits.durationSeconds).optional(),
  open: z.boolean().optional(),
  after: z.array(name).max(limits.appDependencies).optional(),
  tasks: taskSpecs.optional(),
  reservation: name.optional(),
});
export type AppSpec = z.output<typeof appSpec>;
