import type { Cluster } from '#core/cluster/cluster';
import type { Node, QueueAccount, Task } from '#core/cluster/entities';
import { onCardsWhere } from '#core/resources/cards';
import type { Room } from '#core/resources/room';
import type { Shape } from '#core/resources/shape';
import { type ReadonlyVector, sumOf } from '#core/resources/vector';
import { type Requirements, requirementsOf, roomOnceEmpty } from '../requirements';
import { type Spot, mostOn, spotsOn } from '../spots';
import { maxBelowAsk, overMax, overfills } from './queue-max';
import { overUserMaxToStart, userMaxBelowAsk } from './user-max';

// Where cards differ in size, what an ask counts for depends on where it lands. Limits are first checked for the
// least that it can take, and then here for the cards that it is offered.

/** Whether the limits allow so much more. */
export type Allowance = (more: ReadonlyVector) => boolean;

/** For containers that start now. Room borrowed in a shared partition is exempt from maxima. */
export function allowanceOf(
  state: Cluster,
  task: Task,
  leaf: QueueAccount,
  beside: 'all' | 'containers' | 'borrowed' = 'all',
): Allowance {
  return (more) =>
    !overfills(state, leaf.partition, more, 1) &&
    !overUserMaxToStart(state, task, more) &&
    (beside === 'borrowed' || !overMax(state, leaf, more, 1, beside));
}

export function takenAt(shape: Shape, spots: readonly Spot[]): ReadonlyVector {
  return sumOf(
    spots.map(({ node, binding }) => (shape.most ? node.room.taken(shape, binding) : shape).vector),
  );
}

/** The requirements for only those cards on which all the copies would be allowed. Undefined if there are none. */
export function onAllowedCards(
  requirements: Requirements,
  copies: number,
  allows: Allowance,
): Requirements | undefined {
  if (!requirements.shape.most) return requirements;
  const shape = onCardsWhere(requirements.shape, (vector) => allows(vector.map((units) => units * copies)));
  return shape && { ...requirements, shape };
}

/** The spots that `find` gives if they are allowed, and else those that it gives on allowed cards. */
export function allowedSpots(
  requirements: Requirements,
  allows: Allowance,
  find: (requirements: Requirements) => Spot[] | undefined,
): Spot[] {
  const spots = find(requirements) ?? [];
  if (!requirements.shape.most || spots.length === 0 || allows(takenAt(requirements.shape, spots)))
    return spots;
  const narrowed = onAllowedCards(requirements, spots.length, allows);
  return (narrowed && find(narrowed)) ?? [];
}

/** The nodes with room, first those on whose cards a container counts for least. */
function cheapestFirst(requirements: Requirements, nodes: Node[], roomOf?: (node: Node) => Room): Node[] {
  const { shape } = requirements;
  const costOf = (spot: Spot): number =>
    takenAt(shape, [spot]).reduce((sum, units, kind) => sum + (units && units / shape.most![kind]!), 0);
  return nodes
    .flatMap((node) => spotsOn(requirements, [node], 1, roomOf))
    .map((spot) => ({ node: spot.node, cost: costOf(spot) }))
    .sort((a, b) => a.cost - b.cost)
    .map(({ node }) => node);
}

/** Like `allowedSpots`, for a whole gang or none of it. It may need cards of several sizes to stay within the limits. */
export function allowedGangSpots(
  requirements: Requirements,
  allows: Allowance,
  nodes: Node[],
  count: number,
  roomOf?: (node: Node) => Room,
): Spot[] {
  if (mostOn(requirements, nodes, count, roomOf) < count) return [];
  const spots = allowedSpots(requirements, allows, (asked) => spotsOn(asked, nodes, count, roomOf));
  if (spots.length === count) return spots;
  if (!requirements.shape.most) return [];
  const cheapest = spotsOn(requirements, cheapestFirst(requirements, nodes, roomOf), count, roomOf);
  return cheapest.length === count && allows(takenAt(requirements.shape, cheapest)) ? cheapest : [];
}

/** Whether a gang would have room on these nodes, within its maxima, once all work had ended that is not stuck. */
export function gangCouldEverFit(
  state: Cluster,
  task: Task,
  nodes: Node[],
  requirements = requirementsOf(state, task),
): boolean {
  const allows: Allowance = (more) =>
    !maxBelowAsk(state, task.account!.leaf, more, 1) && !userMaxBelowAsk(state, task, more);
  const { pending, shape } = task;
  return shape.devices.length === 0
    ? mostOn(requirements, nodes, pending, roomOnceEmpty) === pending
    : allowedGangSpots(requirements, allows, nodes, pending, roomOnceEmpty).length > 0;
}
