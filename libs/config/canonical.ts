import {
  type AutoCreation,
  type Configuration,
  type PartitionShares,
  type QueueConfiguration,
  type QueueTemplate,
  builtInConfiguration,
} from '#contracts';
import { sharesIn } from '#core/queues/partition-divider';
import { type QueueSettings, resolveQueues, settingsIfCreated } from '#core/queues/tree';
import { isMapping } from './draft';
import { queueKeys } from './native/queue-keys';
import { minFraction } from './native/values';

// One form for each meaning, so that equal JSON text means that nothing changed.

/** Keys that come first, where the built-in configuration shows no order. The others are sorted. */
const leadingKeys = [
  ...['memory', 'vcores', 'minimum', 'maxQueues', 'depth', 'expiry', 'leaf'],
  ...['workflow', 'user', 'group', 'appName', 'queue', 'who'],
  ...Object.keys(queueKeys([]).shape),
];

/** Of the settings that are not inherited, the values that mean the same as none. */
const sameAsAbsent: QueueTemplate = {
  min: {},
  userMax: {},
  partitions: {},
  priority: 0,
  defaultPriority: 0,
  priorityAcl: [],
  administer: [],
  halfLife: 0,
  reservations: {},
};

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Each name once: the leading ones in their order, then the others sorted. */
function ordered(names: string[], leading: string[] = []): string[] {
  const present = new Set(names);
  return [...new Set([...leading.filter((name) => present.has(name)), ...[...present].sort()])];
}

function filtered<Value>(
  map: Record<string, Value>,
  keeps: (key: string, value: Value) => boolean,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).filter(([key, value]) => keeps(key, value)));
}

/** Keys go in the model's order. A list of names is a set, and any other list keeps its order. */
function sorted<Value>(value: Value, model?: unknown): Value {
  // YARN's files may hold a share that is positive, yet too small to count.
  if (typeof value === 'number') return (value > 0 ? Math.max(value, minFraction) : value + 0) as Value;
  if (Array.isArray(value)) {
    if (!value.every((item) => typeof item === 'string'))
      return value.map((item: unknown) => sorted(item)) as Value;
    return (value.includes('*') ? ['*'] : ordered(value, model as string[] | undefined)) as Value;
  }
  if (!isMapping(value)) return value;
  // Only their ratios matter, so weights count however small they are.
  if (Object.keys(value).join() === 'weight') return { ...value };
  const models = new Map(isMapping(model) ? Object.entries(model) : []);
  const given = Object.keys(value).filter((key) => value[key] !== undefined);
  const keys = ordered(given, [...models.keys(), ...leadingKeys]);
  return Object.fromEntries(keys.map((key) => [key, sorted(value[key], models.get(key))])) as Value;
}

/** A partition stays listed even if nothing is left of it, since that makes it known. */
function ownPartitions(config: Configuration, queue: QueueSettings): QueueTemplate['partitions'] {
  const { partitions = {}, ...unlisting } = queue.written;
  return Object.fromEntries(
    Object.entries(partitions).map(([name, listed]): [string, PartitionShares] => {
      const standard = sharesIn(config, { ...queue, written: unlisting }, name);
      const implied = (key: string): unknown =>
        key === 'capacity' || key === 'max' ? standard[key] : undefined;
      return [name, filtered({ ...listed }, (key, value) => !same(value, implied(key)))];
    }),
  );
}

function ownCreation(config: Configuration, queue: QueueSettings, creation: AutoCreation): AutoCreation {
  const autoCreated = (leaf: boolean): QueueSettings =>
    settingsIfCreated(config, queue, { path: 'made', leaf })!;
  const template = (rules: QueueTemplate, leaf: boolean, above: QueueSettings[]): QueueTemplate =>
    filtered(
      { ...ownRules(config, rules, autoCreated(leaf), above) },
      (key, value) =>
        !same([key, value], ['capacity', { weight: 1 }]) && !same([key, value], ['max', { percent: 100 }]),
    );
  return {
    ...creation,
    // An auto-created leaf stands under the queue itself, or under an auto-created parent.
    leaf: template(creation.leaf, true, [queue, autoCreated(false)]),
    parent: template(creation.parent, false, [queue]),
  };
}

/** Leaves out the rules that the queue would inherit anyway, under any of its possible parents. */
function ownRules(
  config: Configuration,
  rules: QueueTemplate,
  queue: QueueSettings,
  above: QueueSettings[],
): QueueTemplate {
  const { parent, userWeights = {}, maxAllocation = {}, min = {}, autoCreate, ...rest } = rules;
  const differs = (value: unknown, of: (each: QueueSettings) => unknown): boolean =>
    above.some((each) => !same(value, of(each)));
  const isNews = (key: string, value: unknown): boolean => {
    const inherited = key as keyof QueueSettings;
    if (Object.hasOwn(queue, key)) return differs(queue[inherited], (each) => each[inherited]);
    return !same(value, sameAsAbsent[key as keyof QueueTemplate]);
  };
  const merged = {
    userWeights: filtered(userWeights, (user, weight) =>
      differs(weight, (each) => each.userWeights.get(user) ?? 1),
    ),
    maxAllocation: filtered(maxAllocation, (kind, max) => differs(max, (each) => each.maxAllocation[kind])),
  };
  const own = {
    ...rest,
    min: filtered(min, (_kind, least) => least > 0),
    partitions: ownPartitions(config, queue),
  };
  const plainlyParent = !queue.parent || queue.written.queues.length > 0 || queue.written.autoCreate;
  return sorted({
    ...filtered(own, isNews),
    ...filtered(merged, (_key, entries) => Object.keys(entries).length > 0),
    parent: plainlyParent ? undefined : parent,
    autoCreate: autoCreate && ownCreation(config, queue, autoCreate),
  });
}

function sortedTree({ name, queues, ...rules }: QueueConfiguration): QueueConfiguration {
  return { name, ...sorted(rules), queues: queues.map(sortedTree) };
}

function ownTree(config: Configuration, queue: QueueSettings, above: QueueSettings): QueueConfiguration {
  const { name, queues: _queues, ...rules } = queue.written;
  return {
    name,
    capacity: rules.capacity,
    max: rules.max,
    ...ownRules(config, rules, queue, [above]),
    queues: queue.children.map((child) => ownTree(config, child, queue)),
  };
}

/** The same configuration with its keys and sets in order, and without settings that equal their defaults. */
export function canonical({ root, groups, ...settings }: Configuration): Configuration {
  // The order of groups decides primary groups, so it is the plain one of their names.
  const members = ordered(Object.keys(groups)).map((group) => [group, ordered(groups[group]!)] as const);
  const config: Configuration = {
    ...builtInConfiguration,
    ...sorted(settings, builtInConfiguration),
    groups: Object.fromEntries(members.filter(([, users]) => users.length > 0)),
    root: sortedTree(root),
  };
  if (Object.keys(config.perUser ?? {}).length === 0) delete config.perUser;
  if (config.timeZone?.toUpperCase() === 'UTC') delete config.timeZone;
  if (config.holds.strictAfter === 0) delete config.holds.strictAfter;
  config.holds.least = filtered(config.holds.least, (_kind, least) => least > 0);
  const [defaults] = resolveQueues({ ...config, root: builtInConfiguration.root });
  return { ...config, root: ownTree(config, resolveQueues(config)[0]!, defaults!) };
}
