import type {
  Amounts,
  AppOrder,
  AutoCreation,
  Configuration,
  Percent,
  QueueConfiguration,
  QueueOrder,
  UserLimit,
} from '#contracts';
import { type UserCap, userCapsOf } from './user-caps';

/** What is in force for one queue, after inheritance and defaults. */
export interface QueueSettings {
  path: string;
  parent: QueueSettings | undefined;
  children: QueueSettings[];
  /** Its index in the whole tree, parents first and siblings as written. It breaks ties. */
  ordinal: number;
  leaf: boolean;
  /** Created by a submission, and not declared in the configuration. */
  autoCreated: boolean;
  written: QueueConfiguration;
  stopped: boolean;
  order: AppOrder;
  queueOrder: QueueOrder;
  sizeBasedWeight: boolean;
  userLimit: UserLimit | undefined;
  /** What its own `userMax` and those above it allow one user, the nearest first. */
  userCaps: readonly UserCap[];
  userWeights: ReadonlyMap<string, number>;
  masterLimit: Percent | undefined;
  maxAllocation: Amounts;
  defaultResources: Amounts | undefined;
  defaultPerGpu: Amounts | undefined;
  maxLifetime: number;
  defaultLifetime: number;
  maxRuntime: number;
  defaultRuntime: number;
  allowedPartitions: string[];
  defaultPartition: string;
  maxAppsByCapacity: number | undefined;
  preemptable: boolean;
  preemptableWithin: boolean;
  minShareTimeout: number | undefined;
  fairShareTimeout: number | undefined;
  fairShareThreshold: Percent;
  idleGpuTimeout: number;
  /** Whether it or an ancestor has a `min`. Its pending asks then affect the order of queues. */
  underMinimum: boolean;
  /** Whether it or an ancestor has a `budget` or a `userBudget`. */
  underBudget: boolean;
}

/** A queue that a submission created. Its settings follow from its parent's `autoCreate`. */
export interface AutoCreatedPath {
  path: string;
  leaf: boolean;
}

export function lastSegment(path: string): string {
  return path.slice(path.lastIndexOf('.') + 1);
}

export function parentPathOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('.')));
}

export function mayUsePartition({ allowedPartitions }: QueueSettings, partition: string): boolean {
  return partition === '' || allowedPartitions.includes('*') || allowedPartitions.includes(partition);
}

function inherited<Value>(own: Value | 'none' | undefined, above: Value | undefined): Value | undefined {
  return own === 'none' ? undefined : (own ?? above);
}

/** A zero takes an inherited default away. */
function mergedDefaults(own: Amounts | undefined, above: Amounts | undefined): Amounts | undefined {
  if (!own) return above;
  const merged = Object.entries({ ...above, ...own }).filter(([, amount]) => amount > 0);
  return merged.length > 0 ? Object.fromEntries(merged) : undefined;
}

