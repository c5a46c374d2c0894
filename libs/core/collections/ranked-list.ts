import { type Rank, precedes } from './rank';

/** Items sorted by rank. It is an array and not a heap, because callers go through it in order. */
export class RankedList<Item> {
  readonly items: Item[] = [];

  constructor(private readonly rankOf: (item: Item) => Rank) {}

  add(item: Item): void {
    this.items.push(item);
    this.reposition(this.items.length - 1);
  }

  remove(item: Item): void {
    const place = this.items.indexOf(item);
    if (place >= 0) this.items.splice(place, 1);
  }

  /** Call after one item's rank has changed, before another's does. */
  move(item: Item): void {
    if (this.items.length > 1) this.reposition(this.items.indexOf(item));
  }

  private reposition(from: number): void {
    const { items, rankOf } = this;
    const item = items[from]!;
    const rank = rankOf(item);
    const last = items.length - 1;
    const forward = from > 0 && precedes(rank, rankOf(items[from - 1]!));
    // Among equals, the one that was just served goes last.
    const isLast = !forward && (from === last || precedes(rankOf(items[last]!), rank));
    let low = forward ? 0 : isLast ? items.length : from + 1;
    for (let high = forward ? from - 1 : last; low < high;) {
      const middle = (low + high) >>> 1;
      if (precedes(rankOf(items[middle]!), rank)) low = middle + 1;
      else high = middle;
    }
    const to = forward ? low : low - 1;
    for (let place = from; place > to; place--) items[place] = items[place - 1]!;
    for (let place = from; place < to; place++) items[place] = items[place + 1]!;
    items[to] = item;
  }
}
