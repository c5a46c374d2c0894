// What the driver in bench/yarn is asked, and what it answers. Apps, tasks, nodes and containers are numbers.

export type SchedulerKind = 'capacity' | 'fair';

export type Size = [memory: number, vcores: number];

export interface Sized {
  memory: number;
  vcores: number;
  partition: string;
}

export interface OracleNode extends Sized {
  node: number;
}

export interface YarnTaskSpec extends Sized {
  /** The request's priority in YARN, and the task's place in its app in Allot. The master is 0. */
  task: number;
  count: number;
}

export interface OracleSubmission {
  app: number;
  queue: string;
  user: string;
  priority: number;
  master: Sized;
}

export interface NodeLabel {
  name: string;
  shared: boolean;
}

export type Ask = [app: number, task: number];

/** What a call led to. */
export interface StepResult {
  rejected?: true;
  /** Containers are numbered from 0 in the order of their grants. */
  granted?: Ask[];
  reserved?: Ask;
  /** YARN chose an ask, and its own last check then refused it. */
  withdrawn?: true;
  /** Nodes whose reservation has ended. */
  unreserved?: number[];
  /** Apps that have passed the limits on parallel apps, and those that have passed the master limit. */
  runnable?: number[];
  admitted?: number[];
}

export interface YarnShare {
  queue: string;
  partition: string;
  leaf: boolean;
  capacity: number;
  maxCapacity: number;
  guaranteed: Size;
  max: Size;
}

export interface FairShare {
  queue: string;
  leaf: boolean;
  min: Size;
  /** At most the whole cluster. */
  max: Size;
  instantaneous: Size;
  steady: Size;
}

export type Setting = number | string | boolean | string[] | Size;

export interface YarnSettings {
  /** By path. */
  queues: Record<string, Record<string, Setting>>;
  /** By user: the queue of an app that names none, or `refused`. */
  placements: Record<string, string>;
}

/** Live containers by "QUEUE USER". */
export type ContainerCounts = Record<string, number>;

interface Load {
  scheduler: SchedulerKind;
  /** Under the names that YARN looks for, in base64. */
  files: { name: string; bytes: string }[];
  labels: NodeLabel[];
  /** Refresh YARN's caches after each call, skip the delays that it counts in heartbeats, and report admissions. */
  prompt: boolean;
}

/** A whole workload, run with none of the oracle's bookkeeping. */
interface TimedRun extends Omit<Load, 'prompt'> {
  /** Whether the files turn on CapacityScheduler's own threads, so that no heartbeat is needed. */
  asynchronous: boolean;
  nodes: OracleNode[];
  apps: (Sized & { queue: string; user: string; count: number })[];
  containers: number;
  endedPerRound?: number;
  limitMs: number;
}

export interface Calls {
  load: [Load, { refused?: string }];
  addNode: [OracleNode, StepResult];
  submit: [OracleSubmission, StepResult];
  ask: [{ app: number; tasks: YarnTaskSpec[] }, StepResult];
  heartbeat: [{ node: number }, StepResult];
  release: [{ container: number }, StepResult];
  finish: [{ app: number }, StepResult];
  queues: [object, YarnShare[]];
  fairShares: [object, FairShare[]];
  settings: [{ users: string[] }, YarnSettings];
  /** By app. */
  headroom: [object, Record<string, Size>];
  state: [object, ContainerCounts];
  time: [TimedRun, { granted: number; elapsedMs: number; stopped: boolean }];
}

/** The real YARN, or a recording of it. */
export type Yarn = <Call extends keyof Calls>(call: Call, body: Calls[Call][0]) => Promise<Calls[Call][1]>;
