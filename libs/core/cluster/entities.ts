import type {
  AppState,
  AppSubmitted,
  ContainerState,
  EndReason,
  Gate,
  LimitHeld,
  NodeDescription,
  NodeState,
  TaskRecord,
  Usage,
  WhyCode,
} from '#contracts';
import type { Journal } from '#core/collections/journal';
import type { SeqSet } from '#core/collections/seq-set';
import type { Tally } from '#core/collections/tally';
import type { AutoCreatedPath, QueueSettings } from '#core/queues/tree';
import type { Room } from '#core/resources/room';
import type { Binding, Shape } from '#core/resources/shape';
import type { Vector } from '#core/resources/vector';
import type { SpentBudget } from './budgets';
import type { PreemptionClaim, Warning } from './claims';
import type { Cluster } from './cluster';
import type { Awaited } from './dependencies';
import type { Entitlement } from './entitlement';
import type { AskedSizes } from './footprint';
import type { GpuUse } from './gpu-use';
import type { MaintenanceWindow } from './maintenance';
import type { PastUsage } from './past-usage';
import type { Repeats } from './repeats';
import type { Reservation, ReservedRoom } from './reservations';
import type { UserSums } from './user-sums';

// Throughout, `seq` is the position of the event that created an entity, and `changed` that of its last change.

export interface Queue {
  readonly path: string;
  readonly parent: Queue | undefined;
  children: Queue[];
  settings: QueueSettings;
  /** Apps in or under it that have not closed. */
  apps: number;
  /** Apps in or under it that have passed the limits on parallel apps, and have not ended. */
  runnableApps: number;
  /** In a leaf: those runnable apps, in no order. */
  readonly runnable: Set<App>;
  /** The users with apps in a leaf. */
  readonly users: Map<string, QueueUser>;
  /** How many of its users are asking for containers, and the sum of their weights in thousandths. */
  activeUsers: number;
  activeWeight: number;
  /** Its own budgets that are spent, by user. Read them through `spentBudgetOf`. */
  spentBudgets: Map<string, SpentBudget> | undefined;
}

export interface AutoCreatedQueue extends AutoCreatedPath {
  readonly seq: number;
  emptySinceMs: number;
  /** The user whose limit it counts toward. */
  readonly by: string;
}

/** One user in one leaf, with counts of their apps there. */
export interface QueueUser {
  readonly user: string;
  readonly queue: Queue;
  /** A cache for `userAccountIn`: the newest of their accounts, while it lasts. */
  newestAccount: UserAccount | undefined;
  apps: number;
  awaitingMaster: number;
  admitted: number;
  /** Admitted apps that have something pending. A user who only runs containers is not active. */
  asking: number;
}

export interface Partition {
  readonly cluster: Cluster;
  readonly name: string;
  readonly nodes: Set<Node>;
  /** The capacity of its running nodes, plus what still runs on its draining ones. */
  readonly total: Vector;
  readonly accounts: Map<Queue, QueueAccount>;
  /** How many nodes and user accounts refer to it. A named partition is removed when this falls to zero. */
  references: number;
  /** Only `entitlementOf` reads this, and fills it when it is undefined. */
  entitlementCache: Entitlement[] | undefined;
}

/** The usage and demand of one queue in one partition. For its guarantee and maximum, see `entitlementOf`. */
export interface QueueAccount {
  readonly queue: Queue;
  readonly partition: Partition;
  readonly parent: QueueAccount | undefined;
  /** Taken by containers and, under `holds.counted`, by holds. `countedHolds` is the holds' part of it. */
  readonly used: Vector;
  readonly countedHolds: Vector;
  /**
   * `held` is all held and reserved room. `claimed` is the part for preemptions and reservations, for which other
   * asks must leave space under the queue's maximum.
   */
  readonly held: Vector;
  readonly claimed: Vector;
  readonly pending: Vector;
  /** Those under this queue's maximum, its guarantee or its users' limits, oldest first. */
  readonly limitHolds: LimitHold[];
  readonly users: Map<string, UserAccount>;
  /** A cache for `userSumsOf`. */
  userSums: UserSums | undefined;
  /** In a leaf: the masters of its admitted apps, and the masters that run. */
  readonly admittedMasters: Vector;
  readonly runningMasters: Vector;
  /** Past usage, kept only where a `halfLife` is set: on the parent for `past`, on the leaf for `pastByUser`. */
  past: PastUsage | undefined;
  pastByUser: Map<string, PastUsage> | undefined;
  /** A cache for `fairShareOf`. */
  fairShare: Vector;
  fairShareVersion: number;
}

