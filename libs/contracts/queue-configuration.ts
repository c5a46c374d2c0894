import type { Amounts } from './fields';

// Part of the stored configuration. A setting that is absent has the native default, or is inherited.

export interface Percent {
  percent: number;
}

export interface Weight {
  weight: number;
}

/**
 * A queue's part of its parent's guarantee. Per kind, amounts are served first, then percents of what those
 * leave, and weights split the rest. A kind that `resources` leaves out has no guarantee.
 */
export type Share = Percent | Weight | { resources: Record<string, number | Percent | Weight> };

/** A part of the parent's maximum, or amounts. A kind that `resources` leaves out has the parent's maximum. */
export type MaxShare = Percent | { resources: Record<string, number | Percent> };

/** `fair` goes by the dominant share of what is counted, `fair-memory` by memory alone. */
export type AppOrder = 'fifo' | 'fair' | 'fair-memory';
/** `utilization` goes by use over guarantee, and `priority` puts the queues' `priority` before that. */
export type QueueOrder = 'utilization' | 'priority' | 'fair' | 'fair-memory';

export interface UserLimit {
  /** The least part of the queue that an active user may have, however many there are. */
  minimum: Percent;
  /** The most that one user may have, as a multiple of the guarantee. Absent: the queue's maximum. */
  factor?: number;
}

/** What differs in one named partition. */
export interface PartitionShares {
  capacity?: Share;
  max?: MaxShare;
  masterLimit?: Percent;
}

/** Lists of people hold users, `@group` for a group's members, and `*` for everyone. */
export interface PriorityGrant {
  who: string[];
  max: number;
  default?: number;
}

/** Creates missing queues under a parent when an app is submitted to one. */
export interface AutoCreation {
  /** The most children that the parent may have. */
  maxQueues: number;
  /** How many missing levels may be created at once. */
  depth: number;
  /** An auto-created queue is removed once it has been empty for this long. Zero: never. */
  expiry: number;
  leaf: QueueTemplate;
  /**
   * The template for the levels above the leaf. If it has no `autoCreate` of its own, such a parent inherits this
   * one.
   */
  parent: QueueTemplate;
}

/** The settings of a leaf that is `reservable`. */
export interface BookingRules {
  /** Who may book, and run apps in others' reservations. Absent: whoever may submit may book, for their own use. */
  submit?: string[];
  /** Who sees others' reservations. Absent: everyone. */
  list?: string[];
  /** Who may change others' reservations, besides the queue's administrators. */
  administer?: string[];
  /** The most of the guarantee that one user may book at any moment. Default 100%. */
  userMax?: Percent;
  /** The same on average, over every period of length `window`. Default 100%, and a day. */
  userAverage?: Percent;
  window?: number;
  /** What becomes of its apps when a reservation ends. Absent: they go on as ordinary apps. */
  onExpiry?: 'kill';
  /** When the guarantee shrinks, reservations within this time from now are moved or cancelled. Default an hour. */
  enforcement?: number;
}

/** A week begins on Monday. Periods go by the configuration's `timeZone`. */
export type BudgetPeriod = 'day' | 'week' | 'month';

/** How much may be used in each period, in the queue and under it. */
export interface Budget {
  /** Amount times hours, by resource. Memory is in MiB-hours. */
  hours: Amounts;
  per: BudgetPeriod;
  /** Lets work go on with no guarantee. Absent: new work waits for the next period. */
  whenSpent?: 'borrow';
}

/** These apply to the queue that sets them and to all under it, unless one of those sets its own. */
export interface InheritedSettings {
  /** Of the apps in a leaf. Default `fifo`. */
  order?: AppOrder;
  /** Of a parent's children. Default `utilization`. */
  queueOrder?: QueueOrder;
  /** In a fair order, an app that wants more weighs more. */
  sizeBasedWeight?: boolean;
  /** Default `none`. */
  userLimit?: UserLimit | 'none';
  /** The most that one user may have in and under it, except under a queue that states more of that resource. */
  userMax?: Amounts;
  /** Merged with the parent's, user by user. Default 1. */
  userWeights?: Record<string, number>;
  /** Default 50%. */
  masterLimit?: Percent | 'none';
  /** Merged with the parent's, kind by kind. At the root that is `allocation.maximum`. */
  maxAllocation?: Amounts;
  /** For each resource that a task leaves out. Merged with the parent's, kind by kind; zero is no default. */
  defaultResources?: Amounts;
  /** Likewise, for each GPU that the task asks for. It comes before `defaultResources`. */
  defaultPerGpu?: Amounts;
  /** Zero, the default, is no limit. */
  maxLifetime?: number;
  /** Zero, the default, is `maxLifetime`. */
  defaultLifetime?: number;
  /** A command whose GPUs are idle for this long fails. Zero, the default, is never. */
  idleGpuTimeout?: number;
  /** The most that a task's `maxRuntime` may be. Zero, the default, is no limit. */
  maxRuntime?: number;
  /** For tasks that state none. Zero, the default, is `maxRuntime`. */
  defaultRuntime?: number;
  /** The named partitions that it may ask for; `*` is all, and the default. */
  allowedPartitions?: string[];
  /** For tasks that name none. */
  defaultPartition?: string;
  /** A leaf accepts this many apps times its largest part of any partition, unless it has `maxApps`. */
  maxAppsByCapacity?: number;
  /** Whether the queue's containers may be preempted. It may preempt others either way. Default true. */
  preemptable?: boolean;
  /** Whether apps of one leaf may preempt each other. */
  preemptableWithin?: boolean;
  /**
   * Under `entitlement: fair-share`, how long a leaf is below its `min` before it preempts. Default `none`: never.
   */
  minShareTimeout?: number | 'none';
  /** How long an app is below `fairShareThreshold` of its fair share before it preempts. */
  fairShareTimeout?: number | 'none';
  /** Default 50%. */
  fairShareThreshold?: Percent;
}

export interface QueueRules extends InheritedSettings {
  capacity: Share;
  max: MaxShare;
  /** Its percents in `max` are of the whole partition, and not of the parent's maximum. */
  maxOf?: 'partition';
  /** Served before its siblings' weights count, in a fair order. It also lifts a smaller guarantee and maximum. */
  min?: Amounts;
  partitions?: Record<string, PartitionShares>;
  /** A parent, although it lists no children. `autoCreate` makes it one as well. */
  parent?: true;
  autoCreate?: AutoCreation;
  /** It, and all under it, take no new apps. */
  state?: 'stopped';
  /** Among its siblings, under `queueOrder: priority`. Higher goes first. */
  priority?: number;
  /** For apps that name none. */
  defaultPriority?: number;
  priorityAcl?: PriorityGrant[];
  /** Granted here or on any ancestor. With no `submit` on the whole path, anyone may submit. */
  submit?: string[];
  administer?: string[];
  /** More apps in or under it are refused. */
  maxApps?: number;
  /** More apps in or under it wait their turn. */
  maxParallelApps?: number;
  /** Its children, or a leaf's users, go by past usage, which fades to half in this time. */
  halfLife?: number;
  /** For all its users together, and for each of them. */
  budget?: Budget;
  userBudget?: Budget;
  /** A leaf whose guarantee can be booked in advance. */
  reservable?: true;
  reservations?: BookingRules;
}

/** Without `capacity` and `max`, an auto-created queue has weight 1 and its parent's maximum. */
export type QueueTemplate = Partial<QueueRules>;

export interface QueueConfiguration extends QueueRules {
  name: string;
  /** In the order written, which breaks ties. */
  queues: QueueConfiguration[];
}
