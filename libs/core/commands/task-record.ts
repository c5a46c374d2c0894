import type { Configuration, Payload, TaskRecord, TaskSpec, WrittenAmounts } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { isSameJson } from '#core/collections/same-json';
import type { QueueSettings } from '#core/queues/tree';
import { checkMaximum } from '#core/resources/amounts/check-maximum';
import { devicesIn } from '#core/resources/amounts/keys';
import { readAsk } from '#core/resources/amounts/read-amounts';
import { roundAsk } from '#core/resources/amounts/round-ask';
import { requirePartition } from './app-limits';
import { checkImplied } from './check-implied';
import { readStated, withDefaults } from './default-size';
import { limitRuntime } from './runtime-limits';
import { checkIndexes } from './task-indexes';

/** A task as asked, with its payload replaced by a hash. The core never sees a payload. */
export type HashedTask = Omit<TaskSpec, keyof Payload> & Pick<TaskRecord, 'command' | 'payload' | 'features'>;

/** A validated task, and its path in the request for messages, such as `tasks[2]`. */
export interface AskedTask {
  field: string;
  record: TaskRecord;
}

type Size = Pick<TaskRecord, 'asked' | 'resources' | 'devices' | 'stated' | 'fallbackResources'>;

export function maximumSettingOf({ allocation }: Configuration, leaf: QueueSettings): string {
  return leaf.maxAllocation === allocation.maximum
    ? 'allocation.maximum'
    : `the maxAllocation of ${leaf.path}`;
}

/** Validation sees the ask as written; rounding comes after it, and never refuses. */
function checkedSize(
  config: Configuration,
  leaf: QueueSettings,
  written: WrittenAmounts,
  field: string,
): Size {
  const asked = readAsk(written, config.devices, field);
  const maximum = leaf.maxAllocation;
  checkMaximum(asked, maximum, field, maximumSettingOf(config, leaf));
  const resources = roundAsk(asked, { ...config.allocation, maximum });
  const devices = devicesIn(resources, config.devices);
  return {
    asked: isSameJson(asked, resources) ? undefined : asked,
    resources,
    devices: devices.length > 0 ? devices : undefined,
  };
}

const [maxSizesKept, maxKeyLength] = [1000, 200];
/**
 * Validated sizes, by configuration and maximum allocation. Most asks repeat an earlier one, and validating took a
 * fifth of a submission's time.
 */
const sizesKept = new WeakMap<Configuration, WeakMap<object, Map<string, Size>>>();

function sizeOf({ config }: Cluster, leaf: QueueSettings, written: WrittenAmounts, field: string): Size {
  let byMaximum = sizesKept.get(config);
  if (!byMaximum) sizesKept.set(config, (byMaximum = new WeakMap<object, Map<string, Size>>()));
  let sizes = byMaximum.get(leaf.maxAllocation);
  if (!sizes || sizes.size >= maxSizesKept)
    byMaximum.set(leaf.maxAllocation, (sizes = new Map<string, Size>()));
  const key = JSON.stringify(written);
  if (key.length > maxKeyLength) return checkedSize(config, leaf, written, field);
  let size = sizes.get(key);
  if (!size) sizes.set(key, (size = checkedSize(config, leaf, written, field)));
  return size;
}

function sizeWithDefaults(
  state: Cluster,
  leaf: QueueSettings,
  spec: HashedTask,
  field: string,
  before: TaskRecord | undefined,
): Size {
  const earlier = before && (before.stated ?? before.asked ?? before.resources);
  const written = spec.resources ?? earlier ?? {};
  const fallback = spec.fallbackResources ?? before?.fallbackResources;
  if (!fallback && !before?.stated && !leaf.defaultResources && !leaf.defaultPerGpu)
    return sizeOf(state, leaf, written, `${field}.resources`);
  const { devices } = state.config;
  const stated = readStated(written, devices, `${field}.resources`);
  const fallbackResources = fallback && readAsk(fallback, devices, `${field}.fallbackResources`);
  // A repeat changes nothing, even if the defaults have changed.
  if (before && isSameJson([stated, fallbackResources], [earlier, before.fallbackResources])) return before;
  const size = sizeOf(
    state,
    leaf,
    withDefaults(state, leaf, stated, fallbackResources),
    `${field}.resources`,
  );
  const isAsStated = isSameJson(stated, size.asked ?? size.resources);
  return { ...size, stated: isAsStated ? undefined : stated, fallbackResources };
}