/** The usage and demand of one user in one leaf and partition. */
export interface UserAccount {
  readonly user: string;
  readonly queueUser: QueueUser;
  readonly leaf: QueueAccount;
  readonly used: Vector;
  readonly countedHolds: Vector;
  /** All room that is held for the user's tasks, and the part of it that is for preemptions. */
  readonly held: Vector;
  readonly claimed: Vector;
  readonly pending: Vector;
  readonly admittedMasters: Vector;
  /** How many tasks, holds and live containers refer to it. */
  references: number;
}

export interface Drain {
  seq: number;
  sinceMs: number;
  untilMs?: number;
  done: boolean;
  /** The admin at whose request the node is removed once it is empty. */
  removedBy?: string;
  /** Only maintenance windows are behind it, so it ends with the last of them. */
  planned?: true;
}

/** The containers that a node had when it went down, at the position `cause`, while any of them is still to be ended. */
export interface Stranded {
  cause: number;
  nodeDied: boolean;
  left: number;
}

export interface Node {
  readonly id: string;
  readonly seq: number;
  changed: number;
  state: Exclude<NodeState, 'silent'>;
  /** Its agent is not heard. It still counts toward its partition, since its work goes on. */
  silent: boolean;
  description: NodeDescription;
  /** The most it ever offered of each resource, while it offers less of any. Reservations wait for the rest. */
  formerCapacity: NodeDescription['capacity'] | undefined;
  /** The partition that an admin set, which overrides the one in the heartbeat. */
  assignedPartition: string | undefined;
  /** A drain stays in force through heartbeats and through the node's loss. */
  drain: Drain | undefined;
  /** Oldest first, and undefined while there is none. They too outlast the node's loss. */
  maintenance: readonly MaintenanceWindow[] | undefined;
  stranded: Stranded | undefined;
  partition: Partition;
  /** Its capacity, and what containers, holds and reserved rooms take of it. */
  readonly room: Room;
  /** Oldest first. */
  readonly holds: Hold[];
  readonly reserved: ReservedRoom[];
  /** The live ones, oldest first. */
  readonly containers: SeqSet<Container>;
  /** Those of them that are stuck, oldest first. */
  readonly stuck: Container[];
}

/** One user across all queues: their apps and containers that are in memory, by last change. */
export interface Owner {
  readonly apps: Journal<App>;
  readonly containers: Journal<Container>;
  appCount: number;
  /** Apps that have not closed. */
  liveApps: number;
  /** The user in each leaf that has one of those apps, in no order. */
  readonly queueUsers: Set<QueueUser>;
  /** How many of their tasks wait, by `kindOfAsk`. */
  readonly waitingKinds: Map<string, number>;
  runnableApps: number;
  /** Of those apps: their estimated memory, their containers, and what their tasks ask for. */
  appBytes: number;
  liveContainers: number;
  readonly askedSizes: AskedSizes;
  demand: number;
  readonly partitions: Tally;
  /** By identity, the kinds that their apps in memory have named. */
  readonly kinds: Tally;
}

export type AppSubmission = Omit<AppSubmitted, 'type' | 'tasks' | 'master'>;

/** An app *ends* when its outcome is known, and *closes* when its last container has ended as well. */
export interface App {
  readonly id: string;
  readonly seq: number;
  changed: number;
  submission: AppSubmission;
  readonly user: string;
  readonly owner: Owner;
  queuePath: string;
  /** `queue` and `queueUser` are undefined once the app has closed, since the queue may then be removed. */
  queue: Queue | undefined;
  queueUser: QueueUser | undefined;
  priority: number;
  gate: Gate | undefined;
  /** Set while its gate is `dependency`, until it ends. */
  awaits: Awaited[] | undefined;
  /** False if none of its tasks has an `after`. */
  ordersTasks: boolean;
  /** The reservation that it runs in. Cleared when the occurrence ends, or the app moves or closes. */
  reservation: Reservation | undefined;
  /** Whether it is counted in `queueUser.asking`. */
  asking: boolean;
  holds: number;
  state: AppState;
  /** How the container ended whose failure failed the app. */
  failure: { reason: EndReason; exitCode?: number } | undefined;
  message: string | undefined;
  readonly submittedAtMs: number;
  startedAtMs: number | undefined;
  endedAtMs: number | undefined;
  /** The position of its end. */
  endSeq: number | undefined;
  closedAtMs: number | undefined;
  /** Set while it gets no new containers, since too many have failed. */
  pause: { seq: number; untilMs: number } | undefined;
  master: Task | undefined;
  /** The master first. */
  tasks: Task[];
  /** By last change. */
  readonly containers: Journal<Container>;
  readonly used: Vector;
  running: number;
  pending: number;
  /** Its estimated memory, without its containers. */
  bytes: number;
  /** The identities of the kinds that its tasks have ever named, beside memory and vcores. */
  kinds: string[] | undefined;
  retired: boolean;
}

/** One run of one index of a task. */
export interface Attempt {
  index: number;
  attempt: number;
  /** Retries used so far. */
  failures: number;
  setbacks: Setbacks | undefined;
}

