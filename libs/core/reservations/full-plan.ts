import { accountOf } from '#core/cluster/accounts';
import { CardCount } from '#core/cluster/card-count';
import type { Cluster } from '#core/cluster/cluster';
import type { Partition, Queue } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { fullRoomOf } from '#core/cluster/node-size';
import { type CardSizes, withImplied } from '#core/resources/cards';
import { sumOf, unitsAt } from '#core/resources/vector';
import { ReservationPlan, type SizeOf } from './plan';

/** Gives a leaf's plan, as yet without bookings. */
export type PlanOf = (leaf: Queue) => ReservationPlan;

/**
 * A booking counts what it implies on the card where that is least. Half a GPU is 20 GiB while there is a card of 40,
 * and must not become 40 GiB while only cards of 80 are left.
 */
function fullCardSizes(state: Cluster): CardSizes {
  const cards = new CardCount();
  for (const node of state.nodes.values())
    for (const room of new Set([node.room, fullRoomOf(state, node)])) cards.add(room, state.kinds, 1);
  return cards.sizes();
}

/** The plans as they would be with all absent nodes back: with their part of each guarantee, and with their cards. */
export function fullPlans(state: Cluster): PlanOf {
  const present = state.partitions.get('')!;
  const total = sumOf([...present.nodes].map((node) => fullRoomOf(state, node).total));
  const partition: Partition = { ...present, total, entitlementCache: undefined };
  let cardSizes: CardSizes | undefined;
  const sizeOf: SizeOf = ({ resources, devices }) => {
    const shape = state.shapeOf(resources, devices);
    if (shape.devices.length === 0) return shape;
    return withImplied(shape, (cardSizes ??= fullCardSizes(state)), state.kinds);
  };
  return (leaf) => {
    const account = accountOf(present, leaf);
    const [now, full] = [account, { ...account, partition }].map((one) => entitlementOf(one).guaranteed);
    const capacity = full!.map((units, kind) => Math.max(units, unitsAt(now!, kind)));
    return new ReservationPlan(state, leaf, { sizeOf, capacity });
  };
}
