export interface HeapItem {
  /** Its index in the one heap that holds it, or -1. */
  heapIndex: number;
}

/** A binary heap whose items know their index, so that any of them can be moved or removed in logarithmic time. */
export class Heap<Item extends HeapItem> {
  private readonly items: Item[] = [];

  /** If `precedes` is a strict total order, the first item never depends on the heap's history. */
  constructor(private readonly precedes: (a: Item, b: Item) => boolean) {}

  get size(): number {
    return this.items.length;
  }

  get first(): Item | undefined {
    return this.items.length > 0 ? this.items[0] : undefined;
  }

  /** In no order. */
  values(): readonly Item[] {
    return this.items;
  }

  /** Adds an item, or moves it after its key has changed. Only one item's key may change at a time. */
  put(item: Item): void {
    if (item.heapIndex < 0) item.heapIndex = this.items.push(item) - 1;
    this.sift(item, item.heapIndex);
  }

  remove(item: Item): void {
    const place = item.heapIndex;
    if (place < 0) return;
    item.heapIndex = -1;
    const last = this.items.pop()!;
    if (last !== item) this.sift(last, place);
  }

  private sift(item: Item, from: number): void {
    const { items } = this;
    let place = from;
    while (place > 0 && this.precedes(item, items[(place - 1) >> 1]!))
      place = this.move((place - 1) >> 1, place);
    if (place === from) {
      for (let child = 2 * place + 1; child < items.length; child = 2 * place + 1) {
        if (child + 1 < items.length && this.precedes(items[child + 1]!, items[child]!)) child++;
        if (!this.precedes(items[child]!, item)) break;
        place = this.move(child, place);
      }
    }
    items[place] = item;
    item.heapIndex = place;
  }

  private move(from: number, to: number): number {
    const item = this.items[from]!;
    this.items[to] = item;
    item.heapIndex = to;
    return from;
  }
}
