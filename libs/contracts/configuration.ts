import type { Amounts } from './fields';
import { type PreemptionRules, builtInPreemption } from './preemption-rules';
import type { Percent, QueueConfiguration } from './queue-configuration';

export interface WorkflowPriority {
  /** In lower case. */
  workflow: string;
  /** A full path. */
  queue: string;
  priority: number;
}

/** One step in the choice of an app's queue. The first that matches and finds a leaf decides. */
export interface QueueMapping {
  /** The conditions. Each one that is set must match the app. */
  user?: string;
  group?: string;
  appName?: string;
  /**
   * A full path or a unique last segment. It may hold `%user`, `%primary_group`, `%secondary_group`,
   * `%application` and `%specified`, the queue that was asked for. Absent: the app is refused.
   */
  queue?: string;
  /** False forbids auto-creating a missing queue. Absent: it is created, if its parent has `autoCreate`. */
  create?: false;
  /** False allows auto-creating the leaf, but not a missing parent of it. */
  createParent?: false;
  /** What follows when the target is missing, ambiguous or a parent. Absent: the next mapping. */
  otherwise?: 'default' | 'reject';
}

/** How room is kept on a node for an ask that does not fit yet. */
export interface HoldRules {
  /** How long an ask must wait before it may hold a node. */
  after: number;
  /** A hold that gains no room for this long ends, and its task holds nothing for as long again. */
  lapse: number;
  /** The most nodes that one app holds: a count, or a part of the partition's. Zero turns holds off. */
  perApp: number | Percent;
  /** Smaller asks hold nothing: an ask must reach one of these amounts. Empty: any ask may hold. */
  least: Amounts;
  /** Whether held room counts as used, for the order and the limits of queues and users. */
  counted: boolean;
  /** Whether only an app below its fair share may hold. */
  belowShareOnly: boolean;
  /**
   * Until an ask has waited this long it is treated as in YARN: it holds no room under a limit, and only a higher
   * priority lets it pass a hold. Absent: zero.
   */
  strictAfter?: number;
}

/** What one user may ask of the services. What is absent has its default from `limits`. */
export interface UserLimits {
  /** Apps that have not ended, or still have containers. */
  apps?: number;
  /** Auto-created queues. */
  queues?: number;
  requestsPerSecond?: number;
  /** The limits on unanswered calls: all of them, and those that have a `wait`. */
  backlog?: number;
  waits?: number;
}

/**
 * The configuration in Allot's own form, whichever files it came from. It is stored in the log as it stands here,
 * so a field never changes its meaning, and a new one has a default that `upcastConfiguration` fills in. Durations
 * are seconds.
 */
