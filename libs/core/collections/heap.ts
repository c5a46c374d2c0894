export interface HeapItem {
  /** Where it is in the one heap that holds it, or -1. Only that heap reads it. */
  heapIndex: number;
}

const slack = 16;

/** Turns a place in the run into a `heapIndex`, and back. */
const mirrored = (place: number): number => -2 - place;

/**
 * A binary heap whose items know their index, so that any of them can be moved or removed in logarithmic time.
 *
 * Items that arrive in order, as asks and deadlines mostly do, stay in a sorted run beside the tree and are never
 * sifted. With 50,000 small apps, sifting took 5% of the core's time.
 */
export class Heap<Item extends HeapItem> {
  private least: Item | undefined;
  private readonly tree: Item[] = [];
  /** Sorted, with gaps. It starts at `head`, and neither starts nor ends with a gap. */
  private run: (Item | undefined)[] = [];
  private head = 0;
  private inRun = 0;

  /** If `precedes` is a strict total order, the first item never depends on the heap's history. */
  constructor(private readonly precedes: (a: Item, b: Item) => boolean) {}

  get size(): number {
    return this.tree.length + this.inRun;
  }

  get first(): Item | undefined {
    return this.least;
  }

  /** In no order. */
  *values(): Generator<Item> {
    yield* this.tree;
    for (const item of this.run) if (item) yield item;
  }

  /** Adds an item, or moves it after its key has changed. Only one item's key may change at a time. */
  put(item: Item): void {
    const { run, tree } = this;
    if (item.heapIndex === -1 && (run.length === 0 || !this.precedes(item, run[run.length - 1]!))) {
      item.heapIndex = mirrored(run.push(item) - 1);
      if (this.inRun++ > 0) return;
    } else {
      if (item.heapIndex < -1) this.leaveRun(mirrored(item.heapIndex));
      this.sift(item, item.heapIndex < 0 ? tree.push(item) - 1 : item.heapIndex);
    }
    this.findLeast();
  }

  remove(item: Item): void {
    const place = item.heapIndex;
    if (place === -1) return;
    item.heapIndex = -1;
    if (place < 0) this.leaveRun(mirrored(place));
    else {
      const last = this.tree.pop()!;
      if (last !== item) this.sift(last, place);
    }
    if (item === this.least) this.findLeast();
  }

  private findLeast(): void {
    const ofRun = this.inRun > 0 ? this.run[this.head] : undefined;
    const ofTree = this.tree.length > 0 ? this.tree[0] : undefined;
    this.least = ofTree && (!ofRun || this.precedes(ofTree, ofRun)) ? ofTree : ofRun;
  }

  private leaveRun(place: number): void {
    const { run } = this;
    run[place] = undefined;
    while (run.length > 0 && run[run.length - 1] === undefined) run.pop();
    if (--this.inRun === 0) this.head = 0;
    else while (run[this.head] === undefined) this.head++;
    if (run.length <= 4 * this.inRun + slack) return;
    this.run = run.filter((item) => item !== undefined);
    this.run.forEach((item, now) => (item!.heapIndex = mirrored(now)));
    this.head = 0;
  }

  private sift(item: Item, from: number): void {
    const { tree } = this;
    let place = from;
    while (place > 0 && this.precedes(item, tree[(place - 1) >> 1]!))
      place = this.move((place - 1) >> 1, place);
    if (place === from) {
      for (let child = 2 * place + 1; child < tree.length; child = 2 * place + 1) {
        if (child + 1 < tree.length && this.precedes(tree[child + 1]!, tree[child]!)) child++;
        if (!this.precedes(tree[child]!, item)) break;
        place = this.move(child, place);
      }
    }
    tree[place] = item;
    item.heapIndex = place;
  }

  private move(from: number, to: number): number {
    const item = this.tree[from]!;
    this.tree[to] = item;
    item.heapIndex = to;
    return from;
  }
}
