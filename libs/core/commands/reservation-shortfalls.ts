import { Refusal } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import { type Reservation, leadMsOf, usedIn } from '#core/cluster/reservations';
import { type PlanOf, fullPlans } from '#core/reservations/full-plan';
import { ReservationPlan } from '#core/reservations/plan';
import {
  type Shortfall,
  absenceGraceMs,
  formatAbsentNodes,
  shortfallMessage,
  shortfallsOf,
} from '#core/reservations/shortfalls';
import { endOccurrence } from './end-reservation';

/** What the leader remembers of a shortfall. A new leader starts afresh, so an outage of the services costs no grace. */
interface Wait {
  /** The reservation's last change. A later one starts a new wait. */
  changed: number;
  noticedMs: number;
  /** When it began to lack room, or will. */
  shortMs: number;
  triedMove: boolean;
  /** Its apps have been seen running in what room there is. */
  used: boolean;
}

/** Moves a reservation within its window, clear of all others but those in `ignored`. False if there is no place. */
function move(
  draft: Draft,
  reservation: Reservation,
  ignored: Set<Reservation>,
  planOf: PlanOf = (leaf) => new ReservationPlan(draft.state, leaf),
): boolean {
  const { state, nowMs } = draft;
  const { id, user, queuePath, changed: cause, offsetMs, definition: asked } = reservation;
  const plan = planOf(state.queues.get(queuePath)!);
  for (const other of state.reservations.values())
    if (other.queuePath === queuePath && other !== reservation && !ignored.has(other)) plan.add(other);
  const definition = {
    ...asked,
    arrivalMs: asked.arrivalMs + offsetMs,
    deadlineMs: asked.deadlineMs + offsetMs,
  };
  let slots: ReturnType<ReservationPlan['place']> = 'plan';
  try {
    slots = plan.place(user, definition, nowMs);
  } catch (error) {
    // A refusal means that the search passed a limit on its work, which counts as finding no place.
    if (!(error instanceof Refusal)) throw error;
  }
  if (typeof slots === 'string') return false;
  const { configVersion } = state;
  draft.emit({ type: 'reservation.updated', cause, reservation: id, configVersion, definition, slots });
  return true;
}

/** Decides what becomes of reservations for which their queue's guarantee has no room. */
export class ShortfallEnforcer {
  private waits = new Map<Reservation, Wait>();

  constructor(private readonly state: Cluster) {}

  /** Returns when it must be called again if nothing changes. */
  check(draft: Draft): number {
    const { state, nowMs } = draft;
    const shortfalls = shortfallsOf(state, nowMs);
    this.waits = new Map([...shortfalls].map(([one, { fromMs }]) => [one, this.waitOf(one, fromMs, nowMs)]));
    if (shortfalls.size === 0) return Infinity;
    const [absent, fullPlanOf] = [formatAbsentNodes(state, 'now or planned'), fullPlans(state)];
    const unplaced = new Set([...shortfalls].flatMap(([one, { cause }]) => (cause === 'shrunk' ? one : [])));
    const { seq } = state;
    let nextAtMs = Infinity;
    for (const [reservation, shortfall] of shortfalls) {
      const isShrunk = shortfall.cause === 'shrunk';
      // What was just decided may have made room for those that only wait for nodes.
      if (!isShrunk && state.seq !== seq) return nowMs;
      const wait = this.waits.get(reservation)!;
      const { moveAtMs, endAtMs } = this.deadlinesOf(reservation, shortfall, wait);
      const mayMove = moveAtMs <= nowMs && (!wait.triedMove || endAtMs <= nowMs);
      if (mayMove) wait.triedMove = true;
      unplaced.delete(reservation);
      if (mayMove && move(draft, reservation, unplaced, isShrunk ? fullPlanOf : undefined)) continue;
      if (endAtMs <= nowMs)
        endOccurrence(draft, reservation, shortfallMessage(reservation.queuePath, shortfall, absent));
      else nextAtMs = Math.min(nextAtMs, endAtMs, moveAtMs > nowMs ? moveAtMs : Infinity);
    }
    return state.seq === seq ? nextAtMs : nowMs;
  }

  private waitOf(reservation: Reservation, fromMs: number, nowMs: number): Wait {
    const { changed } = reservation;
    const wait = this.waits.get(reservation);
    const used = usedIn(reservation).some((units) => units > 0);
    if (wait?.changed !== changed)
      return { changed, noticedMs: nowMs, shortMs: fromMs, triedMove: false, used };
    return {
      ...wait,
      used: used || wait.used,
      shortMs: fromMs > nowMs ? fromMs : Math.min(fromMs, wait.shortMs),
    };
  }

  /** From when a reservation may be moved, and when its occurrence is given up. */
  private deadlinesOf(
    reservation: Reservation,
    { cause }: Shortfall,
    { noticedMs, shortMs, used }: Wait,
  ): { moveAtMs: number; endAtMs: number } {
    const recurs = reservation.definition.every !== undefined;
    const clearsAtMs = shortMs - leadMsOf(this.state);
    if (cause === 'shrunk')
      return { moveAtMs: reservation.state === 'booked' ? 0 : Infinity, endAtMs: recurs ? clearsAtMs : 0 };
    if (used) return { moveAtMs: Infinity, endAtMs: Infinity };
    // A move would change all later occurrences for the sake of one.
    const moveAtMs = recurs ? Infinity : Math.max(noticedMs + absenceGraceMs, clearsAtMs);
    return { moveAtMs, endAtMs: shortMs + absenceGraceMs };
  }
}
