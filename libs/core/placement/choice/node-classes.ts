import type { Node } from '#core/cluster/entities';
import { takesWork } from '#core/cluster/nodes';
import type { ReadonlyVector } from '#core/resources/vector';
import { closesAtMs } from '../rules/maintenance';

const maxMovesKept = 8192;

/**
 * Running nodes with equal capacity, free room and attributes. A policy scores them all alike, so it scores only
 * one.
 */
export interface NodeClass {
  readonly key: string;
  /** By kind, the most that is free on one node or, for a device, on one instance. */
  readonly maxFree: ReadonlyVector;
  /**
   * Its nodes' slots in the pool, highest first: the oldest node leaves most often, and removing from the end is
   * cheap. An emptied class is never reused.
   */
  readonly slots: number[];
  /** The part of a policy's score that is the same for every ask. `by` is the policy that computed it. */
  cachedScore: { by: object; value: number } | undefined;
}

function keyOf(node: Node): string {
  const { agent, attributes, features, runsFor } = node.description;
  const key = `${node.room.signature()}${JSON.stringify([agent, attributes, features, runsFor])}`;
  return node.maintenance ? key + closesAtMs(node) : key;
}

/** Where a slot is, or belongs, in a list with the highest first. */
function placeOf(slots: number[], slot: number): number {
  let [low, high] = [0, slots.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (slots[middle]! > slot) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A pool's nodes, grouped by equal capacity, free room and attributes. */
export class NodeClasses {
  readonly byKey = new Map<string, NodeClass>();
  readonly ofSlot: (NodeClass | undefined)[] = [];
  /**
   * A log of the slots that joined a class, from which rankings catch up. The first `movesDropped` entries have
   * been dropped.
   */
  moves: number[] = [];
  movesDropped = 0;
  /** For each slot, the number of its latest move. */
  readonly movedAt: number[] = [];
  private readonly dirty: Set<number>;
  private readonly hidden = new Set<number>();

  constructor(readonly nodes: readonly Node[]) {
    this.dirty = new Set(nodes.keys());
  }

  changed(slot: number): void {
    this.dirty.add(slot);
  }

  /** A hidden node is in no class, so no ranking chooses it. */
  setHidden(slot: number, hidden: boolean): void {
    if (hidden) this.hidden.add(slot);
    else this.hidden.delete(slot);
    this.changed(slot);
  }

  /** Puts the changed nodes in their new classes. Call before reading. */
  refresh(): void {
    for (const slot of this.dirty) {
      const node = this.nodes[slot]!;
      this.leave(slot);
      if (takesWork(node) && !this.hidden.has(slot)) this.join(slot, keyOf(node));
    }
    this.dirty.clear();
    if (this.moves.length < maxMovesKept) return;
    this.movesDropped += this.moves.length - maxMovesKept / 2;
    this.moves = this.moves.slice(-maxMovesKept / 2);
  }

  private leave(slot: number): void {
    const left = this.ofSlot[slot];
    this.ofSlot[slot] = undefined;
    left?.slots.splice(placeOf(left.slots, slot), 1);
    if (left?.slots.length === 0) this.byKey.delete(left.key);
  }

  private join(slot: number, key: string): void {
    let joined = this.byKey.get(key);
    if (!joined)
      this.byKey.set(
        key,
        (joined = { key, maxFree: this.nodes[slot]!.room.maxFree(), slots: [], cachedScore: undefined }),
      );
    joined.slots.splice(placeOf(joined.slots, slot), 0, slot);
    this.ofSlot[slot] = joined;
    this.movedAt[slot] = this.movesDropped + this.moves.push(slot) - 1;
  }
}
