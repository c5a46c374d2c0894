import { createHash } from 'node:crypto';
import type { TaskRecord } from '#contracts';

/**
 * Whether a field decides which nodes a task may have, beyond its shape and its partition. Tasks that agree in all
 * such fields share one search for nodes, so a wrong `false` places one task by another's constraints.
 */
const restrictsNodes: Record<keyof TaskRecord, boolean> = {
  command: true,
  attributes: true,
  avoid: true,
  nodes: true,
  racks: true,
  relaxLocality: true,
  features: true,
  onePerNode: true,
  name: false,
  count: false,
  indexes: false,
  asked: false,
  resources: false,
  devices: false,
  gang: false,
  payload: false,
  partition: false,
  partitionByDefault: false,
  retries: false,
  maxFailures: false,
  maxRunning: false,
  maxRuntime: false,
  runtimeByDefault: false,
  stated: false,
  fallbackResources: false,
  after: false,
  keepGoing: false,
};
export const nodeFields = (Object.keys(restrictsNodes) as (keyof TaskRecord)[]).filter(
  (field) => restrictsNodes[field],
);

const maxPlainKey = 256;
const digests = new WeakMap<TaskRecord, string>();

/** Those fields as a key, which is empty if none is set. Lists may have thousands of names, so a long key is made once, as a digest. */
export function restrictionKeyOf(record: TaskRecord): string {
  // Reading the fields by name is far faster than through the list. `relaxLocality` only qualifies `nodes` and `racks`.
  const { command, attributes, avoid, nodes, racks, features, onePerNode } = record;
  if ((command ?? attributes ?? avoid ?? nodes ?? racks ?? features ?? onePerNode) === undefined) return '';
  let key = digests.get(record);
  if (key !== undefined) return key;
  key = JSON.stringify(nodeFields.map((field) => record[field]));
  if (key.length > maxPlainKey)
    digests.set(record, (key = createHash('sha256').update(key).digest('base64')));
  return key;
}
