import type { BudgetView, UserBudgetView } from './budget-replies';
import type { ConfigurationChange, SourceKind } from './configuration';
import type { Amounts, DeviceInstances } from './fields';
import type { GpuView, NodeUser } from './node-replies';
import type { Terminal } from './terminal';

export type AppState = 'pending' | 'running' | 'succeeded' | 'failed' | 'killed';
export type ContainerState = 'running' | 'stopping' | 'ended';
export type EndReason =
  'exited' | 'released' | 'killed' | 'preempted' | 'node-lost' | 'timeout' | 'out-of-memory' | 'idle-gpu';
export type NodeState = 'running' | 'silent' | 'unhealthy' | 'draining' | 'drained' | 'lost';

export type WhyCode =
  | 'dependency'
  | 'app-limit'
  | 'master-limit'
  | 'user-limit'
  | 'user-max'
  | 'budget'
  | 'locality'
  | 'gang'
  | 'preempting'
  | 'reservation-not-started'
  | 'task-order'
  | 'master-not-running'
  | 'max-running'
  | 'one-per-node'
  | 'maintenance'
  | 'retry-delay'
  | 'no-matching-node'
  | 'no-node-large-enough'
  | 'queue-max'
  | 'no-room';

export interface AppView {
  id: string;
  name: string;
  user: string;
  queue: string;
  tags: string[];
  workflow?: string;
  reservation?: string;
  priority: number;
  askedPriority?: number;
  state: AppState;
  message?: string;
  /** How the container ended whose failure failed the app. */
  reason?: EndReason;
  exitCode?: number;
  /** Why it waits, as last logged. Only from `app.list` with `reasons`. */
  waitsFor?: string;
  submittedAt: string;
  startedAt?: string;
  endedAt?: string;
  /** The apps that must succeed first. */
  after?: string[];
  /** When its lifetime ends. */
  expiresAt?: string;
  used: Amounts;
  held: Amounts;
  running: number;
  pending: number;
  /** Containers that wait for dependencies, and are not yet `pending`. Present while the app or any task waits so. */
  blocked?: number;
  /** Retries that wait out their pause, and are not yet `pending`. */
  delayed?: number;
  /** The position of its last change. */
  seq: number;
}

export interface TaskView {
  name: string;
  master: boolean;
  count: number;
  /** How many `indexes` it lists, if it runs only those. */
  listed?: number;
  resources: Amounts;
  /** Seconds. */
  maxRuntime?: number;
  pending: number;
  /** The tasks that must succeed first, and the containers that wait for those or for the app's dependencies. */
  after?: string[];
  blocked?: number;
  /** Indexes that failed, and are asked for again after a pause. */
  delayed?: number;
  running: number;
  done: number;
  failed: number;
}

/** What a container's processes used, as its node measured it. */
export interface Usage {
  /** MiB. */
  peakMemory: number;
  cpuSeconds: number;
  /** The mean over its run and its GPUs, in percent. Absent if that could not be read. */
  gpuUtilization?: number;
  /** MiB, over all its GPUs. */
  peakGpuMemory?: number;
  /** From its launch to its first process's exit. Its room is held until the node has reported that. */
  runSeconds?: number;
}

/** The same so far, and what a running container uses now. */
export interface LiveUsage extends Usage {
  /** MiB. */
  memory: number;
  /** How many cores it kept busy lately. */
  vcores: number;
}

export interface ContainerView {
  id: string;
  app: string;
  user: string;
  task: string;
  index: number;
  attempt: number;
  node: string;
  resources: Amounts;
  state: ContainerState;
  startedAt: string;
  /** Set while it is warned: when it will be taken. */
  preemptAt?: string;
  /** Set while it is warned that its GPUs are idle: since when, and the earliest that it is stopped for that. */
  idle?: { since: string; stopAt: string };
  /** Set while it is `stopping`, and its node is overdue in confirming that. */
  stuckSince?: string;
  endedAt?: string;
  reason?: EndReason;
  exitCode?: number;
  error?: string;
  usage?: Usage;
  /** The position of its last change. */
  seq: number;
}

