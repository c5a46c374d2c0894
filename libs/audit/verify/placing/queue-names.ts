import { limits, queueNamePattern } from '#contracts/wire';
import type { KnownQueue, KnownQueues } from '../arithmetic/known-queues';

export interface Destination {
  path: string;
  /** The paths that must be auto-created first, from the top. */
  missing: string[];
}

/** `unusable` is a parent, a name that several queues have, or a queue that cannot be created. */
export type NoDestination = 'absent' | 'unusable';

function existing({ leaf, path }: KnownQueue): Destination | NoDestination {
  return leaf ? { path, missing: [] } : 'unusable';
}

function toCreate(queues: KnownQueues, under: KnownQueue, names: string[]): Destination | NoDestination {
  const { depth, maxQueues } = under.rules.autoCreate!;
  if (names.some((name) => name.length > limits.nameLength || !queueNamePattern.test(name)))
    return 'unusable';
  if (names.length > depth || under.path.split('.').length + names.length > limits.queueDepth)
    return 'absent';
  if (under.children >= maxQueues || queues.byPath.size + names.length > limits.queues) return 'unusable';
  const missing = names.map((_, last) => [under.path, ...names.slice(0, last + 1)].join('.'));
  return { path: missing.at(-1)!, missing };
}

function onlyOne(queues: Set<KnownQueue> | undefined): KnownQueue | undefined {
  return queues?.size === 1 ? queues.values().next().value : undefined;
}

/** The leaf that a full path, a unique last segment or a path under one means, if `levels` may be created. */
export function destinationOf(
  queues: KnownQueues,
  name: string,
  levels = Infinity,
): Destination | NoDestination {
  const known = queues.byPath.get(name) ?? onlyOne(queues.byName.get(name));
  if (known) return existing(known);
  if (queues.byName.has(name)) return 'unusable';

  const names = name.split('.');
  const root = queues.byPath.get('root')!;
  const start = names[0] === 'root' ? root : onlyOne(queues.byName.get(names[0]!));
  let [reached, used] = start ? [start, 1] : [root, 0];
  for (; used < names.length; used++) {
    const child = queues.byPath.get(`${reached.path}.${names[used]}`);
    if (!child) break;
    reached = child;
  }
  if (used === names.length) return existing(reached);
  const mayCreate = reached.rules.autoCreate && names.length - used <= levels;
  return mayCreate ? toCreate(queues, reached, names.slice(used)) : 'absent';
}
