import type { BudgetEvent } from './budget-events';
import type { Configuration, ConfigurationChange, SourceKind } from './configuration';
import type { CredentialEvent } from './credential-events';
import type { AppDependencies, TaskReady } from './dependency-events';
import type { Amounts } from './fields';
import type { GpuEvent, GpuTime } from './gpu-events';
import type { NodeEvent } from './node-events';
import type { PreemptionEvent } from './preemption-events';
import type { AppState, EndReason, Usage, WhyCode } from './replies';
import type { ReservationEvent } from './reservation-events';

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

export interface QueueCreated {
  type: 'queue.created';
  by: string;
  queue: string;
  leaf: boolean;
}

export interface QueueRemoved {
  type: 'queue.removed';
  cause: number;
  queue: string;
}

export interface TaskRecord {
  name: string;
  count: number;
  /** The indexes to run, ascending and below `count`. Default: all. With it, neither it nor `count` changes. */
  indexes?: number[];
  /** The resources as they were asked for, if rounding changed them. */
  asked?: Amounts;
  resources: Amounts;
  /** The names in `resources` that are devices, so that replay never consults the configuration. */
  devices?: string[];
  /** Its containers are processes, not leases. */
  command?: true;
  /** All its containers start together, or none. */
  gang?: true;
  /** No two of its live containers are on one node. */
  onePerNode?: true;
  /** The keyed hash of `command`, `env` and `data`. */
  payload?: string;
  partition?: string;
  /** The task named no partition, and got its queue's default. */
  partitionByDefault?: true;
  nodes?: string[];
  racks?: string[];
  relaxLocality?: boolean;
  attributes?: Record<string, string[]>;
  avoid?: string[];
  retries?: number;
  maxFailures?: number;
  maxRunning?: number;
  maxRuntime?: number;
  /** The tasks that must succeed first. It asks for nothing until its `task.ready`. */
  after?: string[];
  /** Every index runs before its failures fail the app. */
  keepGoing?: true;
  /** What a node must honour to run it, such as `cwd`. It follows from the payload. */
  features?: string[];
  /** Its `maxRuntime` is its queue's default or maximum, and not one that was asked for. */
  runtimeByDefault?: true;
  /** The resources that the task itself named, zeros too, if defaults made `asked` differ from them. */
  stated?: Amounts;
  /** For the resources that neither the task nor its queue's defaults name. */
  fallbackResources?: Amounts;
}

export type PriorityRule =
  | { rule: 'asked' | 'acl-default' | 'queue-default'; capped?: true }
  | { rule: 'workflow'; queue: string; capped?: true };

/**
 * What an app must pass before it may have containers: first its dependencies, then the limit on parallel apps, then
 * that on masters.
 */
export type Gate = 'dependency' | 'app-limit' | 'master-limit';