export interface QueueUsage {
  capacity: number;
  maxCapacity: number;
  guaranteed: Amounts;
  max: Amounts;
  used: Amounts;
  pending: Amounts;
  fairShare: Amounts;
  /** What `fairShare` would be if every queue had apps. */
  steadyShare: Amounts;
  held: Amounts;
  /** The fading average of `used` that orders it, where its parent has a `halfLife`. */
  pastUsage?: Amounts;
  /** The same for the users of a leaf that has one, also those who have left. */
  pastUsageByUser?: Record<string, Amounts>;
  /** What each user has in a leaf. */
  users?: Record<string, { used: Amounts; pending: Amounts; held?: Amounts; limit?: Amounts }>;
  /** What the masters in a leaf take, and may take. */
  masters?: { used: Amounts; limit?: Amounts };
}

export interface QueueView extends QueueUsage {
  path: string;
  leaf: boolean;
  state: 'running' | 'draining' | 'stopped';
  apps: number;
  settings: Record<string, unknown>;
  /** Over all partitions. */
  budget?: BudgetView;
  userBudget?: UserBudgetView;
  partitions: Record<string, QueueUsage>;
}

export interface MaintenanceView {
  state: 'planned' | 'started';
  at: string;
  until?: string;
  reason?: string;
  /** Absent: the whole node. */
  devices?: DeviceInstances;
  by: string;
}

/** The maintenance windows that have the same times and reason. */
export interface MaintenanceSpan extends Pick<MaintenanceView, 'at' | 'until' | 'reason'> {
  /** How many nodes have it, whole or for some devices, and one of those. */
  nodes: number;
  node: string;
}

export interface NodeView {
  id: string;
  state: NodeState;
  partition: string;
  total: Amounts;
  used: Amounts;
  free: Amounts;
  /** Each is for a task, or for a reservation. */
  holds: { app?: string; task?: string; reservation?: string; resources: Amounts; since: string }[];
  /** When a drain ends what still runs. */
  drainUntil?: string;
  /** The earliest first. */
  maintenance?: MaintenanceView[];
  containers: number;
  /** Containers that were told to stop, and have not. They keep their room. */
  stuck?: { container: string; app: string; resources: Amounts; since: string }[];
  agent: boolean;
  /** False while it takes no new work, though what runs on it goes on. */
  accepting: boolean;
  problem?: string;
  /** Instances that get nothing new. They count toward `total` only with what still runs on them. */
  devicesOut?: DeviceInstances;
  runsFor?: string[];
  features?: string[];
  enforces?: Record<string, string>;
  attributes: Record<string, string>;
  rack?: string;
  address?: string;
  /** These two come only where `node.list` is asked for them. */
  gpus?: GpuView[];
  users?: NodeUser[];
}

export interface ReservationView {
  id: string;
  user: string;
  queue: string;
  state: 'booked' | 'started' | 'expired' | 'deleted' | 'cancelled';
  message?: string;
  arrival: string;
  deadline: string;
  stages: { resources: Amounts; count: number; gang?: number; duration: number }[];
  interpreter: string;
  prefer: 'early' | 'late';
  every?: number;
  timeZone?: string;
  /** If it recurs, the window of the present or next occurrence. */
  occurrence?: { arrival: string; deadline: string };
  /** The occurrence before that was skipped. */
  skippedLast?: true;
  /** Of the present or next occurrence. `resources` is the whole slot's: `count` containers of `size`. */
  slots: { start: string; end: string; resources: Amounts; count: number; size: Amounts }[];
  /** What its apps use, and the room that is kept ready for them. */
  used: Amounts;
  held: Amounts;
}

