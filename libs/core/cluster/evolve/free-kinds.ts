import type { Amounts, TaskRecord } from '#contracts';
import { limits } from '#contracts/wire';
import { identitiesIn, identityOf } from '#core/resources/kinds';
import type { Cluster } from '../cluster';
import { invalidateEntitlements } from '../entitlement';
import { forgetPastUsageOf } from '../past-usage';

type Size = Pick<TaskRecord, 'resources' | 'devices'>;

/** Counts the names in a node's capacity into (1) or out of (-1) those on offer. */
export function countOffered(state: Cluster, capacity: Amounts, sign: 1 | -1): void {
  for (const identity of identitiesIn(capacity)) state.offeredKinds.add(identity, sign);
}

/** The indexes that no node, app or reservation in memory names. A device's share and memory imply each other. */
function unusedIndexes(state: Cluster): number[] {
  const used = new Set(['memory', 'vcores', ...state.offeredKinds.keys(), ...state.askedKinds.keys()]);
  for (const { definition } of [...state.reservations.values(), ...state.pastReservations.values()]) {
    for (const { resources, devices } of definition.stages)
      for (const identity of identitiesIn(resources, devices)) used.add(identity);
  }
  for (const { device } of state.kinds.list.filter((kind) => used.has(identityOf(kind)))) {
    if (device === undefined) continue;
    for (const name of [device, `${device}.memory`]) used.add(identityOf({ name, device }));
  }
  return state.kinds.list.flatMap((kind, index) => (used.has(identityOf(kind)) ? [] : [index]));
}

function freeUnusedKinds(state: Cluster): void {
  const { kinds } = state;
  const indexes = unusedIndexes(state);
  kinds.free(indexes);
  const isKnown = ({ resources, devices = [] }: Size): boolean =>
    kinds.unseenIn(resources, devices).length === 0;
  state.forgetShapes();
  state.mix.keepOnly(isKnown);
  for (const node of state.nodes.values()) {
    if (!node.formerCapacity) continue;
    const kept = Object.entries(node.formerCapacity).filter(([key]) => isKnown({ resources: { [key]: 1 } }));
    node.formerCapacity = Object.fromEntries(kept);
  }
  forgetPastUsageOf(state, indexes);
  for (const partition of state.partitions.values()) invalidateEntitlements(partition);
  for (const watcher of state.watchers) watcher.configured?.('shapes');
}

/**
 * Call before an event changes anything. If the table has no room for the names in these sizes, frees all that are
 * out of use. A log that never fills the table thus keeps every index.
 */
export function makeRoomForKinds(state: Cluster, sizes: readonly Size[]): void {
  const { kinds } = state;
  let unseen: Set<string> | undefined;
  for (const { resources, devices } of sizes) {
    for (const identity of identitiesIn(resources, devices))
      if (!kinds.has(identity)) (unseen ??= new Set()).add(identity);
  }
  if (unseen && kinds.size + unseen.size > limits.kinds) freeUnusedKinds(state);
}