/** What the earlier attempts of an index, or of a gang, met on their nodes. */
export interface Setbacks {
  /** The nodes of its latest failures, oldest first. */
  failedOn: string[];
  /** How many attempts in a row had their node die under them. */
  deaths: number;
  /** How many attempts in a row were preempted. */
  preemptions: number;
}

/** An index that failed, during the pause before its retry. In a gang it stands for all members. */
export interface DelayedRetry extends Attempt {
  /** The position of the failure. */
  cause: number;
  dueAtMs: number;
}

export interface Task {
  readonly app: App;
  readonly ordinal: number;
  record: TaskRecord;
  /** The position of the event that set `record`. */
  setAt: number;
  shape: Shape;
  /** Undefined once the app has closed. */
  account: UserAccount | undefined;
  /** The tasks in its `after` have succeeded. */
  ready: true | undefined;
  /** The kind of waiting task that it counts as while it is blocked. */
  blockedKind: string | undefined;
  /** The lowest index that was never granted or, if the task lists its `indexes`, the place of that one in the list. */
  nextIndex: number;
  /** Indexes that are to run again. */
  readonly repeats: Repeats;
  pending: number;
  running: number;
  /** Its live containers, by their state. A set is undefined while it would be empty. */
  runningContainers: SeqSet<Container> | undefined;
  stoppingContainers: Set<Container> | undefined;
  done: number;
  failed: number;
  waitingSinceMs: number | undefined;
  waitingReason: WhyCode | undefined;
  /** Oldest first, and never more than are pending. */
  readonly holds: Hold[];
  /** Oldest first. Undefined while there is none. */
  limitHolds: LimitHold[] | undefined;
  noHoldUntilMs: number | undefined;
  /** How often its holds have stalled, and the latest nodes on which they did, oldest first. */
  stalls: { count: number; nodes: string[] } | undefined;
  /** A gang's current attempt. `broken` is true from a member's failure or loss until its last member has ended. */
  round: (Omit<Attempt, 'index'> & { broken: boolean }) | undefined;
  /** By index. Undefined while there is none. */
  delayed: Map<number, DelayedRetry> | undefined;
  /** The first few of those that are out of retries, for the app's message. */
  failedIndexes: number[] | undefined;
  /** Whether it has ever lost a container to preemption. */
  wasPreempted: true | undefined;
}

/** Room kept on a node for one container of a task. */
export interface Hold {
  readonly seq: number;
  readonly task: Task;
  readonly node: Node;
  readonly account: UserAccount;
  readonly shape: Shape;
  readonly binding: Binding | undefined;
  readonly counted: boolean;
  readonly claim: PreemptionClaim | undefined;
  readonly sinceMs: number;
  /** How often its task's holds had stalled before. Undefined for a hold of log format 1. */
  readonly stalls: number | undefined;
  /** When its node last gained room that it lacked. */
  gainedAtMs: number;
}

/** Room kept under a limit for a task's next container, or for a whole gang. It takes nothing on any node. */
export interface LimitHold extends Readonly<Pick<LimitHeld, 'limit' | 'resource'>> {
  readonly seq: number;
  readonly task: Task;
  /** The queue whose limit it is. */
  readonly account: QueueAccount;
  readonly stalls: number;
  /** When a container under that limit last gave back some of the resource. */
  gainedAtMs: number;
}

export interface Container extends Readonly<Attempt> {
  readonly seq: number;
  readonly epoch: number;
  changed: number;
  readonly task: Task;
  /**
   * The task's shape and `maxRuntime` at the time of the grant. The task may have changed since. What
   * the shape implies follows the present size of its cards, and only `app.updated` changes the `maxRuntime`.
   */
  shape: Shape;
  maxRuntime: number | undefined;
  /** Its `maxRuntime` has changed since the grant, so its node must be told. */
  retimed: true | undefined;
  /** It was lent kept room, since its `maxRuntime` ended in time. */
  backfilled: true | undefined;
  readonly binding: Binding | undefined;
  readonly nodeId: string;
  /** Of a gang's first member: the port at which the members meet. */
  port: number | undefined;
  /** `node` and `account` are undefined once the container has ended. */
  node: Node | undefined;
  account: UserAccount | undefined;
  state: ContainerState;
  readonly startedAtMs: number;
  warning: Warning | undefined;
  gpuUse: GpuUse | undefined;
  /** By when its node should confirm the stop. Undefined for a stop of log format 1. */
  stopByMs: number | undefined;
  /** When it was found not to stop. */
  stuckAtMs: number | undefined;
  endedAtMs: number | undefined;
  reason: EndReason | undefined;
  exitCode: number | undefined;
  error: string | undefined;
  usage: Usage | undefined;
  retired: boolean;
}