export interface VersionView {
  version: number;
  seq: number;
  at: string;
  user: string;
  comment?: string;
  changes: ConfigurationChange[];
  /** How many more changes there were than a reply can hold. */
  changesLeftOut?: number;
  /** The queues whose own settings these change. A dotted key does not say where the queue's path ends. */
  queues: string[];
  /** The kinds of file that it was made from. */
  sources: SourceKind[];
}

export interface Reason {
  code: WhyCode;
  task: string;
  message: string;
  /** The app that the task waits behind, if room is kept for one. */
  behind?: string;
}

export interface IdleWarning {
  container: string;
  stopAt: string;
  message: string;
}

/** What a task keeps out of the log. */
export interface Payload {
  command?: string[];
  env?: Record<string, string>;
  /** The folder that the command must start in. */
  cwd?: string;
  /** A folder to start in if the job's account can enter it, and the variables that go with that folder. */
  caller?: { cwd: string; env?: Record<string, string> };
  /** A file that gets both streams. */
  output?: string;
  /** The command reads what `session.write` sends. */
  stdin?: boolean;
  terminal?: Terminal;
  data?: unknown;
}

/** A container that a node service should start. */
export interface StartOrder
  extends ContainerView, Pick<Payload, 'cwd' | 'caller' | 'output' | 'stdin' | 'terminal'> {
  command: string[];
  /** The task's own variables, and those that Allot sets. */
  env: Record<string, string>;
  data?: unknown;
  /** Seconds. */
  maxRuntime?: number;
  /** Seconds in which it may save its work, if the node stops it at its `maxRuntime` with no order. */
  grace?: number;
  /** MiB. Absent if the task stated no memory. */
  memoryLimit?: number;
  /** A TCP port that must be free. If it is not, the node hands the container back as `node-lost`. */
  port?: number;
  /** A Unix uid that is this user's alone, and the same on every node. */
  uid: number;
}

export interface ReportAnswer {
  /** The cluster's time, which the deadlines in `warn` go by. */
  now: string;
  start: StartOrder[];
  leases: (ContainerView & { data?: unknown })[];
  warn: { id: string; deadline: string }[];
  stop: string[];
  /** Those of `stop` whose room the scheduler counts as free. Start nothing until they are gone. */
  stray: string[];
  /** A container here is warned that its GPUs are idle: read them as often as can be, so that no short use is missed. */
  watchGpus?: true;
  /** Those of `stop` that have run out of time. */
  timedOut?: string[];
  /** Those of `stop` that may first save their work, and for how many seconds after SIGTERM. */
  graces?: { id: string; grace: number }[];
  /** The present `maxRuntime` of the reported containers for which it has changed since their grant. */
  runtimes?: { id: string; maxRuntime: number }[];
  /** For a report with `asksBoot`: the `boot` of the node's last heartbeat. */
  boot?: string;
  /** Set when not everything fitted into the message: report again. */
  more?: true;
}

/** A stretch of what a process wrote. Offsets count the bytes of both streams and the notes together. */
export interface Output {
  /** `data` is base64. */
  output: { stream: 'stdout' | 'stderr'; data: string }[];
  /** What the node has to tell the user, such as that it started the command in a scratch folder. */
  notes?: string[];
  /** Once `done`: the scratch folder on the node, if the command left files in it. */
  files?: string;
  /** Send it as the next `from`. */
  offset: number;
  /** Bytes between `from` and this stretch that were lost to the agent's bound. */
  dropped?: number;
  /** The process has ended, and all that it wrote has been read. */
  done: boolean;
}

/** What an agent tells the scheduler of a container's output. It has none if it has no folder for it. */
export interface OutputAnswer {
  found?: Output;
  /** In answer to `stats`, if the container runs. */
  usage?: LiveUsage;
}

/** What every reply has, unless it is a refusal. */
export type Acknowledgement = {
  ok: true;
  /** The position in the log as of which the reply holds. */
  seq: number;
  warnings?: string[];
};

export type Success<Answer = object> = Acknowledgement & Answer;
