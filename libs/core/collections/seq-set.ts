interface Positioned {
  readonly seq: number;
}

/** An item, or the position of one that has left. */
type Place<Item> = Item | number;

const slack = 16;
/** Up to this length, scanning the references is faster than a search that reads the items. */
const maxScanned = 128;

/** The first place whose position is at or after `seq`. */
function placeFrom<Item extends Positioned>(places: readonly Place<Item>[], seq: number): number {
  let [low, high] = [0, places.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const entry = places[middle]!;
    if ((typeof entry === 'number' ? entry : entry.seq) < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A set of items with distinct log positions, oldest first. Items may leave during an iteration. It is a sorted array
 * with gaps, since hashing each container into a `Set` for its node and one for its task took 7% of the core's time.
 */
export class SeqSet<Item extends Positioned> implements Iterable<Item> {
  private places: Place<Item>[] = [];
  /** All places before this one are gaps. */
  private head = 0;
  private count = 0;
  private lastSeq = -1;

  get size(): number {
    return this.count;
  }

  /** The highest position added since it was last empty. */
  get newestSeq(): number {
    return this.lastSeq;
  }

  has(item: Item): boolean {
    return this.placeOf(item) >= 0;
  }

  add(item: Item): void {
    if (item.seq <= this.lastSeq) return this.insert(item);
    this.places[this.places.length] = item;
    this.lastSeq = item.seq;
    this.count++;
  }

  delete(item: Item): void {
    const { places } = this;
    const place = this.placeOf(item);
    if (place < 0) return;
    places[place] = item.seq;
    if (--this.count === 0) {
      this.replace([]);
      this.lastSeq = -1;
      return;
    }
    if (place === this.head) while (typeof places[this.head] === 'number') this.head++;
    if (places.length <= 2 * this.count + slack) return;
    const hasInnerGaps = this.head + this.count < places.length;
    this.replace(hasInnerGaps ? places.filter((one) => typeof one !== 'number') : places.slice(this.head));
  }

  [Symbol.iterator](): Iterator<Item, undefined> {
    let { places, head: place } = this;
    let seq = -1;
    return {
      next: (): IteratorResult<Item, undefined> => {
        if (places !== this.places) place = placeFrom((places = this.places), seq + 1);
        while (place < places.length) {
          const value = places[place++]!;
          if (typeof value === 'number' || value.seq <= seq) continue;
          seq = value.seq;
          return { done: false, value };
        }
        return { done: true, value: undefined };
      },
    };
  }

  private placeOf(item: Item): number {
    const { places, head } = this;
    if (places.length <= maxScanned || places[head] === item) return places.indexOf(item, head);
    const place = placeFrom(places, item.seq);
    return places[place] === item ? place : -1;
  }

  private insert(item: Item): void {
    const place = placeFrom(this.places, item.seq);
    if (this.places[place] === item) return;
    this.places.splice(place, Number(this.places[place] === item.seq), item);
    this.head = Math.min(this.head, place);
    this.count++;
  }

  private replace(places: Place<Item>[]): void {
    this.places = places;
    this.head = 0;
  }
}
