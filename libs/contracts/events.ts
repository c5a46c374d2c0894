import type { Configuration, ConfigurationChange, SourceKind } from './configuration';
import type { Amounts } from './fields';
import type { AppState, EndReason, WhyCode } from './replies';

// These types are the stored format. A field never changes its meaning, and a new one is optional.

/** Who asked for an event, or the earlier position that led to it. */
export type Origin = { by: string; cause?: undefined } | { cause: number; by?: undefined };

export interface ConfigApplied {
  type: 'config.applied';
  by: string;
  version: number;
  comment?: string;
  sources: SourceKind[];
  changes: ConfigurationChange[];
  config: Configuration;
}

export interface NodeDescription {
  resources: Amounts;
  reserved?: Amounts;
  /** What can be granted, with every device amount bound to its instance. */
  capacity: Amounts;
  rack?: string;
  partition?: string;
  attributes?: Record<string, string>;
  address?: string;
  boot?: string;
  healthy: boolean;
  agent: boolean;
  expiry?: number;
}

export type NodeChange = 'returned' | 'rebooted' | 'resized' | 'unhealthy' | 'healthy' | 'described';

export interface NodeRegistered {
  type: 'node.registered';
  by: string;
  node: string;
  description: NodeDescription;
}

export interface NodeChanged {
  type: 'node.changed';
  by: string;
  node: string;
  changes: NodeChange[];
  description: NodeDescription;
}

export interface NodeAssigned {
  type: 'node.assigned';
  by: string;
  node: string;
  partition: string | null;
}

export interface NodeLost {
  type: 'node.lost';
  cause: number;
  node: string;
  /** The seconds of silence that were allowed. */
  expiry: number;
}

export interface NodeRemoved {
  type: 'node.removed';
  by: string;
  node: string;
}

export interface TaskRecord {
  name: string;
  count: number;
  /** As asked, where rounding changed it. */
  asked?: Amounts;
  resources: Amounts;
  /** The names in `resources` that are devices, so that replay never consults the configuration. */
  devices?: string[];
  /** Its containers are processes, not leases. */
  command?: true;
  /** The keyed hash of `command`, `env` and `data`. */
  payload?: string;
  partition?: string;
  attributes?: Record<string, string[]>;
  avoid?: string[];
  retries?: number;
  maxFailures?: number;
  maxRunning?: number;
  maxRuntime?: number;
}

export type PriorityRule =
  { rule: 'asked' | 'queue-default'; capped?: true } | { rule: 'workflow'; queue: string; capped?: true };

export interface AppSubmitted {
  type: 'app.submitted';
  by: string;
  app: string;
  name?: string;
  askedQueue?: string;
  queue: string;
  askedPriority?: number;
  priority: number;
  priorityRule: PriorityRule;
  configVersion: number;
  tags?: string[];
  workflow?: string;
  open?: true;
  /** The keyed hash of the request. */
  fingerprint: string;
  master?: TaskRecord;
  tasks: TaskRecord[];
}

export interface TaskSet {
  type: 'task.added' | 'task.changed';
  by: string;
  app: string;
  task: TaskRecord;
}

export interface TaskWaiting {
  type: 'task.waiting';
  cause: number;
  app: string;
  task: string;
  reason: WhyCode;
}

/** The container's id is `c-<epoch>-<position of this event>`. */
export interface ContainerGranted {
  type: 'container.granted';
  cause: number;
  app: string;
  task: string;
  index: number;
  attempt: number;
  node: string;
  /** The instances that it got, by device. */
  devices?: Record<string, number[]>;
}

export type ContainerStopping = Origin & {
  type: 'container.stopping';
  container: string;
  app: string;
  reason: EndReason;
  exitCode?: number;
};

/**
 * What becomes of the container's index: finished, asked for again at the cost of a retry or for free, out
 * of retries, or no longer wanted because the app has ended.
 */
export type Outcome = 'done' | 'retry' | 'again' | 'failed' | 'dropped';

export type ContainerEnded = Origin & {
  type: 'container.ended';
  container: string;
  app: string;
  reason: EndReason;
  outcome: Outcome;
  exitCode?: number;
  error?: string;
};

export type AppEnded = Origin & {
  type: 'app.ended';
  app: string;
  state: Exclude<AppState, 'pending' | 'running'>;
  message?: string;
};

/** Ended containers and closed apps that last changed at or before `cause` move to the archive. */
export interface HistoryRetired {
  type: 'history.retired';
  cause: number;
}

export type Event =
  | ConfigApplied
  | NodeRegistered
  | NodeChanged
  | NodeAssigned
  | NodeLost
  | NodeRemoved
  | AppSubmitted
  | TaskSet
  | TaskWaiting
  | ContainerGranted
  | ContainerStopping
  | ContainerEnded
  | AppEnded
  | HistoryRetired;

/** What is published on `allot.v1.events.<writer>`. */
export interface CommitMessage {
  seq: number;
  lastSeq: number;
  at: string;
  writer: string;
  previousHash: string;
  hash: string;
  events?: Event[];
}
