import Denque from 'denque';
import type { Event, EventType, LoggedEvent } from '#contracts';
import { limits } from '#contracts/wire';
import type { Audience } from '#core/views/audience';
import { type EventPage, type EventReader, eventPage } from '#core/views/event-page';
import { timeOf } from '#core/views/page';

export interface TailEntry {
  seq: number;
  atMs: number;
  writer: string;
  type: EventType;
  /** As JSON, whose size is known and which the state cannot share. */
  text: string;
  owner: string | undefined;
  to: Audience['to'];
}

/** What an entry takes beside its text. */
const entryBytes = 160;

/** The place of the first entry after a position. */
function placeAfter(entries: Denque<TailEntry>, seq: number): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries.peekAt(middle)!.seq <= seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The newest events, with no gap, in a bounded amount of memory. A user's are found without passing others'. */
export class EventTail {
  private readonly all = new Denque<TailEntry>();
  private readonly open = new Denque<TailEntry>();
  private readonly byOwner = new Map<string, Denque<TailEntry>>();
  private bytes = 0;

  /** `end` is the position of the last event. */
  constructor(
    public end: number,
    private readonly maxBytes: number = limits.eventTailBytes,
  ) {}

  add(entry: TailEntry): void {
    this.end = entry.seq;
    this.all.push(entry);
    if (entry.to === 'owner' && !this.byOwner.has(entry.owner!)) this.byOwner.set(entry.owner!, new Denque());
    this.listOf(entry)?.push(entry);
    this.bytes += entry.text.length + entryBytes;
    while (this.bytes > this.maxBytes) this.dropOldest();
  }

  /** Undefined if the tail no longer reaches back to that position. */
  page(reader: EventReader, after: number): EventPage | undefined {
    if (after < this.end - this.all.length) return undefined;
    return eventPage(reader, this.eventsOf(reader, after), this.end);
  }

  private *eventsOf(
    { user, hearsAll, types }: EventReader,
    after: number,
  ): Generator<{ event: LoggedEvent; owner: string | undefined }> {
    const [first, second] = hearsAll ? [this.all] : [this.open, this.byOwner.get(user)];
    let [inFirst, inSecond] = [placeAfter(first, after), second ? placeAfter(second, after) : 0];
    for (;;) {
      const [one, other] = [first.peekAt(inFirst), second?.peekAt(inSecond)];
      const entry = one && (!other || one.seq < other.seq) ? one : other;
      if (!entry) return;
      if (entry === one) inFirst++;
      else inSecond++;
      if (types?.has(entry.type) === false) continue;
      const { seq, atMs, writer, text, owner } = entry;
      yield { event: { seq, at: timeOf(atMs), writer, ...(JSON.parse(text) as Event) }, owner };
    }
  }

  private listOf({ to, owner }: TailEntry): Denque<TailEntry> | undefined {
    if (to === 'owner') return this.byOwner.get(owner!);
    return to === 'everyone' ? this.open : undefined;
  }

  private dropOldest(): void {
    const entry = this.all.shift()!;
    const list = this.listOf(entry);
    list?.shift();
    if (entry.to === 'owner' && list!.length === 0) this.byOwner.delete(entry.owner!);
    this.bytes -= entry.text.length + entryBytes;
  }
}
