import type { Configuration, QueueConfiguration } from '#contracts';

/** Settings under the dotted keys of the YAML file. A list is one value, and a duration stays a number. */
export type Listed = Map<string, unknown>;

/** Their inner keys are names of people or resources, and so never `percent`, `weight` or `resources`. */
const keyedByName =
  /^(groups|primaryGroups|maxParallelAppsByUser|userWeights|hours|allocation|min|maxAllocation|defaultResources|defaultPerGpu|least)$/;
const countsIfEmpty = /(^|\.)(partitions\..+|capacity|max)$/;

/** `fields` has the keys of settings, `names` has names with such values, and `data` is shown as it is. */
type Keys = 'fields' | 'names' | 'data';

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function listValue(into: Listed, key: string, value: unknown, keys: Keys): void {
  if (!isMap(value)) into.set(key, value);
  else if (keys !== 'fields') listMap(into, key, value, keys);
  else if ('percent' in value) into.set(key, `${value.percent as number}%`);
  else if ('weight' in value) into.set(key, `${value.weight as number}w`);
  else if ('resources' in value) listMap(into, key, value.resources as object, 'names');
  else listMap(into, key, value, 'fields');
}

function listMap(into: Listed, key: string, map: object, keys: Keys): Listed {
  const entries = Object.entries(map as Record<string, unknown>);
  if (entries.length === 0 && countsIfEmpty.test(key)) into.set(key, {});
  const prefix = key && `${key}.`;
  for (const [name, value] of entries) {
    if (keys !== 'fields') listValue(into, prefix + name, value, keys === 'names' ? 'fields' : 'data');
    else if (name === 'capacity' && isMap(value) && 'weight' in value)
      into.set(`${prefix}weight`, value.weight);
    else if (name === 'partitions') listValue(into, prefix + name, value, 'names');
    else if (name === 'userMax' && !key.endsWith('reservations'))
      listValue(into, prefix + name, value, 'data');
    else listValue(into, prefix + name, value, keyedByName.test(name) ? 'data' : 'fields');
  }
  return into;
}

export function settingsOfCluster({
  root: _root,
  mappings,
  workflowPriorities,
  ...rest
}: Configuration): Listed {
  const listed = listMap(new Map(), '', rest, 'fields');
  for (const [index, mapping] of mappings.entries())
    listed.set(`mappings.${index + 1}`, mapping.queue === undefined ? { ...mapping, reject: true } : mapping);
  for (const { workflow, queue, priority } of workflowPriorities)
    listed.set(`workflowPriorities.${workflow}@${queue}`, priority);
  return listed;
}

export function settingsOfQueue({ name: _name, queues: _queues, ...rest }: QueueConfiguration): Listed {
  return listMap(new Map(), '', rest, 'fields');
}
