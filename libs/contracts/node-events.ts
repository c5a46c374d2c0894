import type { Amounts, DeviceInstances } from './fields';
import type { MaintenanceEvent } from './maintenance-events';

// Part of the stored format.

export interface NodeDescription {
  resources: Amounts;
  reserved?: Amounts;
  /** Instances that are left out of `capacity`. What runs on them goes on. */
  devicesOut?: DeviceInstances;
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
  /** It gets no new work, and what runs on it goes on. */
  accepting?: false;
  problem?: string;
  /** The users, beside admins, whose commands it takes. Absent: everybody. */
  runsFor?: string[];
  /** What it honours beyond the basic start order, such as `cwd`. */
  features?: string[];
  /** By what means it holds jobs to each limit, such as `{memory: 'cgroup'}`. Only shown. */
  enforces?: Record<string, string>;
}

export type NodeChange =
  | 'returned'
  | 'heard'
  | 'paused'
  | 'resumed'
  | 'rebooted'
  | 'resized'
  | 'unhealthy'
  | 'healthy'
  | 'described';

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

export interface NodeDraining {
  type: 'node.draining';
  by: string;
  node: string;
  /** Seconds from the start of the drain until what still runs is ended. Absent: no limit. */
  timeout?: number;
  /** The node had too many containers to be removed at once. They are ended, and then it is removed. */
  remove?: true;
  /** The maintenance window that has started. `by` is then who planned it. */
  window?: number;
}

export interface NodeDrained {
  type: 'node.drained';
  cause: number;
  node: string;
}

/** A drain is called off, or undone. */
export interface NodeRevived {
  type: 'node.revived';
  by: string;
  node: string;
  /** The maintenance window that has ended. `by` is then who planned or cancelled it. */
  window?: number;
}

/** An agent has stopped sending heartbeats. Its node gets nothing new, and keeps its work until it is lost. */
export interface NodeSilent {
  type: 'node.silent';
  cause: number;
  node: string;
  /** The seconds of silence that were allowed. */
  expiry: number;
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

export type NodeEvent =
  | NodeRegistered
  | NodeChanged
  | NodeAssigned
  | NodeDraining
  | NodeDrained
  | NodeRevived
  | NodeSilent
  | NodeLost
  | NodeRemoved
  | MaintenanceEvent;
