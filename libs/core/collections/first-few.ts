/** Picks the first `limit` items of an order in one pass, and never holds more than twice as many. */
export class FirstFew<Item> {
  private readonly kept: Item[] = [];
  /** An item that comes after this one is not among the first. */
  private bound: Item | undefined;

  constructor(
    private readonly limit: number,
    private readonly compare: (a: Item, b: Item) => number,
  ) {}

  offer(item: Item): void {
    if (this.bound !== undefined && this.compare(item, this.bound) > 0) return;
    if (this.kept.push(item) >= 2 * this.limit) this.inOrder();
  }

  inOrder(): readonly Item[] {
    const { kept, limit } = this;
    kept.sort(this.compare);
    kept.length = Math.min(kept.length, limit);
    this.bound = kept[limit - 1];
    return kept;
  }
}