function resolveSettings(
  config: Configuration,
  written: QueueConfiguration,
  parent: QueueSettings | undefined,
  autoCreated: boolean,
): QueueSettings {
  const weightsAbove = parent?.userWeights ?? new Map<string, number>();
  const maximumAbove = parent?.maxAllocation ?? config.allocation.maximum;
  const settings: QueueSettings = {
    path: parent ? `${parent.path}.${written.name}` : written.name,
    parent,
    children: [],
    ordinal: 0,
    leaf: parent !== undefined && written.queues.length === 0 && !written.parent && !written.autoCreate,
    autoCreated,
    written,
    stopped: written.state === 'stopped' || (parent?.stopped ?? false),
    order: written.order ?? parent?.order ?? 'fifo',
    queueOrder: written.queueOrder ?? parent?.queueOrder ?? 'utilization',
    sizeBasedWeight: written.sizeBasedWeight ?? parent?.sizeBasedWeight ?? false,
    userLimit: inherited(written.userLimit, parent?.userLimit),
    userCaps: [],
    userWeights: written.userWeights
      ? new Map([...weightsAbove, ...Object.entries(written.userWeights)])
      : weightsAbove,
    masterLimit: inherited(written.masterLimit, parent ? parent.masterLimit : { percent: 50 }),
    maxAllocation: written.maxAllocation ? { ...maximumAbove, ...written.maxAllocation } : maximumAbove,
    defaultResources: mergedDefaults(written.defaultResources, parent?.defaultResources),
    defaultPerGpu: mergedDefaults(written.defaultPerGpu, parent?.defaultPerGpu),
    maxLifetime: written.maxLifetime ?? parent?.maxLifetime ?? 0,
    defaultLifetime: written.defaultLifetime ?? parent?.defaultLifetime ?? 0,
    maxRuntime: written.maxRuntime ?? parent?.maxRuntime ?? 0,
    defaultRuntime: written.defaultRuntime ?? parent?.defaultRuntime ?? 0,
    allowedPartitions: written.allowedPartitions ?? parent?.allowedPartitions ?? ['*'],
    defaultPartition: written.defaultPartition ?? parent?.defaultPartition ?? '',
    maxAppsByCapacity: written.maxAppsByCapacity ?? parent?.maxAppsByCapacity,
    preemptable: written.preemptable ?? parent?.preemptable ?? true,
    preemptableWithin: written.preemptableWithin ?? parent?.preemptableWithin ?? true,
    minShareTimeout: inherited(written.minShareTimeout, parent?.minShareTimeout),
    fairShareTimeout: inherited(written.fairShareTimeout, parent?.fairShareTimeout),
    fairShareThreshold: written.fairShareThreshold ?? parent?.fairShareThreshold ?? { percent: 50 },
    idleGpuTimeout: written.idleGpuTimeout ?? parent?.idleGpuTimeout ?? 0,
    underMinimum: Object.keys(written.min ?? {}).length > 0 || (parent?.underMinimum ?? false),
    underBudget: (written.budget ?? written.userBudget) !== undefined || (parent?.underBudget ?? false),
  };
  settings.userCaps = userCapsOf(settings.path, written.userMax, parent?.userCaps);
  if (!mayUsePartition(settings, settings.defaultPartition)) settings.defaultPartition = '';
  return settings;
}

function fromTemplate(name: string, leaf: boolean, creation: AutoCreation): QueueConfiguration {
  const template = leaf ? creation.leaf : { autoCreate: creation, ...creation.parent };
  return { capacity: { weight: 1 }, max: { percent: 100 }, ...template, name, queues: [] };
}

/** The settings that a queue would have if it were auto-created. Undefined if the parent has no `autoCreate`. */
export function settingsIfCreated(
  config: Configuration,
  parent: QueueSettings,
  { path, leaf }: AutoCreatedPath,
): QueueSettings | undefined {
  const creation = parent.written.autoCreate;
  return creation && resolveSettings(config, fromTemplate(lastSegment(path), leaf, creation), parent, true);
}

/**
 * Every queue, parents before their children. An auto-created queue follows its configured siblings. It is left out
 * if the configuration now declares its path, or its parent no longer has `autoCreate`.
 */
export function resolveQueues(
  config: Configuration,
  autoCreated: readonly AutoCreatedPath[] = [],
): QueueSettings[] {
  const autoCreatedByParent = new Map<string, AutoCreatedPath[]>();
  for (const queue of autoCreated) {
    const siblings = autoCreatedByParent.get(parentPathOf(queue.path));
    if (siblings) siblings.push(queue);
    else autoCreatedByParent.set(parentPathOf(queue.path), [queue]);
  }
  const resolved: QueueSettings[] = [];
  const visit = (settings: QueueSettings): void => {
    settings.ordinal = resolved.push(settings) - 1;
    settings.children = settings.written.queues.map((child) =>
      resolveSettings(config, child, settings, false),
    );
    const declared = new Set(settings.children.map(({ path }) => path));
    for (const queue of autoCreatedByParent.get(settings.path) ?? []) {
      const child = declared.has(queue.path) ? undefined : settingsIfCreated(config, settings, queue);
      if (child) settings.children.push(child);
    }
    settings.children.forEach(visit);
  };
  visit(resolveSettings(config, config.root, undefined, false));
  return resolved;
}
