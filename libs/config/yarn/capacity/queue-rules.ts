import type { PartitionShares } from '#contracts';
import { limits } from '#contracts/wire';
import type { QueueDraft } from '../../draft';
import * as forms from '../forms';
import { Access } from './access';
import { IdleDefaults } from './idle-defaults';
import { type Labels, allLabels, labelSettings, readLabels } from './labels';
import * as leafLimits from './leaf-limits';
import { type Lifetimes, lifetimeSettings, noLifetimes, readLifetimes } from './lifetimes';
import { readMaximumAllocation } from './maximum-allocation';
import { readExemptions } from './preemption';
import { count, parallelApps, queueOrder, state } from './queue-forms';
import type { QueueProperties } from './queue-properties';
import { readBookingRules } from './reservations';
import { type SharesByLabel, hasRoomToGrow, isAbsolute, keyIn, readRootShares, readShares } from './shares';
import { checkUserWeights, readUserWeights } from './user-weights';

type Settings = QueueDraft['settings'];

/** What YARN has in force for one queue, as far as its children depend on it. */
export interface InheritedRules {
  shares: SharesByLabel;
  labels: Labels;
  lifetimes: Lifetimes;
  userWeights: ReadonlyMap<string, number>;
  stopped: boolean;
  /** Its maximum is above its guarantee, as far as can be told without the cluster's size. */
  mayGrow: boolean;
  /** Everyone may submit to it. */
  open: boolean;
  /** The tightest limit on the way from root. */
  maxParallelApps: number;
}

export interface ReadQueue {
  /** All but its shares, which can still depend on its siblings. */
  settings: Settings;
  inherited: InheritedRules;
}

export const aboveRoot: InheritedRules = {
  shares: new Map(),
  labels: allLabels,
  lifetimes: noLifetimes,
  userWeights: new Map(),
  stopped: false,
  mayGrow: false,
  open: false,
  maxParallelApps: limits.priority,
};

/** A queue's settings, with its capacity and maximum in every partition. */
export function withShares({ settings, inherited }: ReadQueue): Settings {
  const partitions = new Map(Object.entries(settings.partitions ?? {}));
  for (const [label, { capacity, max }] of inherited.shares) {
    if (label === '') continue;
    const limited = max && !('percent' in max && max.percent === 100);
    partitions.set(label, {
      ...(capacity && { capacity }),
      ...(limited && { max }),
      ...partitions.get(label),
    });
  }
  const { capacity = { percent: 0 }, max = { percent: 100 } } = inherited.shares.get('')!;
  return {
    capacity,
    max,
    ...settings,
    ...(partitions.size > 0 && { partitions: Object.fromEntries(partitions) }),
  };
}

/**
 * Reads what one queue or template says. YARN's scheduler-wide defaults go on root, and what YARN does not
 * inherit goes on leaves alone, so that native inheritance gives every leaf what YARN gives it.
 */
export class CapacityQueueRules {
  readonly idle = new IdleDefaults();
  private readonly access = new Access();
  private readonly defaults: leafLimits.LeafDefaults;
  private readonly maxApps: number;
  private readonly maxAppsPerLeaf: number | undefined;
  private readonly maxParallelApps: number;

  /** `scheduler` has the properties that stand right under CapacityScheduler's prefix. */
  constructor(scheduler: QueueProperties) {
    this.defaults = leafLimits.readLeafDefaults(scheduler, leafLimits.yarnDefaults);
    this.maxApps = scheduler.read('maximum-applications', count) ?? 10_000;
    const perLeaf = scheduler.read('global-queue-max-application', forms.countOrUnset) ?? -1;
    this.maxAppsPerLeaf = perLeaf > 0 ? Math.min(perLeaf, this.maxApps) : undefined;
    this.maxParallelApps = scheduler.read('max-parallel-apps', count) ?? limits.priority;
  }

  root(root: QueueProperties): ReadQueue {
    const { settings, inherited } = this.parent(root, aboveRoot, readRootShares(root));
    const apps = { maxApps: this.maxApps, maxAppsByCapacity: this.maxAppsPerLeaf ?? this.maxApps };
    return { settings: { ...leafLimits.limitSettings(this.defaults), ...apps, ...settings }, inherited };
  }

