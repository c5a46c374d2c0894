import type {
  AppState,
  AppSubmitted,
  ContainerState,
  EndReason,
  NodeDescription,
  NodeState,
  TaskRecord,
  WhyCode,
} from '#lib/contracts';
import type { QueueSettings } from '#lib/queues';
import type { Binding, Room, Shape, Vector } from '#lib/resources';
import type { Journal } from './journal';

// Throughout, `seq` is the position of the event that made a thing, and `changed` that of its last change.

export interface Queue {
  readonly path: string;
  readonly parent: Queue | undefined;
  children: Queue[];
  settings: QueueSettings;
  /** Apps in or under it that have not closed. */
  apps: number;
}

export interface Partition {
  readonly name: string;
  readonly nodes: Set<Node>;
  /** Of its running nodes. */
  readonly total: Vector;
  readonly accounts: Map<Queue, Account>;
  /** Nodes and user accounts. A named partition is forgotten with the last of them. */
  references: number;
  /** Whether `guaranteed` and `max` of its accounts must be worked out again. */
  stale: boolean;
}

/** What one queue has in one partition. */
export interface Account {
  readonly queue: Queue;
  readonly partition: Partition;
  readonly parent: Account | undefined;
  readonly used: Vector;
  readonly pending: Vector;
  readonly users: Map<string, UserAccount>;
  /** Valid after `entitle`. */
  guaranteed: Vector;
  max: Vector;
}

/** What one user has in one leaf and partition. */
export interface UserAccount {
  readonly user: string;
  readonly leaf: Account;
  readonly used: Vector;
  readonly pending: Vector;
  /** Tasks and live containers. */
  references: number;
}

export interface Node {
  readonly id: string;
  readonly seq: number;
  changed: number;
  state: NodeState;
  description: NodeDescription;
  /** An admin's choice, which wins over the heartbeat's. */
  assignedPartition: string | undefined;
  partition: Partition;
  readonly room: Room;
  /** The live ones, oldest first. */
  readonly containers: Set<Container>;
}

/** What of a user is in memory, by last change. */
export interface Owner {
  readonly apps: Journal<App>;
  readonly containers: Journal<Container>;
  appCount: number;
}

export type Submission = Omit<AppSubmitted, 'type' | 'tasks' | 'master'>;

/** An app *ends* when its outcome is known, and *closes* when its last container has ended as well. */
export interface App {
  readonly id: string;
  readonly seq: number;
  changed: number;
  readonly submission: Submission;
  readonly user: string;
  readonly owner: Owner;
  readonly queuePath: string;
  /** Undefined once it has closed, since the queue may then be removed. */
  queue: Queue | undefined;
  readonly priority: number;
  state: AppState;
  message: string | undefined;
  readonly submittedAtMs: number;
  startedAtMs: number | undefined;
  endedAtMs: number | undefined;
  closedAtMs: number | undefined;
  master: Task | undefined;
  /** The master first. */
  readonly tasks: Task[];
  /** By last change. */
  readonly containers: Journal<Container>;
  readonly used: Vector;
  running: number;
  pending: number;
  retired: boolean;
}

/** An index that is asked for again. */
export interface Repeat {
  index: number;
  attempt: number;
  /** Retries used so far. */
  failures: number;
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
  /** The lowest index that was never granted. */
  nextIndex: number;
  /** Highest index first, so that the next one is popped. */
  readonly repeats: Repeat[];
  pending: number;
  running: number;
  done: number;
  failed: number;
  waitingSinceMs: number | undefined;
  waitingReason: WhyCode | undefined;
}

export interface Container extends Readonly<Repeat> {
  readonly seq: number;
  readonly epoch: number;
  changed: number;
  readonly task: Task;
  /** As the task was at the grant. */
  readonly shape: Shape;
  readonly maxRuntime: number | undefined;
  readonly binding: Binding | undefined;
  readonly nodeId: string;
  /** Both undefined once it has ended. */
  node: Node | undefined;
  account: UserAccount | undefined;
  state: ContainerState;
  readonly startedAtMs: number;
  endedAtMs: number | undefined;
  reason: EndReason | undefined;
  exitCode: number | undefined;
  error: string | undefined;
  retired: boolean;
}

/** An index over the state, told of what `evolve` touches. It never changes the state. */
export interface Watcher {
  configured?(): void;
  /** A node joined or left the partition, or changed its size, state or description. */
  nodeChanged?(node: Node, partition: Partition): void;
  /** Whether, or what, the task asks for may have changed. */
  taskChanged?(task: Task): void;
  /** A container's resources were taken (1) or given back (-1). */
  charged?(container: Container, node: Node, account: UserAccount, sign: 1 | -1): void;
  /** A container was granted, told to stop, or ended. */
  containerChanged?(container: Container): void;
}
