import { limits } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, Queue } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { type MaintenanceWindow, hasStarted, startMsOf } from '#core/cluster/maintenance';
import { listInstances } from '#core/resources/instances';
import { Room } from '#core/resources/room';
import { type ReadonlyVector, leftOf } from '#core/resources/vector';
import type { Booking } from './bookings';
import { type Block, Skyline } from './skyline';

/** A window with no end lasts past any booking that can be made before it starts. */
const endlessMs = 2 * limits.bookingSeconds * 1000;

/** Plans have whole seconds. */
const fromMsOf = (window: MaintenanceWindow): number => Math.floor(startMsOf(window) / 1000) * 1000;
const toMsOf = (window: MaintenanceWindow): number =>
  Math.ceil((window.untilMs ?? startMsOf(window) + endlessMs) / 1000) * 1000;

function offeredDuring({ kinds }: Cluster, node: Node, windows: MaintenanceWindow[]): ReadonlyVector {
  if (windows.some(({ devices }) => !devices)) return [];
  const room = new Room();
  room.resize(node.description.capacity, kinds);
  room.restrict(
    windows.flatMap(({ devices }) => listInstances(devices)),
    [],
  );
  return room.total;
}

/** What planned windows take of all that a node offers now. Windows that overlap take it once. */
function lossesOf(state: Cluster, node: Node): Block[] {
  const started = node.maintenance!.filter(hasStarted);
  const planned = node.maintenance!.filter((window) => !hasStarted(window));
  const edges = [...new Set(planned.flatMap((window) => [fromMsOf(window), toMsOf(window)]))].sort(
    (a, b) => a - b,
  );
  return edges.slice(1).flatMap((endMs, place) => {
    const startMs = edges[place]!;
    const open = planned.filter((window) => fromMsOf(window) <= startMs && startMs < toMsOf(window));
    if (open.length === 0) return [];
    return {
      startMs,
      endMs,
      amount: leftOf(node.room.total, offeredDuring(state, node, [...started, ...open])),
    };
  });
}

/** What planned maintenance takes of a leaf's guarantee, as a booking that belongs to no user. Empty if it takes nothing. */
export function maintenanceGapsOf(state: Cluster, leaf: Queue): Booking[] {
  const present = state.partitions.get('')!;
  const losses = [...state.maintenance.nodes].flatMap((node) =>
    node.partition === present && node.state === 'running' ? lossesOf(state, node) : [],
  );
  if (losses.length === 0) return [];
  const account = accountOf(present, leaf);
  const lostByTotal = new Map<string, ReadonlyVector>();
  const { times, values } = Skyline.of(0, Infinity, present.total, losses, -1);
  const blocks = values.slice(0, -1).flatMap((total, place) => {
    const key = total.join();
    if (!lostByTotal.has(key)) {
      const partition: Partition = { ...present, total, entitlementCache: undefined };
      const [now, then] = [account, { ...account, partition }].map((one) => entitlementOf(one).guaranteed);
      lostByTotal.set(key, leftOf(now!, then!));
    }
    const amount = lostByTotal.get(key)!;
    return amount.some((units) => units > 0)
      ? { startMs: times[place]!, endMs: times[place + 1]!, amount }
      : [];
  });
  return blocks.length > 0 ? [{ user: '', blocks, offsetMs: 0, recurrence: undefined }] : [];
}
