import type { StartOrder, Usage } from '#contracts';
import type { HeartbeatBody } from '../heartbeats';

/** How a container's work ended. It succeeded if `exitCode` is 0, or if there is neither that nor an `error`. */
export interface Exit {
  exitCode?: number;
  error?: string;
  usage?: Usage;
}

export interface Handlers {
  /**
   * Runs one container, and settles when its work has ended: with an exit code, an `Exit`, or nothing for success.
   * A throw fails the container. `signal` aborts just before `stop` is called, for work that is still being set up.
   */
  start: (container: StartOrder, signal: AbortSignal) => Promise<Exit | number | void>;
  /** Ends the work. The container keeps its room until both this and `start` have settled. */
  stop: (container: StartOrder) => unknown;
  /** The container will be preempted at `deadline`, by this machine's clock. Called once for each warning. */
  warn?: (container: StartOrder, deadline: Date) => unknown;
}

/** The fields of a heartbeat that are the author's to give. */
export type NodeFields = Omit<HeartbeatBody, 'agent' | 'boot'>;

export interface NodeOptions extends NodeFields, Handlers {
  /** Asked before each heartbeat, for the fields that change, such as `accepting`. */
  describe?: () => Partial<NodeFields> | Promise<Partial<NodeFields>>;
  /** Between heartbeats. Keep it under a third of the node's expiry. Default: 1 s. */
  everyMs?: number;
  /** Told of each trouble, an outage once. The node carries on. Default: a process warning. */
  onError?: (error: Error) => void;
}

export interface RunningNode {
  /** Resolves after `close`, or once its work has stopped because a later process took its name or the connection ended. */
  readonly closed: Promise<void>;
  /** Stops every container, hands them back to be placed elsewhere, and takes the node out of the pool. */
  close(): Promise<void>;
}