export interface Configuration {
  maxPriority: number;
  nodeExpiry: number;
  /** A node with an agent is silent after `nodeExpiry`, and lost after this, if that is longer. */
  agentExpiry: number;
  devices: string[];
  /** Which resources count toward queues' shares and limits. With `memory`, vcores need not fit on a node either. */
  counted: 'all' | 'memory';
  allocation: { minimum: Amounts; increment: Amounts; maximum: Amounts };
  /** Users, and `@group` for the members of a group. */
  admins: string[];
  auditors: string[];
  groups: Record<string, string[]>;
  /** By user. Without an entry, a user's primary group is the first of `groups` that lists them. */
  primaryGroups: Record<string, string>;
  mappings: QueueMapping[];
  /** Whether mappings also apply to an app that names a queue other than the default one. */
  mappingsOverride: boolean;
  /** Partitions that lend idle room to asks for the default partition. The others are exclusive. */
  sharedPartitions: string[];
  /** What a queue has in a partition that its `partitions` do not list: as in the default one, or no guarantee. */
  partitionCapacity: 'same' | 'zero';
  /** A guarantee above the queue's maximum is lowered to that, or kept for the order of queues and the user limits. */
  capacityAboveMax: 'lower' | 'keep';
  /** Apps of one user that may run at once, in all queues. The user `*` stands for anyone not listed. */
  maxParallelAppsByUser: Record<string, number>;
  /**
   * When a leaf's next ask is more than the queue may still take. `skip` tries the asks behind it; `wait` ends
   * the leaf's turn, and keeps its unused room from the queues that come after it.
   */
  atLimit: 'skip' | 'wait';
  /**
   * When an app's task waits, may its later tasks go first? `any`: yes. `strict`: no. `possible`: only if the
   * earlier one is over a maximum or too large for the nodes.
   */
  taskOrder: 'any' | 'strict' | 'possible';
  /**
   * What `masterLimit` is a part of. `reach`: what the queue could grow to now, charged when an app is
   * admitted. `fair-share`: the queue's present share, charged when the master is placed.
   */
  masterLimitOf: 'reach' | 'fair-share';
  /** What `app.allocate` reports: the room under the user's and queues' limits, or under the fair share. */
  headroom: 'limits' | 'fair-share';
  /** How long a task with `nodes` or `racks` waits for those nodes, and then for their racks. */
  locality: { nodeWait: number; rackWait: number };
  /**
   * Which node and instances an ask gets. `usable`: those that keep devices usable, or the oldest node where there
   * are none. `pack`: the fullest. `spread`: the emptiest.
   */
  placement: 'usable' | 'pack' | 'spread';
  holds: HoldRules;
  preemption: PreemptionRules;
  /** An app that holds leases and is silent for this long fails. Zero: never. */
  appExpiry: number;
  /** How long a drain lets containers run, unless its request says. Zero: until they end. */
  drainTimeout: number;
  /** The IANA zone of budgets' periods. Absent: UTC. */
  timeZone?: string;
  workflowTagPrefix: string;
  workflowPriorities: WorkflowPriority[];
  /** How long, and how many, finished apps and ended containers stay in memory before they are archived. */
  retention: { age: number; apps: number; containers: number; payloads?: number };
  /** Absent unless it is written, so that the digest of a state from before this setting stays what it was. */
  perUser?: UserLimits;
  root: QueueConfiguration;
}

/** The kinds of file that a configuration can be made from. */
export type SourceKind = 'native' | 'capacity-scheduler' | 'fair-scheduler' | 'site';

export interface ConfigurationChange {
  /** Such as `maxPriority` or `root.ml.train.weight`. */
  key: string;
  /** Null where the key was, or now is, absent. */
  from: unknown;
  to: unknown;
}

/** Version 0, and the native default of every setting. */
export const builtInConfiguration: Configuration = {
  maxPriority: 100,
  nodeExpiry: 30,
  agentExpiry: 300,
  devices: ['gpu', 'fpga'],
  counted: 'all',
  allocation: {
    minimum: { memory: 1, vcores: 0.001 },
    increment: { memory: 1, vcores: 0.001 },
    maximum: {},
  },
  admins: [],
  auditors: [],
  groups: {},
  primaryGroups: {},
  mappings: [],
  mappingsOverride: false,
  sharedPartitions: [],
  partitionCapacity: 'same',
  capacityAboveMax: 'lower',
  maxParallelAppsByUser: {},
  atLimit: 'skip',
  taskOrder: 'any',
  masterLimitOf: 'reach',
  headroom: 'limits',
  locality: { nodeWait: 0, rackWait: 0 },
  placement: 'usable',
  holds: { after: 30, lapse: 600, perApp: 32, least: {}, counted: false, belowShareOnly: false },
  preemption: builtInPreemption,
  appExpiry: 0,
  drainTimeout: 0,
  workflowTagPrefix: 'workflowid:',
  workflowPriorities: [],
  retention: { age: 86_400, apps: 10_000, containers: 100_000 },
  root: {
    name: 'root',
    capacity: { percent: 100 },
    max: { percent: 100 },
    queues: [{ name: 'default', capacity: { weight: 1 }, max: { percent: 100 }, queues: [] }],
  },
};

/** A stored configuration, with the default of every setting that came after it was written. */
export function upcastConfiguration(stored: Configuration): Configuration {
  return { ...builtInConfiguration, ...stored };
}
