import type { Configuration, ConfigurationChange, QueueConfiguration } from '#contracts';
import { isSameJson } from '#core/collections/same-json';
import { formatSettings } from './format-settings';

/** Settings by dotted key. A list is one value. */
type Settings = Map<string, unknown>;

function flatten(value: unknown, key: string, into: Settings): void {
  if (value === undefined) return;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    into.set(key, value);
    return;
  }
  // An empty mapping can mean something: `partitions: {fast: {}}` makes the partition known.
  if (Object.keys(value).length === 0 && /(^|\.)(partitions\..+|capacity|max)$/.test(key)) into.set(key, {});
  for (const [name, inner] of Object.entries(value)) flatten(inner, key ? `${key}.${name}` : name, into);
}

function clusterSettings({ root: _root, workflowPriorities, ...rest }: Configuration): Settings {
  const settings: Settings = new Map();
  const { mappings, ...others } = formatSettings(rest);
  flatten(others, '', settings);
  (mappings as object[]).forEach((mapping, index) => settings.set(`mappings.${index + 1}`, mapping));
  for (const { workflow, queue, priority } of workflowPriorities) {
    settings.set(`workflowPriorities.${workflow}@${queue}`, priority);
  }
  return settings;
}

/** Under the keys that people write: `capacity: 25%` and `weight: 2`. */
function queueSettings({ name: _name, queues: _queues, ...rest }: QueueConfiguration): Settings {
  const settings: Settings = new Map();
  flatten(formatSettings(rest), '', settings);
  return settings;
}

function summaryOf(queue: QueueConfiguration): string {
  return [...queueSettings(queue)]
    .map(([key, value]) => `${key} ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join(', ');
}

function* changedSettings(from: Settings, to: Settings, prefix: string): Generator<ConfigurationChange> {
  for (const key of new Set([...from.keys(), ...to.keys()])) {
    const change = { key: prefix + key, from: from.get(key) ?? null, to: to.get(key) ?? null };
    if (JSON.stringify(change.from) !== JSON.stringify(change.to)) yield change;
  }
}

function childrenOf(queue: QueueConfiguration | undefined): Map<string, QueueConfiguration> {
  return new Map(queue?.queues.map((child) => [child.name, child]));
}

function* changedQueues(
  from: QueueConfiguration | undefined,
  to: QueueConfiguration | undefined,
  path: string,
): Generator<ConfigurationChange> {
  // Most subtrees are as they were, and this tells so several times faster than the walk below.
  if (JSON.stringify(from) === JSON.stringify(to)) return;
  if (!from || !to) yield { key: path, from: from ? summaryOf(from) : null, to: to ? summaryOf(to) : null };
  else if (!isSameJson({ ...from, queues: [] }, { ...to, queues: [] }))
    yield* changedSettings(queueSettings(from), queueSettings(to), `${path}.`);

  const [before, after] = [childrenOf(from), childrenOf(to)];
  const keptBefore = [...before.keys()].filter((name) => after.has(name));
  const keptAfter = [...after.keys()].filter((name) => before.has(name));
  // The order of siblings breaks ties, so it is a setting too.
  if (keptBefore.some((name, index) => name !== keptAfter[index])) {
    yield { key: `${path}.queues`, from: [...before.keys()], to: [...after.keys()] };
  }
  for (const name of new Set([...after.keys(), ...before.keys()])) {
    yield* changedQueues(before.get(name), after.get(name), `${path}.${name}`);
  }
}

/**
 * The changes from one configuration to another; empty exactly when they mean the same. Lists are compared in
 * order, since translation has already sorted those whose order means nothing.
 */
export function diffConfigurations(from: Configuration, to: Configuration): ConfigurationChange[] {
  return [
    ...changedSettings(clusterSettings(from), clusterSettings(to), ''),
    ...changedQueues(from.root, to.root, 'root'),
  ];
}
