import { Heap, type HeapItem } from './heap';

interface Entry<Item> extends HeapItem {
  item: Item;
  atMs: number;
  /** Breaks ties by position in the log. */
  rank: [number, number];
  heap: Heap<Entry<Item>>;
}

const isSooner = <Item>(a: Entry<Item>, b: Entry<Item>): boolean => a.atMs < b.atMs;

function precedes<Item>(a: Entry<Item>, b: Entry<Item>): boolean {
  return (a.atMs - b.atMs || a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1]) < 0;
}

/**
 * Items that fall due at a time, each at most once. Ties are broken only when their turn comes. Most items are removed
 * before that, so a burst of them with one time costs no sifting.
 */
export class DeadlineQueue<Item> {
  private readonly byTime = new Heap<Entry<Item>>(isSooner);
  private readonly ranked = new Heap<Entry<Item>>(precedes);
  private readonly entries = new Map<Item, Entry<Item>>();

  get nextAtMs(): number {
    return Math.min(this.byTime.first?.atMs ?? Infinity, this.ranked.first?.atMs ?? Infinity);
  }

  get first(): Item | undefined {
    const { byTime, ranked, nextAtMs } = this;
    for (let entry = byTime.first; entry?.atMs === nextAtMs; entry = byTime.first) {
      byTime.remove(entry);
      entry.heap = ranked;
      ranked.put(entry);
    }
    return ranked.first?.item;
  }

  has(item: Item): boolean {
    return this.entries.has(item);
  }

  set(item: Item, atMs: number, rank: [number, number]): void {
    this.remove(item);
    const entry = { item, atMs, rank, heap: this.byTime, heapIndex: -1 };
    this.entries.set(item, entry);
    this.byTime.put(entry);
  }

  remove(item: Item): void {
    const entry = this.entries.get(item);
    if (!entry) return;
    this.entries.delete(item);
    entry.heap.remove(entry);
  }

  takeDue(nowMs: number): Item | undefined {
    const item = this.nextAtMs <= nowMs ? this.first : undefined;
    if (item !== undefined) this.remove(item);
    return item;
  }
}
