import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { hasStarted } from '#core/cluster/maintenance';
import { type Reservation, endOf, startOf } from '#core/cluster/reservations';
import { type PlanOf, fullPlans } from './full-plan';
import { ReservationPlan } from './plan';
import { Recurrence } from './recurrence';

const hourSeconds = 3600;

/** How long a reservation that is due waits for absent nodes. It covers a reboot. */
export const absenceGraceMs = 15 * 60_000;

/** A reservation for which its queue's guarantee has no room, beside earlier ones. */
export interface Shortfall {
  /** `absence` if it would fit were all nodes back in full. Otherwise an admin has shrunk the guarantee. */
  cause: 'absence' | 'shrunk';
  /** The first moment without room, now at the earliest. */
  fromMs: number;
}

/** How far ahead a reservation is checked against its queue's guarantee. */
export function enforcementMsOf(state: Cluster, { queuePath }: Reservation): number {
  return (state.queues.get(queuePath)!.settings.written.reservations?.enforcement ?? hourSeconds) * 1000;
}

/** The default partition's nodes that are unhealthy, lost or drained, or offer less than they did. */
function absentNodes(state: Cluster, when: 'now' | 'now or planned'): Node[] {
  const isMaintained = ({ maintenance }: Node): boolean =>
    maintenance !== undefined && (when !== 'now' || maintenance.some(hasStarted));
  return [...state.partitions.get('')!.nodes]
    .filter((node) => node.state !== 'running' || node.formerCapacity || isMaintained(node))
    .sort((a, b) => a.seq - b.seq);
}

/** Earlier reservations keep their place. Gives the others, each with its first moment without room. */
function displacedAmong(
  state: Cluster,
  reservations: Iterable<Reservation>,
  nowMs: number,
  planOf: PlanOf = (leaf) => new ReservationPlan(state, leaf),
  untilMs?: number,
): Map<Reservation, number> {
  const byQueue = new Map<string, Reservation[]>();
  for (const one of reservations) {
    if (!byQueue.has(one.queuePath)) byQueue.set(one.queuePath, []);
    byQueue.get(one.queuePath)!.push(one);
  }
  const displaced = new Map<Reservation, number>();
  for (const [path, all] of byQueue) {
    const plan = planOf(state.queues.get(path)!);
    const toMs = untilMs ?? nowMs + enforcementMsOf(state, all[0]!) + 1;
    if (plan.surelyHolds(all, nowMs, toMs)) continue;
    for (const reservation of all) {
      const fromMs = plan.firstShortMs(reservation, nowMs, toMs);
      if (fromMs === undefined) plan.add(reservation);
      else displaced.set(reservation, fromMs);
    }
  }
  return displaced;
}

/** The reservations that lack room within their `enforcement` period. Those of a shrunk guarantee come first. */
export function shortfallsOf(state: Cluster, nowMs: number): Map<Reservation, Shortfall> {
  const all = [...state.reservations.values()];
  const shortfalls = new Map<Reservation, Shortfall>();
  if (displacedAmong(state, all, nowMs).size === 0) return shortfalls;
  for (const [reservation, fromMs] of displacedAmong(state, all, nowMs, fullPlans(state)))
    shortfalls.set(reservation, { cause: 'shrunk', fromMs });
  const rest = all.filter((reservation) => !shortfalls.has(reservation));
  for (const [reservation, fromMs] of displacedAmong(state, rest, nowMs))
    shortfalls.set(reservation, { cause: 'absence', fromMs });
  return shortfalls;
}

/** The reservations that lack room between two times, and from when. Of one that recurs, the first occurrence there counts. */
export function shortBetween(state: Cluster, fromMs: number, toMs: number): Map<Reservation, number> {
  const then = [...state.reservations.values()].flatMap((one) => {
    if (endOf(one) > fromMs) return one;
    const [firstStartMs, firstEndMs] = [startOf(one) - one.offsetMs, endOf(one) - one.offsetMs];
    const offsetMs = Recurrence.of(one.definition)?.offsetFrom(firstStartMs, fromMs - firstEndMs + 1);
    return offsetMs === undefined ? [] : { ...one, offsetMs };
  });
  return displacedAmong(state, then, fromMs, undefined, toMs);
}

/** Such as `n1, n2, n3 and 4 more`. Empty if no node is absent. */
export function formatAbsentNodes(state: Cluster, when: 'now' | 'now or planned' = 'now'): string {
  const ids = absentNodes(state, when).map(({ id }) => id);
  return ids.slice(0, 3).join(', ') + (ids.length > 3 ? ` and ${ids.length - 3} more` : '');
}

export function shortfallMessage(queuePath: string, { cause }: Shortfall, absent: string): string {
  return cause === 'shrunk'
    ? `The guarantee of ${queuePath} has shrunk, and earlier reservations take what is left.`
    : `The guarantee of ${queuePath} has no room for it while nodes are away or offer less (${absent}).`;
}
