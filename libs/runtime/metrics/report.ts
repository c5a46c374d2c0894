import type { MetricObjectWithValues, MetricValue } from 'prom-client';
import type { NodeState } from '#contracts';
import type { ServiceName } from '#contracts/wire';

export type MetricFamily = MetricObjectWithValues<MetricValue<string>>;

/** Counted since this copy became the scheduler's leader. */
export interface LeafCounts {
  /** Apps that got their first container, and the seconds that they waited for it. */
  started: number;
  waited: number;
  preempted: number;
  outOfMemory: number;
  /** GPU-seconds. Each is absent while it is zero. */
  gpuHeld?: number;
  gpuMeasured?: number;
  gpuUsed?: number;
}

export interface LeafWork extends LeafCounts {
  pending: number;
  running: number;
  /** Seconds, of the oldest app that asks for a container and has had none. */
  longestWait: number;
}

export interface WorkloadReport {
  /** By path. A leaf with only zeros is left out, so that thousands of queues fit into a message. */
  leaves: Record<string, LeafWork>;
  nodes: Record<NodeState, number>;
  /** Of those that are `running`. */
  nodesNotAccepting: number;
  /** The waits of all queues, and the agents. */
  metrics: MetricFamily[];
}

/** What one process answers on `subjects.metrics`. */
export interface MetricsReport {
  process: string;
  services: readonly (ServiceName | 'gateway')[];
  /** Those that it leads. */
  seats: ServiceName[];
  /** How far it has followed the log. The audit service does that in a thread, and has none. */
  seq?: number;
  ready: boolean;
  metrics: MetricFamily[];
  /** Only from the scheduler's leader. */
  work?: WorkloadReport;
}
