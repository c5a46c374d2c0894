import { z } from 'zod';
import { builtInConfiguration } from '#contracts';
import { limits } from '#contracts/wire';
import { declaredNamePattern } from '../validate/queue-names';
import { clusterKeys, deviceKeys } from './cluster-keys';
import { queueKeys, rootKeys } from './queue-keys';

/** For editors. It knows the form of each value, and none of the checks that span settings. */
export function printJsonSchema(): string {
  const { devices } = builtInConfiguration;
  const rules = queueKeys(devices);
  const queueName = z.string().max(limits.nameLength).regex(declaredNamePattern);
  const queues: z.ZodType = z.lazy(() => z.record(queueName, queue.nullable()));
  const queue = rules.extend({ queues: queues.optional() });
  const file = clusterKeys(devices).extend({
    ...deviceKeys.shape,
    root: rootKeys(rules).optional(),
    queues: queues.optional(),
  });
  const schema = z.toJSONSchema(file.meta({ title: 'Allot configuration' }), {
    io: 'input',
    target: 'draft-7',
  });
  return `${JSON.stringify(schema, null, 2)}\n`;
}
