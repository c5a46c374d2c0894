import type { Node } from '#core/cluster/entities';
import { Heap } from '#core/collections/heap';
import type { ResourceNeed } from '#core/resources/shape';
import { memoryKind, vcoresKind } from '#core/resources/vector';
import { type Requirements, hasRoom } from '../requirements';
import type { NodeFilter } from '../rules/locality';
import { isClosedTo } from '../rules/one-per-node';
import { hasOtherDevice } from './device-nodes';
import type { NodeClass, NodeClasses } from './node-classes';
import type { PlacementPolicy } from './policy';

/** A class that has room, with the slot of its oldest suitable node. That node may have left the class since. */
interface Entry {
  readonly nodeClass: NodeClass;
  /** 1 if its nodes have a device that the ask does not use, and else 0. */
  readonly otherDevice: number;
  readonly score: number;
  slot: number;
  heapIndex: number;
}

const slack = 64;

/**
 * The node classes, sorted for one kind of ask: those with a device that it does not use last, and then by one
 * policy's score. Each class is scored once, and after that only changed nodes are looked at.
 */
export class NodeRanking {
  private readonly heap = new Heap<Entry>(
    (a, b) => (a.otherDevice - b.otherDevice || a.score - b.score || a.slot - b.slot) < 0,
  );
  private readonly entries = new Map<NodeClass, Entry>();
  private movesSeen = -1;
  /**
   * The requirements that can be tested once for a class. `suits` tests the rest, which depend on a node's id or
   * rack.
   */
  private readonly ofClass: Requirements;
  private readonly suits: NodeFilter;
  /** Compared with a class's `maxFree`, which rules out most classes without looking at a node. */
  private readonly needs: ResourceNeed[];

  constructor(
    readonly classes: NodeClasses,
    readonly policy: PlacementPolicy,
    requirements: Requirements,
    isInRange: NodeFilter,
  ) {
    this.ofClass = { ...requirements, avoid: undefined, apart: undefined };
    const { shape, counted, avoid, apart } = requirements;
    this.needs = [
      ...shape.devices.flatMap(({ unpinned, needs }) => (unpinned > 0 ? needs : [])),
      ...[memoryKind, vcoresKind].map((kind) => ({ kind, units: counted[kind]! })),
    ].filter(({ units }) => units > 0);
    this.suits = (node): boolean =>
      !avoid?.has(node.id) && isInRange(node) && !(apart && isClosedTo(apart, node));
  }

  best(): Node | undefined {
    this.catchUp();
    const { nodes, ofSlot } = this.classes;
    for (let entry = this.heap.first; entry; entry = this.heap.first) {
      const { slot } = entry;
      if (ofSlot[slot] === entry.nodeClass && this.suits(nodes[slot]!)) return nodes[slot];
      const next = this.oldestIn(entry.nodeClass);
      if (next === undefined) {
        this.drop(entry);
      } else {
        entry.slot = next;
        this.heap.put(entry);
      }
    }
    return undefined;
  }

  private catchUp(): void {
    const { nodes, byKey, ofSlot, moves, movesDropped, movedAt } = this.classes;
    const movesEver = movesDropped + moves.length;
    if (this.movesSeen < movesDropped || movesEver - this.movesSeen > byKey.size) {
      for (const nodeClass of byKey.values()) {
        const slot = this.hasRoomIn(nodeClass) ? this.oldestIn(nodeClass) : undefined;
        if (slot !== undefined) this.offer(nodeClass, slot);
      }
    } else {
      for (let move = this.movesSeen; move < movesEver; move++) {
        const slot = moves[move - movesDropped]!;
        const nodeClass = movedAt[slot] === move && ofSlot[slot];
        if (nodeClass && this.hasRoomIn(nodeClass) && this.suits(nodes[slot]!)) this.offer(nodeClass, slot);
      }
    }
    this.movesSeen = movesEver;
    if (this.entries.size <= 2 * byKey.size + slack) return;
    for (const entry of this.entries.values()) if (entry.nodeClass.slots.length === 0) this.drop(entry);
  }

  private hasRoomIn({ maxFree, slots }: NodeClass): boolean {
    for (const { kind, units } of this.needs) if ((maxFree[kind] ?? 0) < units) return false;
    return hasRoom(this.ofClass, this.classes.nodes[slots[0]!]!);
  }

  private oldestIn({ slots }: NodeClass): number | undefined {
    return slots.findLast((slot) => this.suits(this.classes.nodes[slot]!));
  }

  private offer(nodeClass: NodeClass, slot: number): void {
    let entry = this.entries.get(nodeClass);
    if (entry && entry.slot <= slot) return;
    if (entry) {
      entry.slot = slot;
    } else {
      const [node, { shape }] = [this.classes.nodes[slot]!, this.ofClass];
      const otherDevice = Number(hasOtherDevice(node, shape));
      const score = this.policy.score(node, shape, nodeClass);
      this.entries.set(nodeClass, (entry = { nodeClass, otherDevice, score, slot, heapIndex: -1 }));
    }
    this.heap.put(entry);
  }

  private drop(entry: Entry): void {
    this.heap.remove(entry);
    this.entries.delete(entry.nodeClass);
  }
}
