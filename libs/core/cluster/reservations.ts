import type { ReservationDefinition, Slot } from '#contracts';
import type { Binding, Shape } from '#core/resources/shape';
import { type ReadonlyVector, type Vector, addTo, memoryKind, sumOf, unitsAt } from '#core/resources/vector';
import type { PreemptionClaim } from './claims';
import type { Cluster } from './cluster';
import type { QueueAccount, App, Node } from './entities';

/** Capacity that is booked in advance, in the default partition. */
export interface Reservation {
  readonly id: string;
  readonly seq: number;
  changed: number;
  readonly user: string;
  readonly queuePath: string;
  /** The definition at its creation, to tell a repeated request from a conflicting one. */
  readonly created: ReservationDefinition;
  definition: ReservationDefinition;
  slots: Slot[];
  /** How much later than its slots the present or next occurrence is. */
  offsetMs: number;
  state: 'booked' | 'started' | 'expired' | 'deleted' | 'cancelled';
  message: string | undefined;
  /** The apps that run in it and have not closed, in no order. */
  readonly apps: Set<App>;
  /** Oldest first. */
  readonly rooms: ReservedRoom[];
}

/** Room for one container, kept on a node for a reservation. */
export interface ReservedRoom {
  readonly seq: number;
  readonly reservation: Reservation;
  readonly node: Node;
  readonly leaf: QueueAccount;
  readonly shape: Shape;
  readonly binding: Binding | undefined;
  readonly sinceMs: number;
  readonly claim: PreemptionClaim | undefined;
}

export function startOf({ slots, offsetMs }: Reservation): number {
  return slots.reduce((first, { startMs }) => Math.min(first, startMs), Infinity) + offsetMs;
}

export function endOf({ slots, offsetMs }: Reservation): number {
  return slots.reduce((last, { endMs }) => Math.max(last, endMs), 0) + offsetMs;
}

function slotsAt({ slots, offsetMs }: Reservation, atMs: number): Slot[] {
  return slots.filter(({ startMs, endMs }) => startMs + offsetMs <= atMs && atMs < endMs + offsetMs);
}

export function bookedAt(state: Cluster, reservation: Reservation, atMs: number): Vector {
  const booked = sumOf([]);
  for (const { resources, devices, count } of slotsAt(reservation, atMs)) {
    const { most, vector } = state.shapeOf(resources, devices);
    addTo(booked, most ?? vector, count);
  }
  return booked;
}

export function usedIn({ apps }: Reservation): Vector {
  return sumOf([...apps].map(({ used }) => used));
}

/**
 * How long before a slot its room is cleared. Victims then get their whole grace, whenever the planning round
 * falls.
 */
export function leadMsOf({ config: { preemption } }: Cluster): number {
  return (preemption.grace + 2 * preemption.interval) * 1000;
}

/** The next time at which the result of `roomWantedBy` changes by time alone. */
export function nextChangeMsOf(state: Cluster, { slots, offsetMs }: Reservation, nowMs: number): number {
  const turns = slots.flatMap(({ startMs, endMs }) => [startMs - leadMsOf(state), startMs, endMs]);
  return turns.reduce(
    (next, atMs) => (atMs + offsetMs > nowMs ? Math.min(next, atMs + offsetMs) : next),
    Infinity,
  );
}

export interface WantedRoom {
  /** When the room is due. */
  atMs: number;
  /** By shape, for how many containers room should be reserved, beyond what the reservation's apps already use. */
  counts: Map<string, { shape: Shape; count: number }>;
}

function coveredBy({ calculator }: Cluster, used: ReadonlyVector, size: ReadonlyVector): number {
  return Math.max(
    ...calculator.mapKinds(size, (kind) => size[kind]! && Math.ceil(unitsAt(used, kind) / size[kind])),
  );
}

/** The room that a reservation should have ready: for now, or for the largest slot start within `leadMsOf`. */
export function roomWantedBy(state: Cluster, reservation: Reservation, nowMs: number): WantedRoom {
  const soon = reservation.slots
    .map(({ startMs }) => startMs + reservation.offsetMs)
    .filter((startMs) => startMs > nowMs && startMs <= nowMs + leadMsOf(state))
    .sort((a, b) => a - b);
  const sizeAt = (atMs: number): number => bookedAt(state, reservation, atMs)[memoryKind]!;
  const atMs = soon.reduce((best, startMs) => (sizeAt(startMs) > sizeAt(best) ? startMs : best), nowMs);
  const used = usedIn(reservation);
  const counts: WantedRoom['counts'] = new Map();
  for (const { resources, devices, count } of slotsAt(reservation, atMs)) {
    const shape = state.shapeOf(resources, devices);
    const covered = Math.min(count, Math.max(0, coveredBy(state, used, (shape.asked ?? shape).vector)));
    addTo(used, shape.vector, -covered);
    counts.set(shape.key, { shape, count: count - covered + (counts.get(shape.key)?.count ?? 0) });
  }
  return { atMs, counts };
}

export function roomsOf({ rooms }: Reservation, { key }: Shape): ReservedRoom[] {
  return rooms.filter(({ shape }) => shape.key === key);
}

/** When the first of the slots for which a reservation wants room now will end. */
export function nextSlotEndMsOf(state: Cluster, { slots, offsetMs }: Reservation, nowMs: number): number {
  const dueMs = nowMs + leadMsOf(state);
  return slots.reduce(
    (first, { startMs, endMs }) =>
      startMs + offsetMs <= dueMs && endMs + offsetMs > nowMs ? Math.min(first, endMs + offsetMs) : first,
    Infinity,
  );
}
