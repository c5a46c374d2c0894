import { Document, isMap, isScalar, visit } from 'yaml';
import { type Configuration, type QueueConfiguration, builtInConfiguration } from '#lib/contracts';
import { isMapping } from '../draft';

const secondsPer = { d: 86_400, h: 3600, m: 60 };

function durationText(seconds: number): string {
  const [unit, size] = Object.entries(secondsPer).find(
    ([, size]) => seconds >= size && seconds % size === 0,
  ) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}

function spelled({ root: _root, ...settings }: Configuration): Record<string, unknown> {
  return {
    ...settings,
    nodeExpiry: durationText(settings.nodeExpiry),
    retention: { ...settings.retention, age: durationText(settings.retention.age) },
  };
}

/** Reading lays a file over the defaults, so this is all that it needs. Undefined if nothing differs. */
function withoutDefaults(value: unknown, standard: unknown): unknown {
  if (!isMapping(value) || !isMapping(standard)) {
    return JSON.stringify(value) === JSON.stringify(standard) ? undefined : value;
  }
  const entries = Object.entries(value)
    .map(([key, inner]) => [key, withoutDefaults(inner, standard[key])] as const)
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A Map, since an object would move a queue named `2024` to the front. */
function queuesOf(parent: QueueConfiguration): Map<string, object> {
  return new Map(
    parent.queues.map((queue) => {
      const { name, capacity, max, queues, ...rest } = queue;
      const written = {
        ...('percent' in capacity
          ? { capacity: `${capacity.percent}%` }
          : 'weight' in capacity && capacity.weight !== 1 && capacity),
        ...('percent' in max && max.percent !== 100 && { max: `${max.percent}%` }),
        ...rest,
        ...(queues.length > 0 && { queues: queuesOf(queue) }),
      };
      return [name, written];
    }),
  );
}

/** Native YAML that translates back to exactly this configuration. Native defaults are left out. */
export function printYaml(config: Configuration): string {
  const settings = withoutDefaults(spelled(config), spelled(builtInConfiguration)) ?? {};
  const document = new Document(
    { ...settings, queues: queuesOf(config.root) },
    { aliasDuplicateObjects: false },
  );
  // What holds only single values reads best on one line.
  visit(document, {
    Map: (_key, map) => {
      map.flow = map.items.every(({ value }) => isScalar(value));
    },
    Seq: (_key, list) => {
      list.flow = !list.items.some(isMap);
    },
  });
  return document.toString({ lineWidth: 110 });
}
