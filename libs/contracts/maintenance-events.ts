import type { Origin } from './events';
import type { DeviceInstances } from './fields';

// Part of the stored format.

/** A window in which a node, or some of its devices, gets no work. It is known by the position of this event. */
export interface MaintenancePlanned {
  type: 'maintenance.planned';
  by: string;
  node: string;
  /** Absent: at once. The window then takes over a drain of the whole node that is under way. */
  startMs?: number;
  /** Absent: until an admin ends it. */
  untilMs?: number;
  reason?: string;
  /** Absent: the whole node. */
  devices?: DeviceInstances;
  /** For the drain with which it starts. */
  timeout?: number;
}

/** `cause` is the window. If that is for the whole node, and the node is not draining yet, `node.draining` follows. */
export interface MaintenanceStarted {
  type: 'maintenance.started';
  cause: number;
  node: string;
}

export type MaintenanceEnded = Origin & {
  type: 'maintenance.ended';
  node: string;
  window: number;
  reason: 'over' | 'cancelled' | 'replaced';
  /** As it was planned. */
  startMs?: number;
  /** The instances for which it ends. It goes on for any others. */
  devices?: DeviceInstances;
};

export type MaintenanceEvent = MaintenancePlanned | MaintenanceStarted | MaintenanceEnded;
