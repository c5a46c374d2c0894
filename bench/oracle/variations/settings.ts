import { Refusal, limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Queue } from '#core/cluster/entities';
import { chooseQueue } from '#core/commands/mappings';
import { maxAppsOf } from '#core/placement/rules/max-apps';
import { parentPathOf } from '#core/queues/tree';
import type { SchedulerKind, Setting, YarnSettings } from '../protocol';

const yarnOrders: Record<string, string> = {
  'fair-memory': 'fair',
  fair: 'drf',
  priority: 'priority-utilization',
};
const largestFloat = 3.4028235e38;

function allotSettingsOf(state: Cluster, queue: Queue): Record<string, Setting> {
  const { settings } = queue;
  const { written, userLimit, maxLifetime, defaultLifetime } = settings;
  const order = settings.leaf && !written.reservable ? settings.order : settings.queueOrder;
  let maxParallelApps: number = limits.priority;
  for (let above: Queue | undefined = queue; above; above = above.parent)
    maxParallelApps = Math.min(maxParallelApps, above.settings.written.maxParallelApps ?? Infinity);
  return {
    submit: written.submit ?? [],
    administer: written.administer ?? [],
    stopped: settings.stopped,
    priority: written.priority ?? 0,
    weight: 'weight' in written.capacity ? written.capacity.weight : NaN,
    maxParallelApps,
    maxAllocation: [settings.maxAllocation.memory!, settings.maxAllocation.vcores!],
    labels: settings.allowedPartitions,
    defaultLabel: settings.defaultPartition,
    preemptable: settings.preemptable,
    preemptableWithin: settings.preemptableWithin,
    maxLifetime,
    defaultLifetime: Math.min(defaultLifetime || maxLifetime, maxLifetime || Infinity),
    userMinimum: userLimit?.minimum.percent ?? 100,
    userFactor: userLimit?.factor ?? -1,
    userWeight: settings.userWeights.get('ann') ?? 1,
    masterLimit: (settings.masterLimit?.percent ?? 100) / 100,
    maxApps: settings.leaf ? maxAppsOf(state, queue) : NaN,
    defaultPriority: written.defaultPriority ?? 0,
    order: yarnOrders[order] ?? order,
    minShareTimeout: settings.minShareTimeout ?? Infinity,
    fairShareTimeout: settings.fairShareTimeout ?? Infinity,
    fairShareThreshold: settings.fairShareThreshold.percent / 100,
  };
}

/** What a value of YARN's comes to, where several have the same effect. */
function effectOf(scheduler: SchedulerKind, { queues }: YarnSettings, path: string, key: string): Setting {
  const value = queues[path]![key]!;
  const number = Number(value);
  switch (key) {
    case 'weight':
      return Math.min(Math.max(number, 0), largestFloat);
    case 'order':
      return String(value).toLowerCase();
    case 'masterLimit':
      return scheduler === 'fair' && number === -1 ? 1 : Math.min(Math.max(number, 0), 1);
    case 'maxLifetime':
    case 'defaultLifetime':
      return number > limits.durationSeconds ? 0 : Math.max(number, 0);
    case 'minShareTimeout':
    case 'fairShareTimeout':
      return number < 0 || number / 1000 > limits.durationSeconds ? Infinity : number / 1000;
    case 'maxParallelApps':
      return path === 'root'
        ? Math.max(number, 0)
        : Math.max(
            0,
            Math.min(
              number,
              Number(effectOf(scheduler, { queues, placements: {} }, parentPathOf(path), key)),
            ),
          );
    default:
      return value;
  }
}

function isSame(key: string, theirs: Setting, ours: Setting): boolean {
  if (key === 'maxAllocation') return String(theirs) === String(ours);
  if (Array.isArray(theirs) && Array.isArray(ours)) {
    const asSet = (list: unknown[]): string => (list.includes('*') ? '*' : list.map(String).sort().join());
    return asSet(theirs) === asSet(ours);
  }
  if (typeof theirs !== 'number' || typeof ours !== 'number' || theirs === ours) return theirs === ours;
  // YARN keeps fractions in 32 bits, and cuts their product with a number of apps down to a whole one.
  if (key === 'maxApps') return Math.abs(theirs - ours) <= 1;
  return (
    !(Number.isInteger(theirs) && theirs < 2 ** 24) && Math.abs(theirs - ours) <= Math.abs(theirs) * 1e-6
  );
}

function placementOf(state: Cluster, user: string): string {
  try {
    const { settings, mapping, missing } = chooseQueue(state, {
      user,
      appName: 'app',
      askedQueue: undefined,
    });
    return mapping === undefined && missing.length > 0 ? `a new ${settings.path}` : settings.path;
  } catch (error) {
    if (error instanceof Refusal) return 'refused';
    throw error;
  }
}

/** The settings that differ, of the queues that both have, and how many were compared. */
export function compareSettings(
  scheduler: SchedulerKind,
  state: Cluster,
  yarn: YarnSettings,
): { differences: string[]; compared: number } {
  const pairs = Object.entries(yarn.placements).map(([user, queue]): [string, string, Setting, Setting] => [
    user,
    'placement',
    queue,
    placementOf(state, user),
  ]);
  for (const [path, values] of Object.entries(yarn.queues)) {
    const queue = state.queues.get(path);
    if (!queue) continue;
    const ours = allotSettingsOf(state, queue);
    for (const key of Object.keys(values))
      pairs.push([path, key, effectOf(scheduler, yarn, path, key), ours[key]!]);
  }
  const differences = pairs
    .filter(([, key, theirs, ours]) => !isSame(key, theirs, ours))
    .map(([of, key, theirs, ours]) => `${of}: ${key} is ${String(theirs)} in YARN, ${String(ours)} in Allot`);
  return { differences, compared: pairs.length };
}