function checkGang({ count, maxRunning, maxFailures, keepGoing }: TaskRecord, field: string): void {
  if (count > limits.gang)
    throw new Refusal('invalid', `${field}.count: a gang has at most ${limits.gang} members; ask for fewer.`);
  if (maxRunning === undefined && !maxFailures && !keepGoing) return;
  throw new Refusal(
    'invalid',
    `${field}: a gang starts and fails as a whole; leave maxRunning, maxFailures and keepGoing out.`,
  );
}

const distinct = (names: string[]): string[] | undefined =>
  names.length > 0 ? [...new Set(names)] : undefined;

/** A new task, or `before` with the fields that the spec names changed. */
export function taskRecord(
  state: Cluster,
  leaf: QueueSettings,
  spec: HashedTask,
  name: string,
  field: string,
  before?: TaskRecord,
): TaskRecord {
  if (before && spec.payload !== undefined && spec.payload !== before.payload) {
    const message = `${field}: the command, env and data of task ${quote(name)} cannot change; add a task under another name.`;
    throw new Refusal('conflict', message);
  }
  const size =
    before && !spec.resources && !spec.fallbackResources
      ? before
      : sizeWithDefaults(state, leaf, spec, field, before);
  if (size.devices && size !== before)
    checkImplied(state, size, leaf.maxAllocation, `${field}.resources`, maximumSettingOf(state.config, leaf));
  const byDefault = !before && spec.partition === undefined && leaf.defaultPartition !== '';
  // The keys' order here is their order in the log, and so in the state's digest: add a new field at the end.
  const record: TaskRecord = {
    name,
    count: spec.count ?? before?.count ?? 1,
    asked: size.asked,
    resources: size.resources,
    devices: size.devices,
    command: spec.command ?? before?.command,
    gang: (spec.gang ?? before?.gang) || undefined,
    payload: spec.payload ?? before?.payload,
    partition: byDefault ? leaf.defaultPartition : (spec.partition ?? before?.partition),
    partitionByDefault: byDefault || (spec.partition === undefined ? before?.partitionByDefault : undefined),
    nodes: spec.nodes ?? before?.nodes,
    racks: spec.racks ?? before?.racks,
    relaxLocality: spec.relaxLocality ?? before?.relaxLocality,
    attributes: spec.attributes ?? before?.attributes,
    avoid: spec.avoid ?? before?.avoid,
    retries: spec.retries ?? before?.retries,
    maxFailures: spec.maxFailures ?? before?.maxFailures,
    maxRunning: spec.maxRunning ?? before?.maxRunning,
    maxRuntime: spec.maxRuntime ?? before?.maxRuntime,
    keepGoing: (spec.keepGoing ?? before?.keepGoing) || undefined,
    features: spec.features ?? before?.features,
    after: spec.after ? distinct(spec.after) : before?.after,
    indexes: spec.indexes ?? before?.indexes,
    onePerNode: (spec.onePerNode ?? before?.onePerNode) || undefined,
    runtimeByDefault: spec.maxRuntime === undefined ? before?.runtimeByDefault : undefined,
    stated: size.stated,
    fallbackResources: size.fallbackResources,
  } satisfies Record<keyof HashedTask | keyof TaskRecord, unknown>;
  if (leaf.maxRuntime > 0 || leaf.defaultRuntime > 0)
    limitRuntime(record, leaf, spec.maxRuntime !== undefined, field, before);
  if (record.indexes) checkIndexes(record, before, field);
  if (record.gang) checkGang(record, field);
  if (record.partition !== before?.partition) requirePartition(leaf, record, field);
  return record;
}

export function nameOf(spec: HashedTask, place: number): string {
  return spec.name ?? (place === 0 ? 'task' : `task-${place}`);
}

export function requireDistinctNames(tasks: AskedTask[]): void {
  if (tasks.length < 2) return;
  const names = new Set<string>();
  for (const { field, record } of tasks) {
    if (names.has(record.name)) {
      throw new Refusal('invalid', `${field}.name: two tasks are called ${quote(record.name)}; rename one.`);
    }
    names.add(record.name);
  }
}
