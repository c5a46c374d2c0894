interface Tracked {
  changed: number;
  retired: boolean;
}

const slack = 16;

/**
 * Items ordered by a log position, for reading on from a cursor. An item that changes is appended again. Its
 * outdated entries are skipped by readers, and removed by the first `append` after the journal has doubled in size.
 */
export class Journal<Item extends Tracked> {
  /** Each entry's position and then its item. Every app has a journal, and two arrays would take twice the memory. */
  private readonly entries: (number | Item)[] = [];
  private sweepAt = slack;

  constructor(private readonly order: 'creation' | 'change') {}

  /** The position of the latest entry, or 0. */
  get lastSeq(): number {
    return this.length > 0 ? this.seqAt(this.length - 1) : 0;
  }

  /** How many entries it has, outdated ones included. */
  get length(): number {
    return this.entries.length >> 1;
  }

  findLast(matches: (item: Item) => boolean): Item | undefined {
    for (const item of this.before(Infinity)) if (matches(item)) return item;
    return undefined;
  }

  /** For an item that has no entry yet. That outdates nothing, so nothing is swept. Positions must not go down. */
  add(seq: number, item: Item): void {
    // The compiler often leaves `push` as a call here, which took 3% of the core's time.
    const { entries } = this;
    entries[entries.length] = seq;
    entries[entries.length] = item;
  }

  /** Positions must not go down. */
  append(seq: number, item: Item): void {
    const { entries } = this;
    if (this.length > this.sweepAt) this.sweep();
    if (entries.length > 0 && entries[entries.length - 1] === item) entries[entries.length - 2] = seq;
    else this.add(seq, item);
  }

  at(seq: number): Item | undefined {
    const place = this.placeAfter(seq - 1);
    return place < this.length && this.seqAt(place) === seq ? this.currentAt(place) : undefined;
  }

  *after(seq: number): Generator<Item> {
    for (let place = this.placeAfter(seq); place < this.length; place++) {
      const item = this.currentAt(place);
      if (item !== undefined) yield item;
    }
  }

  /** Newest first. */
  *before(seq: number): Generator<Item> {
    for (let place = this.placeAfter(seq - 1) - 1; place >= 0; place--) {
      const item = this.currentAt(place);
      if (item !== undefined) yield item;
    }
  }

  /** Lets go of the outdated entries. */
  sweep(): void {
    const { entries, length } = this;
    let kept = 0;
    for (let place = 0; place < length; place++) {
      const item = this.currentAt(place);
      if (item === undefined) continue;
      if (kept < place) {
        entries[2 * kept] = this.seqAt(place);
        entries[2 * kept + 1] = item;
      }
      kept++;
    }
    entries.length = 2 * kept;
    this.sweepAt = 2 * kept + slack;
  }

  private seqAt(place: number): number {
    return this.entries[2 * place] as number;
  }

  private currentAt(place: number): Item | undefined {
    const item = this.entries[2 * place + 1] as Item;
    const isLatest = this.order === 'creation' || item.changed === this.seqAt(place);
    return isLatest && !item.retired ? item : undefined;
  }

  private placeAfter(seq: number): number {
    let low = 0;
    for (let high = this.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.seqAt(middle) > seq) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

export function byCreation<Item extends Tracked>(): Journal<Item> {
  return new Journal<Item>('creation');
}

export function byChange<Item extends Tracked>(): Journal<Item> {
  return new Journal<Item>('change');
}
