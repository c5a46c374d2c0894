import type { Amounts } from '#contracts';
import { listInstances } from '#core/resources/instances';
import { Room } from '#core/resources/room';
import type { Cluster } from './cluster';
import type { Node } from './entities';
import { hasStarted, startMsOf } from './maintenance';

/** A node's `formerCapacity` once it offers `capacity`. */
export function formerCapacityAfter(node: Node, capacity: Amounts): Amounts | undefined {
  const missing = Object.entries(node.formerCapacity ?? node.description.capacity).filter(
    ([key, amount]) => amount > (Object.hasOwn(capacity, key) ? capacity[key]! : 0),
  );
  return missing.length > 0 ? { ...capacity, ...Object.fromEntries(missing) } : undefined;
}

/** Sets a node's room to what it offers, less what maintenance takes of its devices. */
export function sizeRoom({ kinds }: Cluster, { room, description, maintenance }: Node): void {
  room.resize(description.capacity, kinds);
  if (!maintenance?.some(({ devices }) => devices)) return;
  room.restrict(
    maintenance.filter(hasStarted).flatMap(({ devices }) => listInstances(devices)),
    maintenance
      .filter((window) => !hasStarted(window))
      .flatMap((window) => listInstances(window.devices).map((one) => ({ ...one, atMs: startMsOf(window) }))),
  );
}

/** A room whose size is what a node would offer with all that it ever had. */
export function fullRoomOf({ kinds }: Cluster, node: Node): Room {
  if (!node.formerCapacity && !node.maintenance) return node.room;
  const room = new Room();
  room.resize(node.formerCapacity ?? node.description.capacity, kinds);
  return room;
}
