import type { Origin } from './events';
import type { Amounts } from './fields';

// Part of the stored format. Times are milliseconds since 1970.

/** `count` containers of one size, from `startMs` up to but not including `endMs`. */
export interface Slot {
  startMs: number;
  endMs: number;
  resources: Amounts;
  devices?: string[];
  count: number;
}

export interface Stage {
  /** The resources as they were asked for, if defaults or rounding changed them. */
  asked?: Amounts;
  resources: Amounts;
  devices?: string[];
  count: number;
  /** How many of its containers must run at the same time. */
  gang?: number;
  /** Seconds. */
  duration: number;
  fallbackResources?: Amounts;
}

/** What was asked for. */
export interface ReservationDefinition {
  arrivalMs: number;
  deadlineMs: number;
  stages: Stage[];
  interpreter?: 'any' | 'all' | 'order' | 'order-no-gap';
  /** Absent: as early as it can be. */
  prefer?: 'late';
  /** Seconds between occurrences. */
  every?: number;
  /** The IANA zone by whose clocks `every` is counted. Absent: it is elapsed time. */
  timeZone?: string;
}

export interface ReservationCreated {
  type: 'reservation.created';
  by: string;
  reservation: string;
  askedQueue: string;
  queue: string;
  configVersion: number;
  definition: ReservationDefinition;
  /** The slots of the first occurrence. */
  slots: Slot[];
}

/**
 * Changed by its owner, or planned again by the scheduler. It counts as not started until the next
 * `reservation.started`.
 */
export type ReservationUpdated = Origin & {
  type: 'reservation.updated';
  reservation: string;
  configVersion: number;
  definition: ReservationDefinition;
  slots: Slot[];
};

/** An occurrence begins, and the reservation's apps may ask. */
export interface ReservationStarted {
  type: 'reservation.started';
  cause: number;
  reservation: string;
}

/** An occurrence is over, and another will come. The reservation's live apps go on as ordinary apps. */
export interface ReservationRecurred {
  type: 'reservation.recurred';
  cause: number;
  reservation: string;
  /** How much later than its slots the next occurrence is. */
  offsetMs: number;
  /** Why the occurrence was given up before its end, if it was. */
  skipped?: string;
}

/** The reservation is over, with no further occurrence. Its live apps go on as ordinary apps. */
export type ReservationEnded = Origin & {
  type: 'reservation.ended';
  reservation: string;
  reason: 'expired' | 'deleted' | 'cancelled';
  message?: string;
};

/** Room on a node is kept for a reservation. It also ends with any change of its node or its reservation. */
export interface RoomReserved {
  type: 'room.reserved';
  /** The reservation's last change, or the acceptance of a preemption that clears the room. */
  cause: number;
  reservation: string;
  node: string;
  resources: Amounts;
  devices?: Record<string, number[]>;
}

export interface RoomReleased {
  type: 'room.released';
  /** The position of the `room.reserved`. */
  cause: number;
  reservation: string;
  node: string;
  reason: 'used' | 'unwanted';
}

export type ReservationEvent =
  | ReservationCreated
  | ReservationUpdated
  | ReservationStarted
  | ReservationRecurred
  | ReservationEnded
  | RoomReserved
  | RoomReleased;
