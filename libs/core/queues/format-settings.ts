/** Settings with the keys and value forms of the native YAML. */
export type FormattedSettings = Record<string, unknown>;

/**
 * Settings that are shown as stored. Their inner keys are names of users or resources, which could be `percent` or
 * `age`.
 */
const asStored = new Set([
  ...['groups', 'primaryGroups', 'maxParallelAppsByUser', 'userWeights', 'workflowPriorities', 'hours'],
  ...['allocation', 'min', 'maxAllocation', 'least'],
  ...['defaultResources', 'defaultPerGpu'],
]);

/**
 * The settings that are shown with a unit. One that is missing here is shown in plain seconds, which is still valid
 * input.
 */
const durations = new Set([
  ...[
    'nodeExpiry',
    'agentExpiry',
    'appExpiry',
    'drainTimeout',
    'age',
    'nodeWait',
    'rackWait',
    'after',
    'lapse',
    'strictAfter',
  ],
  ...['maxLifetime', 'defaultLifetime', 'halfLife', 'expiry', 'window', 'enforcement'],
  ...['maxRuntime', 'defaultRuntime'],
  ...[
    'grace',
    'interval',
    'minRuntime',
    'balanceGrace',
    'queuePriorityWait',
    'minShareTimeout',
    'fairShareTimeout',
    'idleGpuTimeout',
  ],
]);

const secondsPer = { d: 86_400, h: 3600, m: 60 };

export function durationText(seconds: number): string {
  const [unit, size] = Object.entries(secondsPer).find(
    ([, size]) => seconds >= size && seconds % size === 0,
  ) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}

function formatEach(byName: object): FormattedSettings {
  return Object.fromEntries(Object.entries(byName).map(([name, value]) => [name, formatValue(value)]));
}

function formatValue(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(formatValue);
  if ('percent' in value) return `${value.percent as number}%`;
  if ('weight' in value) return `${value.weight as number}w`;
  return 'resources' in value ? formatEach(value.resources as object) : formatSettings(value);
}

function formatEntry(key: string, value: unknown, within?: string): [string, unknown] {
  if (asStored.has(key)) return [key, value];
  // A queue's `userMax` has amounts, and that of its `reservations` is a percent.
  if (key === 'userMax' && within !== 'reservations') return [key, value];
  if (key === 'reservations') return [key, formatSettings(value as object, key)];
  if (typeof value === 'number') return [key, durations.has(key) ? durationText(value) : value];
  if (typeof value !== 'object' || value === null) return [key, value];
  if (key === 'capacity' && 'weight' in value) return ['weight', value.weight];
  if (key === 'partitions') return [key, formatEach(value)];
  if (key !== 'mappings') return [key, formatValue(value)];
  return [key, (value as object[]).map((step) => ('queue' in step ? step : { ...step, reject: true }))];
}

/** Stored settings, of the cluster or of a queue, as people write them: `capacity: 25%`, `weight: 2`, `90s`. */
export function formatSettings(settings: object, within?: string): FormattedSettings {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => formatEntry(key, value, within)));
}
