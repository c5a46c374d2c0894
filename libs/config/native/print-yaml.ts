import { Document, isMap, isScalar, visit } from 'yaml';
import { type Configuration, type QueueConfiguration, builtInConfiguration } from '#contracts';
import { type FormattedSettings, formatSettings } from '#core/queues/format-settings';
import { isMapping } from '../draft';

function clusterSettings({ root: _root, ...settings }: Configuration): FormattedSettings {
  return formatSettings(settings);
}

/**
 * The part of a value that differs from its default, which is all that a file needs. Undefined if nothing
 * differs.
 */
function withoutDefaults(value: unknown, standard: unknown): unknown {
  if (!isMapping(value) || !isMapping(standard)) {
    return JSON.stringify(value) === JSON.stringify(standard) ? undefined : value;
  }
  const entries = Object.entries(value)
    .map(
      ([key, inner]) =>
        [key, Object.hasOwn(standard, key) ? withoutDefaults(inner, standard[key]) : inner] as const,
    )
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function ownSettings(
  { name: _name, queues: _queues, ...rules }: QueueConfiguration,
  standard: FormattedSettings,
): FormattedSettings {
  return Object.fromEntries(
    Object.entries(formatSettings(rules)).filter(([key, value]) => value !== standard[key]),
  );
}

/** A Map, since an object would move a queue named `2024` to the front. */
function queuesOf(parent: QueueConfiguration): Map<string, object> {
  return new Map(
    parent.queues.map((queue) => [
      queue.name,
      {
        ...ownSettings(queue, { weight: 1, max: '100%' }),
        ...(queue.queues.length > 0 && { queues: queuesOf(queue) }),
      },
    ]),
  );
}

/** Native YAML that translates back to exactly this configuration. Native defaults are left out. */
export function printYaml(config: Configuration): string {
  const settings = withoutDefaults(clusterSettings(config), clusterSettings(builtInConfiguration)) ?? {};
  const root = ownSettings(config.root, { capacity: '100%', max: '100%' });
  const document = new Document(
    { ...settings, ...(Object.keys(root).length > 0 && { root }), queues: queuesOf(config.root) },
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
    Scalar: (_key, scalar) => {
      if (String(scalar.value).includes('\uFFFD')) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  // Unescaped, this letter would be refused as the mark of a file that is not in UTF-8.
  return document.toString({ lineWidth: 110 }).replaceAll('\uFFFD', '\\uFFFD');
}
