const slack = 16;

/**
 * Items ordered by a log position, for reading on from a cursor. An item that changes is appended again. Its
 * outdated entries are skipped by readers, and removed whenever the journal has doubled in size.
 */
export class Journal<Item> {
  private seqs: number[] = [];
  private items: Item[] = [];
  private sweepAt = slack;

  constructor(private readonly isCurrent: (item: Item, seq: number) => boolean) {}

  /** The position of the latest entry, or 0. */
  get lastSeq(): number {
    return this.seqs.at(-1) ?? 0;
  }

  /** How many entries it has, outdated ones included. */
  get length(): number {
    return this.items.length;
  }

  findLast(matches: (item: Item) => boolean): Item | undefined {
    return this.items.findLast((item, place) => this.isCurrent(item, this.seqs[place]!) && matches(item));
  }

  /** Positions must not go down. */
  append(seq: number, item: Item): void {
    const last = this.items.length - 1;
    if (last >= 0 && this.items[last] === item) {
      this.seqs[last] = seq;
      return;
    }
    if (last >= this.sweepAt) this.sweep();
    this.seqs.push(seq);
    this.items.push(item);
  }

  /** `append` for a journal that is being restored. Its entries are all current, so a sweep would find nothing. */
  refill(seq: number, item: Item): void {
    this.seqs.push(seq);
    this.sweepAt = 2 * this.items.push(item) + slack;
  }

  at(seq: number): Item | undefined {
    const place = this.placeAfter(seq - 1);
    const item = this.items[place];
    return item !== undefined && this.seqs[place] === seq && this.isCurrent(item, seq) ? item : undefined;
  }

  *after(seq: number): Generator<Item> {
    for (let place = this.placeAfter(seq); place < this.items.length; place++) {
      const item = this.items[place]!;
      if (this.isCurrent(item, this.seqs[place]!)) yield item;
    }
  }

  /** Newest first. */
  *before(seq: number): Generator<Item> {
    for (let place = this.placeAfter(seq - 1) - 1; place >= 0; place--) {
      const item = this.items[place]!;
      if (this.isCurrent(item, this.seqs[place]!)) yield item;
    }
  }

  private placeAfter(seq: number): number {
    let [low, high] = [0, this.seqs.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.seqs[middle]! > seq) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Lets go of the outdated entries. */
  sweep(): void {
    let kept = 0;
    for (let place = 0; place < this.items.length; place++) {
      if (!this.isCurrent(this.items[place]!, this.seqs[place]!)) continue;
      this.items[kept] = this.items[place]!;
      this.seqs[kept++] = this.seqs[place]!;
    }
    this.items.length = this.seqs.length = kept;
    this.sweepAt = 2 * kept + slack;
  }
}

interface Tracked {
  changed: number;
  retired: boolean;
}

const isKept = (item: Tracked): boolean => !item.retired;
const isLatest = (item: Tracked, seq: number): boolean => item.changed === seq && !item.retired;

export function byCreation<Item extends Tracked>(): Journal<Item> {
  return new Journal<Item>(isKept);
}

export function byChange<Item extends Tracked>(): Journal<Item> {
  return new Journal<Item>(isLatest);
}
