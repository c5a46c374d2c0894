import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import {
  type Reservation,
  type ReservedRoom,
  type WantedRoom,
  nextChangeMsOf,
  nextSlotEndMsOf,
  roomWantedBy,
} from '#core/cluster/reservations';
import { runsOf } from '#core/cluster/runs';
import { deviceNodesLast } from '../choice/device-nodes';
import { isAsking } from '../diagnosis';
import { copiesOf } from '../gangs';
import { outlasting, requirementsFor, requirementsKey } from '../requirements';
import { allowedSpots } from '../rules/card-limit';
import { rangeOf } from '../rules/locality';
import { lastWindowBefore, maintainedLast, maintenanceKeyOf } from '../rules/maintenance';
import { overMax } from '../rules/queue-max';
import { hasQuotas } from '../rules/quota';
import { spotsOn } from '../spots';
import type { SchedulingStep } from '../step';
import { grantFromReservation } from './reserved-grant';

interface Quiet {
  changed: number;
  configVersion: number;
  untilMs: number;
  isIdle: boolean;
}

/** How many rooms one step reserves or releases, so that a commit can end between steps. */
const maxRoomsAtOnce = 1024;

/** How many more rooms of each shape a reservation should have. It is negative where it has too many. */
function missingOf({ rooms }: Reservation, { counts }: WantedRoom): Map<string, number> {
  const missing = new Map([...counts].map(([key, { count }]) => [key, count]));
  for (const { shape, count } of runsOf(rooms)) missing.set(shape.key, (missing.get(shape.key) ?? 0) - count);
  return missing;
}

/** The newest of the rooms that are too many, oldest first. */
function surplusOf({ rooms }: Reservation, missing: Map<string, number>): ReservedRoom[] {
  const left = new Map([...missing].filter(([, count]) => count < 0));
  const surplus: ReservedRoom[] = [];
  for (let place = rooms.length - 1; left.size > 0 && surplus.length < maxRoomsAtOnce; place--) {
    const { key } = rooms[place]!.shape;
    if (!left.has(key)) continue;
    surplus.push(rooms[place]!);
    if (left.set(key, left.get(key)! + 1).get(key) === 0) left.delete(key);
  }
  return surplus.reverse();
}

/**
 * Reserves room on nodes for each reservation from shortly before its start, and grants it to the reservation's
 * apps.
 */
export class ReservedRoomTracker {
  /** When it must next look at the reservations. `wake` sets it to zero after any change that may give it work. */
  nextAtMs = 0;
  /** Until when each reservation's slots give it nothing new to do, and whether it wants no room meanwhile. */
  private readonly quiet = new WeakMap<Reservation, Quiet>();

  constructor(
    private readonly state: Cluster,
    private readonly isEligible: (node: Node) => boolean,
  ) {}

  wake(): void {
    this.nextAtMs = 0;
  }

  next(nowMs: number): SchedulingStep | undefined {
    if (nowMs < this.nextAtMs) return undefined;
    let nextAtMs = Infinity;
    for (const reservation of this.state.reservations.values()) {
      const { isIdle, untilMs } = this.quietOf(reservation, nowMs);
      nextAtMs = Math.min(nextAtMs, untilMs);
      if (isIdle && reservation.rooms.length === 0) continue;
      const step = this.forApps(reservation, nowMs) ?? this.forRooms(reservation, nowMs);
      if (step) return step;
    }
    this.nextAtMs = nextAtMs;
    return undefined;
  }

  private quietOf(reservation: Reservation, nowMs: number): Quiet {
    const { state } = this;
    const [{ changed }, { configVersion }, known] = [reservation, state, this.quiet.get(reservation)];
    if (known?.changed === changed && known.configVersion === configVersion && nowMs < known.untilMs)
      return known;
    const isIdle = roomWantedBy(state, reservation, nowMs).counts.size === 0;
    const quiet = { changed, configVersion, untilMs: nextChangeMsOf(state, reservation, nowMs), isIdle };
    this.quiet.set(reservation, quiet);
    return quiet;
  }

  private forApps(reservation: Reservation, nowMs: number): SchedulingStep | undefined {
    if (reservation.rooms.length === 0 || reservation.state === 'booked') return undefined;
    const { state } = this;
    const waiting = [...reservation.apps].filter(({ pending }) => pending > 0);
    const tried = new Set<string>();
    for (const app of waiting.sort((a, b) => b.priority - a.priority || a.seq - b.seq)) {
      for (const task of app.tasks.filter(isAsking)) {
        const { range } = rangeOf(state.config, task, nowMs);
        const own = task.holds[0]?.seq ?? (task === app.master || hasQuotas(app.queue!) ? app.user : '');
        const key = `${own} ${task.record.partition} ${copiesOf(task)} ${range} ${requirementsKey(task)}${maintenanceKeyOf(state, task, nowMs)}`;
        if (tried.has(key)) continue;
        tried.add(key);
        const step = grantFromReservation(state, reservation, task, nowMs);
        if (step) return step;
      }
    }
    return undefined;
  }

  private forRooms(reservation: Reservation, nowMs: number): SchedulingStep | undefined {
    const { state } = this;
    const wanted = roomWantedBy(state, reservation, nowMs);
    const missingByShape = missingOf(reservation, wanted);
    const surplus = surplusOf(reservation, missingByShape);
    if (surplus.length > 0) return { kind: 'release', rooms: surplus };
    const partition = state.partitions.get('')!;
    for (const { shape } of wanted.counts.values()) {
      let missing = Math.min(missingByShape.get(shape.key)!, maxRoomsAtOnce);
      if (missing === 0) continue;
      const leaf = accountOf(partition, state.queues.get(reservation.queuePath)!);
      while (missing > 0 && overMax(state, leaf, shape.vector, missing)) missing >>= 1;
      const nodes = [...state.nodes.values()].filter(
        (node) => node.partition === partition && this.isEligible(node),
      );
      const spots = allowedSpots(
        outlasting(
          requirementsFor(state, shape),
          lastWindowBefore(state, nextSlotEndMsOf(state, reservation, nowMs)),
        ),
        (more) => !overMax(state, leaf, more),
        (asked) =>
          missing > 0 ? spotsOn(asked, deviceNodesLast(maintainedLast(nodes), shape), missing) : [],
      );
      if (spots.length > 0) return { kind: 'reserve', reservation, shape, spots };
    }
    return undefined;
  }
}
