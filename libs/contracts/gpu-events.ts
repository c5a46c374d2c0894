// Part of the stored format.

/** What a node has measured of a container's GPUs since the last such figures in the log, or else since its grant. */
export interface GpuTime {
  /** Seconds in which the use of all its GPUs was known. At most the time that has passed. */
  measured: number;
  /** Those seconds times the mean utilization of its GPUs. */
  used: number;
}

/** A container is in at most one of these for each quarter of an hour. Its last figures are in its end. */
export interface GpusMeasured {
  type: 'gpus.measured';
  by: string;
  node: string;
  /** `meter` names the node's count, which begins again when its agent does. */
  containers: (GpuTime & { container: string; meter: number })[];
}

/** A warning: if its GPUs stay idle for half the `timeout` more, it is stopped. `cause` is its grant. */
export interface ContainerIdle {
  type: 'container.idle';
  cause: number;
  container: string;
  app: string;
  /** For how long its GPUs have been idle. In a gang, those of all members. */
  seconds: number;
  /** The `idleGpuTimeout` of its queue. */
  timeout: number;
}

/** The `container.idle` at `cause` no longer holds: a GPU was used or cannot be read, or the timeout has changed. */
export interface ContainerCleared {
  type: 'container.cleared';
  cause: number;
  container: string;
  app: string;
  reason: 'used' | 'unread' | 'setting';
}

export type GpuEvent = GpusMeasured | ContainerIdle | ContainerCleared;
