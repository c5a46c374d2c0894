import type { Cluster } from '#core/cluster/cluster';
import type { Hold, Node, Task } from '#core/cluster/entities';
import type { Reservation, ReservedRoom } from '#core/cluster/reservations';
import { nodesOf, runsOf } from '#core/cluster/runs';
import { addTo, sumOf, unitsAt } from '#core/resources/vector';
import { deviceNodesLast } from '../choice/device-nodes';
import { copiesOf, grantsOn, withHoldSets } from '../gangs';
import { type Requirements, requirementsOf } from '../requirements';
import { allowanceOf, allowedSpots } from '../rules/card-limit';
import { nodeFiltersOf, rangeOf } from '../rules/locality';
import { masterLimitOnPlacement } from '../rules/master-limit';
import { overMax, overfills } from '../rules/queue-max';
import { quotaAgainst } from '../rules/quota';
import { type Spot, mostOn, spotsOn, withoutHeldRoom } from '../spots';
import type { SchedulingStep } from '../step';
import { inTheWay } from './in-the-way';

/** How many containers a node's reserved rooms cover, together with what nobody holds there. */
function coveredOn(node: Node, { counted }: Requirements, reservation: Reservation): number {
  const reserved = sumOf([]);
  for (const { first, shape, count } of runsOf(node.reserved))
    if (first.reservation === reservation) addTo(reserved, shape.vector, count);
  const available = (kind: number): number => unitsAt(reserved, kind) + Math.max(0, node.room.free(kind));
  return Math.min(
    ...counted.map((units, kind) => (units > 0 ? Math.floor(available(kind) / units) : Infinity)),
  );
}

/** Spots on reserved room, whatever holds lie over it. What those have collected beside it is left to them. */
function spotsUnder(
  holds: Hold[],
  requirements: Requirements,
  nodes: Node[],
  reservation: Reservation,
  copies: number,
): Spot[] {
  const covered = nodes.map((node) => ({ node, count: coveredOn(node, requirements, reservation) }));
  return withoutHeldRoom([...runsOf(reservation.rooms), ...holds], () => {
    const spots: Spot[] = [];
    for (const { node, count } of covered)
      spots.push(...spotsOn(requirements, [node], Math.min(count, copies - spots.length)));
    return spots;
  });
}

/** The ordinary holds of other tasks on the nodes of some rooms, oldest first on each. */
export function holdsOver(rooms: ReservedRoom[], task: Task): Hold[] {
  return nodesOf(rooms).flatMap(({ holds }) => holds.filter((hold) => !hold.claim && hold.task !== task));
}

/** A grant on room that is reserved for the task's reservation. Neither the user limit nor ordinary holds stop it, but a quota does. */
export function grantFromReservation(
  state: Cluster,
  reservation: Reservation,
  task: Task,
  nowMs: number,
): SchedulingStep | undefined {
  const { rooms } = reservation;
  const { leaf } = task.account!;
  const copies = copiesOf(task);
  if (
    leaf.partition.name !== '' ||
    quotaAgainst(state, task) ||
    masterLimitOnPlacement(state, task) ||
    overMax(state, leaf, task.shape.vector, copies, 'containers')
  )
    return undefined;
  if (overfills(state, leaf.partition, task.shape.vector, copies)) return undefined;
  const filters = nodeFiltersOf(task, rangeOf(state.config, task, nowMs).range, state.nodes.values());
  const inRange = nodesOf(rooms).filter((node) => filters.some((isInRange) => isInRange(node)));
  const nodes = deviceNodesLast(inRange, task.shape);
  const [requirements, own, reserved] = [
    requirementsOf(state, task, nowMs),
    runsOf(task.holds),
    runsOf(rooms),
  ];
  let passed: Hold[] = [];
  const spots = allowedSpots(requirements, allowanceOf(state, task, leaf, 'containers'), (asked) =>
    withoutHeldRoom(own, () => {
      const clear = withoutHeldRoom(reserved, () =>
        mostOn(asked, nodes, copies) < copies ? [] : spotsOn(asked, nodes, copies),
      );
      passed = clear.length < copies ? holdsOver(rooms, task) : [];
      return passed.length > 0 ? spotsUnder(passed, asked, nodes, reservation, copies) : clear;
    }),
  );
  if (spots.length < copies) return undefined;
  // Try first to keep the rooms whose victims still run, since those rooms are not free yet.
  const byVictims =
    state.warned.size === 0
      ? rooms
      : rooms.toSorted((a, b) => (b.claim?.victims.size ?? 0) - (a.claim?.victims.size ?? 0));
  const yielding =
    passed.length === 0
      ? []
      : withoutHeldRoom([...own, ...reserved], () => inTheWay(requirements, spots, passed));
  const used = withoutHeldRoom([...own, ...yielding], () => inTheWay(requirements, spots, byVictims));
  const grant = { ...grantsOn(task, spots), yielding: withHoldSets(yielding) };
  return { kind: 'use-reserved-room', rooms: used, grant };
}
