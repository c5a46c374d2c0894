import type { Amounts } from './fields';

// Part of the stored format.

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

export interface NodeDraining {
  type: 'node.draining';
  by: string;
  node: string;
  /** Seconds from the start of the drain until what still runs is ended. Absent: no limit. */
  timeout?: number;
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
  | NodeLost
  | NodeRemoved;
