import {
  type ReadonlyVector,
  type Vector,
  addTo,
  leftOf,
  sumOf,
  unitsAt,
  zeroVector,
} from '#core/resources/vector';
import { accountOf } from './accounts';
import type { Cluster } from './cluster';

export function clusterTotal(state: Cluster): ReadonlyVector {
  if (state.total) return state.total;
  const sum = zeroVector();
  for (const { total } of state.partitions.values()) addTo(sum, total);
  return (state.total = sum);
}

export function clusterUsed(state: Cluster): Vector {
  const roots = [...state.partitions.values()].map((partition) => accountOf(partition, state.root));
  return sumOf(roots.map(({ used, countedHolds }) => leftOf(used, countedHolds)));
}

/** Per kind, the most that any running node has. */
export function largestNode(state: Cluster): ReadonlyVector {
  if (state.largestNode) return state.largestNode;
  const largest = zeroVector();
  for (const node of state.nodes.values()) {
    if (node.state !== 'running') continue;
    node.room.total.forEach((units, kind) => (largest[kind] = Math.max(units, unitsAt(largest, kind))));
  }
  return (state.largestNode = largest);
}
