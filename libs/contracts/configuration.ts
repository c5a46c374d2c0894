import type { Amounts } from './fields';

/** A queue's part of its parent's guarantee. Percents are served first, and weights split the rest. */
export type Share = { percent: number } | { weight: number };

export interface QueueConfiguration {
  name: string;
  capacity: Share;
  /** A part of the parent's maximum. */
  max: { percent: number };
  defaultPriority?: number;
  /** In the order written, which breaks ties. Empty for a leaf. */
  queues: QueueConfiguration[];
}

export interface WorkflowPriority {
  /** In lower case. */
  workflow: string;
  /** A full path. */
  queue: string;
  priority: number;
}

/**
 * The one native model, whatever files it came from. It is stored in the log as it stands here, so a field
 * never changes its meaning, and a new one is optional. Durations are seconds.
 */
export interface Configuration {
  maxPriority: number;
  nodeExpiry: number;
  devices: string[];
  /** What queue shares count. With `memory`, vcores need not fit on a node either. */
  counted: 'all' | 'memory';
  allocation: { minimum: Amounts; increment: Amounts; maximum: Amounts };
  /** Users, and `@group` for the members of a group. */
  admins: string[];
  auditors: string[];
  groups: Record<string, string[]>;
  workflowTagPrefix: string;
  workflowPriorities: WorkflowPriority[];
  /** How long, and how many, finished apps and ended containers stay in memory before they are archived. */
  retention: { age: number; apps: number; containers: number };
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
