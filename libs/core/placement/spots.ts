import type { Node } from '#core/cluster/entities';
import type { Room } from '#core/resources/room';
import type { Binding, Shape } from '#core/resources/shape';
import { type Requirements, matches } from './requirements';

/** A node, and the device instances on it. */
export interface Spot {
  node: Node;
  binding: Binding | undefined;
}

/** The same spot `count` times, or else once. */
export interface Spots extends Spot {
  count?: number;
}

/** Calls `read` with some holds or reserved rooms taken off their nodes, and then puts them back. */
export function withoutHeldRoom<Result>(
  kept: readonly (Spots & { shape: Shape })[],
  read: () => Result,
): Result {
  for (const { node, shape, binding, count = 1 } of kept) node.room.charge(shape, binding, -count);
  const result = read();
  for (const { node, shape, binding, count = 1 } of kept) node.room.charge(shape, binding, count);
  return result;
}

/** Spots for up to `max` containers at once, filling one node after the other. Each node is tried once. */
export function spotsOn(
  requirements: Requirements,
  nodes: Iterable<Node>,
  max: number,
  roomOf = (node: Node): Room => node.room,
): Spot[] {
  const { shape, counted } = requirements;
  const spots: Spot[] = [];
  const tried = new Set<Node>();
  for (const node of nodes) {
    if (tried.has(node) || !matches(requirements, node) || !roomOf(node).fits(shape, counted)) continue;
    tried.add(node);
    for (const room = roomOf(node).copy(); spots.length < max && room.fits(shape, counted);) {
      const binding = room.bind(shape);
      room.charge(shape, binding, 1);
      spots.push({ node, binding });
      if (requirements.onePerNode) break;
    }
    if (spots.length === max) break;
  }
  return spots;
}

/**
 * A bound on how many spots `spotsOn` finds, without making them. It is exact unless the shape has devices, of which
 * it sees only the sums.
 */
export function mostOn(
  requirements: Requirements,
  nodes: Iterable<Node>,
  max: number,
  roomOf = (node: Node): Room => node.room,
): number {
  const { counted } = requirements;
  let most = 0;
  for (const node of nodes) {
    if (!matches(requirements, node)) continue;
    const room = roomOf(node);
    let here = requirements.onePerNode ? 1 : max;
    for (let kind = 0; kind < counted.length; kind++)
      if (counted[kind]! > 0) here = Math.min(here, Math.floor(room.free(kind) / counted[kind]!));
    if ((most += Math.max(0, here)) >= max) return max;
  }
  return most;
}

/** How many spots `spotsOn` finds on these nodes, which must all differ. */
export function countOn(...search: Parameters<typeof spotsOn>): number {
  return search[0].shape.devices.length > 0 ? spotsOn(...search).length : mostOn(...search);
}

/** Whether containers of one shape fit on all these spots at once. */
export function fitAt({ shape, counted }: Requirements, spots: readonly Spots[]): boolean {
  let placed = 0;
  const fits = spots.every(({ node: { room }, binding, count = 1 }) => {
    if (count > 1) room.charge(shape, binding, count - 1);
    const fitsLast = room.fitsAt(shape, counted, binding);
    room.charge(shape, binding, 1);
    placed++;
    return fitsLast;
  });
  for (const { node, binding, count = 1 } of spots.slice(0, placed)) node.room.charge(shape, binding, -count);
  return fits;
}