  /** A `flexible` queue is one that auto-creation v2 makes, which has defaults of its own. */
  child(queue: QueueProperties, above: InheritedRules, kind: 'leaf' | 'parent', flexible = false): ReadQueue {
    const shares = readShares(queue, above.shares, flexible ? { weight: 1 } : { percent: 0 });
    if (kind === 'parent') return this.parent(queue, above, shares);
    const { settings, inherited } = this.common(queue, above, shares, true);
    const standard = flexible ? { ...this.defaults, factor: -1, masterFraction: 1 } : this.defaults;
    const own = leafLimits.readLeafDefaults(queue, standard);
    checkUserWeights(queue, inherited.userWeights, own.minimumPercent);
    this.idle.note(queue, own, inherited.mayGrow);
    const defaultPriority = queue.read('default-application-priority', forms.priority);
    const leafSettings: Settings = {
      ...leafLimits.readAppOrder(queue),
      ...leafLimits.limitSettings(own, this.defaults),
      ...this.maxAppsOf(queue, shares),
      ...this.masterLimitsOf(queue, shares),
      ...(defaultPriority && { defaultPriority }),
      ...readBookingRules(queue),
    };
    return { settings: { ...leafSettings, ...settings }, inherited };
  }

  private parent(queue: QueueProperties, above: InheritedRules, shares: SharesByLabel): ReadQueue {
    const { settings, inherited } = this.common(queue, above, shares, false);
    const order = queue.read('ordering-policy', queueOrder);
    if (queue.read('reservable', forms.flag))
      queue.problem('reservable', 'is a parent, and only a leaf can be reservable; set that on a leaf.');
    leafLimits.warnOfLeafKeys(queue);
    return { settings: { ...(order && { queueOrder: order }), ...settings }, inherited };
  }

  private common(
    queue: QueueProperties,
    above: InheritedRules,
    shares: SharesByLabel,
    leaf: boolean,
  ): ReadQueue {
    const labels = readLabels(queue, above.labels, leaf);
    const lifetimes = readLifetimes(queue, above.lifetimes);
    const weights = readUserWeights(queue);
    const access = this.access.read(queue, leaf, above.open);
    const maxAllocation = readMaximumAllocation(queue);
    const priority = queue.read('priority', forms.priority);
    const parallel = queue.read('max-parallel-apps', parallelApps);
    const maxParallelApps = Math.min(parallel ?? this.maxParallelApps, above.maxParallelApps);
    const written = queue.read('state', state);
    if (written === 'running' && above.stopped)
      queue.problem('state', 'is RUNNING under a stopped parent; remove its state, or start the parent.');
    return {
      settings: {
        ...labelSettings(labels, above.labels),
        ...lifetimeSettings(lifetimes, above.lifetimes),
        ...(weights.size > 0 && { userWeights: Object.fromEntries(weights) }),
        ...access,
        ...readExemptions(queue),
        ...(maxAllocation && { maxAllocation }),
        ...(priority && { priority }),
        ...(maxParallelApps < above.maxParallelApps && { maxParallelApps }),
        ...(written === 'stopped' && { state: 'stopped' }),
      },
      inherited: {
        shares,
        labels,
        lifetimes,
        userWeights: weights.size > 0 ? new Map([...above.userWeights, ...weights]) : above.userWeights,
        stopped: above.stopped || written === 'stopped',
        mayGrow: queue.path !== 'root' && (above.mayGrow || hasRoomToGrow(shares)),
        open: above.open || [access.submit, access.administer].some((people) => people?.includes('*')),
        maxParallelApps,
      },
    };
  }

  private maxAppsOf(leaf: QueueProperties, shares: SharesByLabel): Settings {
    const own = leaf.read('maximum-applications', forms.countOrUnset) ?? -1;
    if (own >= 0) return { maxApps: own };
    const byCapacity = this.maxAppsPerLeaf === undefined || isAbsolute(shares.get('')?.capacity);
    return byCapacity ? {} : { maxApps: this.maxAppsPerLeaf };
  }

  private masterLimitsOf(leaf: QueueProperties, shares: SharesByLabel): Settings {
    const entries = [...shares.keys()].flatMap((label): [string, PartitionShares][] => {
      const fraction =
        label === '' ? undefined : leafLimits.readMasterFraction(leaf, keyIn(label, leafLimits.masterKey));
      return fraction === undefined ? [] : [[label, { masterLimit: leafLimits.percentOfFraction(fraction) }]];
    });
    return entries.length > 0 ? { partitions: Object.fromEntries(entries) } : {};
  }
}