export interface AppSubmitted extends AppDependencies {
  type: 'app.submitted';
  by: string;
  app: string;
  name?: string;
  askedQueue?: string;
  queue: string;
  /** The index of the entry in the configuration's `mappings` that chose the queue. */
  mapping?: number;
  gate?: Gate;
  reservation?: string;
  askedLifetime?: number;
  /** Seconds from this event until the app is killed. */
  lifetime?: number;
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

/** The app has passed one gate. */
export interface AppAdmitted {
  type: 'app.admitted';
  cause: number;
  app: string;
  /** The next gate that it waits at, if any. */
  gate?: Gate;
}

export interface AppUpdated {
  type: 'app.updated';
  by: string;
  app: string;
  askedQueue?: string;
  queue: string;
  askedPriority?: number;
  priority: number;
  configVersion: number;
  /** From here on the `maxRuntime` of all its tasks, and of its containers that are not stopping. */
  maxRuntime?: number;
}

/**
 * Room is kept on a node for one container of a task. Besides `hold.ended` and the grant that names it, a hold
 * ends with any event that moves or ends its app, changes what its task asks for, or changes its node.
 */
export interface HoldPlaced {
  type: 'hold.placed';
  /** The position of the event that last set the task, or of the accepted preemption that makes the room. */
  cause: number;
  app: string;
  task: string;
  node: string;
  devices?: Record<string, number[]>;
  /** The room counts as used by its queue and user. */
  counted?: true;
  /** How often its task's holds have stalled. Each time doubles `holds.lapse`. Absent in format 1. */
  stalls?: number;
}

export type HoldEnding = 'yielded' | 'stalled' | 'barred';

export interface HoldEnded {
  type: 'hold.ended';
  /** The position of the hold. */
  cause: number;
  app: string;
  task: string;
  node: string;
  reason: HoldEnding;
  /** Seconds for which the task may not hold again. */
  pause?: number;
}

/**
 * Room is kept for a task under a limit, from the asks behind it. Besides `limit.released`, the task's next grant ends
 * this hold, as does any event that moves or ends its app, or changes what it asks for.
 */
export interface LimitHeld {
  type: 'limit.held';
  /** The position of the event that last set the task. */
  cause: number;
  app: string;
  task: string;
  /** The maximum or guarantee of `queue`, or the limit or `userMax` of the app's user in it. */
  limit: 'max' | 'guarantee' | 'user-limit' | 'user-max';
  queue: string;
  /** What the task lacks under that limit. */
  resource: string;
}

export interface LimitReleased {
  type: 'limit.released';
  /** The position of `limit.held`. */
  cause: number;
  app: string;
  task: string;
  reason: HoldEnding;
  /** Seconds for which the task may not hold again. */
  pause?: number;
}

export interface TaskSet {
  type: 'task.added' | 'task.changed';
  by: string;
  app: string;
  task: TaskRecord;
  /** Long fields that have not changed. They are empty in `task`, so that a small request writes a small event. */
  kept?: ('nodes' | 'racks' | 'avoid' | 'attributes' | 'indexes')[];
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
  /** The position of the task's hold that this grant ends, on this node or another. */
  hold?: number;
  /** The container uses held room, and its `maxRuntime` ends before the holder can use that room. */
  backfill?: true;
  /** On the first member of a gang with a command: the port of its node at which the members meet. */
  port?: number;
}

export type ContainerStopping = Origin & {
  type: 'container.stopping';
  container: string;
  app: string;
  reason: EndReason;
  exitCode?: number;
  /** The seconds after which it counts as stuck. Absent in log format 1. */
  within?: number;
};

/** A user was let run a command inside the container. Neither the command nor its input is stored anywhere. */
export interface ContainerEntered {
  type: 'container.entered';
  by: string;
  container: string;
  app: string;
  node: string;
}

/** Its node has not confirmed the stop in time. It keeps its room, but nothing waits for that room any longer. */
export interface ContainerStuck {
  type: 'container.stuck';
  cause: number;
  container: string;
  app: string;
  node: string;
}

/**
 * What becomes of the container's index: finished, asked for again at the cost of a retry or for free, out
 * of retries, or no longer wanted because the app has ended.
 */
export type IndexOutcome = 'done' | 'retry' | 'again' | 'failed' | 'dropped';

export type ContainerEnded = Origin & {
  type: 'container.ended';
  container: string;
  app: string;
  reason: EndReason;
  outcome: IndexOutcome;
  exitCode?: number;
  error?: string;
  usage?: Usage;
  gpuTime?: GpuTime;
  /** Its node went down under it, as against being drained, removed or stopped. */
  nodeDied?: true;
  /** With the reason `preempted`: the user who handed it back, or the node that reported its end. Absent in format 1. */
  endedBy?: string;
  /** With the outcome `retry`: the seconds until `retry.due` asks for the index again. Absent: at once. */
  delay?: number;
};

/** The pause before a retry is over. Its cause is the end of the container that failed. */
export interface RetryDue {
  type: 'retry.due';
  cause: number;
  app: string;
  task: string;
  index: number;
}

/** So many of its containers have failed that the app gets no new ones until `app.resumed`. */
export interface AppPaused {
  type: 'app.paused';
  cause: number;
  app: string;
  seconds: number;
}

export interface AppResumed {
  type: 'app.resumed';
  /** The position of the pause. */
  cause: number;
  app: string;
}

export type AppEnded = Origin & {
  type: 'app.ended';
  app: string;
  state: Exclude<AppState, 'pending' | 'running'>;
  message?: string;
  /** How the container ended whose failure failed the app. */
  reason?: EndReason;
  exitCode?: number;
};

/** Ended containers and closed apps that last changed at or before `cause` move to the archive. */
export interface HistoryRetired {
  type: 'history.retired';
  cause: number;
}

/** The log was restored to an earlier state. `lostThrough` is the last position known to have been lost. */
export type LogRestored = Origin & {
  type: 'log.restored';
  epoch: number;
  lostThrough?: number;
};

/** From here on the scheduler decides by a later version of its rules. A log begins under version 1. */
export interface RulesChanged {
  type: 'rules.changed';
  /** The previous position. */
  cause: number;
  version: number;
}

/** The database's clock has stepped, and is this far ahead of the log's time. Zero when they agree again. */
export interface ClockStepped {
  type: 'clock.stepped';
  /** The previous position. */
  cause: number;
  offsetMs: number;
}

/** A step has lasted, so the log's time is set to the database's. The times in the state move with it. */
export interface ClockSet {
  type: 'clock.set';
  /** The `clock.stepped`. */
  cause: number;
  byMs: number;
  /** The last commit before the log's time went wrong, if that is known. Times up to it stay. */
  after?: { seq: number; atMs: number };
  /** Those that move too. The others keep their dates. */
  reservations: string[];
}

/** An ended app's `command`, `env` and `data` were deleted on demand. */
export interface AppErased {
  type: 'app.erased';
  by: string;
  app: string;
  /** Its owner, whom the state no longer knows once the app is archived. */
  user?: string;
}

export type Event =
  | ConfigApplied
  | CredentialEvent
  | BudgetEvent
  | NodeEvent
  | QueueCreated
  | QueueRemoved
  | AppAdmitted
  | AppUpdated
  | HoldPlaced
  | HoldEnded
  | LimitHeld
  | LimitReleased
  | AppSubmitted
  | TaskSet
  | TaskWaiting
  | TaskReady
  | ContainerGranted
  | ContainerStopping
  | ContainerStuck
  | ContainerEntered
  | GpuEvent
  | ContainerEnded
  | RetryDue
  | AppPaused
  | AppResumed
  | AppEnded
  | AppErased
  | HistoryRetired
  | LogRestored
  | RulesChanged
  | ClockStepped
  | ClockSet
  | PreemptionEvent
  | ReservationEvent;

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
