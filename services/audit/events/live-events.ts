import { type Event, eventScopes } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { audienceOf, ownerOf } from '#core/views/audience';
import type { EventPage, EventReader } from '#core/views/event-page';
import type { CommitObserver } from '#runtime/replica/follower';
import type { Clock } from '#runtime/replica/ports';
import { EventTail, type TailEntry } from './event-tail';
import { WaitingReaders } from './waiting-readers';

function mayChangeRights(event: Event): boolean {
  return event.type === 'config.applied' || ('kind' in event && event.kind === 'auditor');
}

function hasOwner(event: Event): boolean {
  const { app, reservation } = event as { app?: string; reservation?: string };
  return eventScopes[event.type] !== 'auditors' || (app ?? reservation) !== undefined;
}

/** The events of one loaded state as they are committed, and those who wait for them. It ends at the first gap. */
export class LiveEvents {
  readonly tail: EventTail;
  /** Rises when a reader must look at the state again: who is an auditor may have changed, or this has ended. */
  version = 0;
  private readonly readers: WaitingReaders;
  private hasEnded = false;

  constructor(
    private readonly state: Cluster,
    clock: Clock,
  ) {
    this.tail = new EventTail(state.seq);
    this.readers = new WaitingReaders(clock, () => this.tail.end);
  }

  /** A state that was loaded again is another object, and has passed commits that no observer was told of. */
  follows(state: Cluster): boolean {
    return !this.hasEnded && state === this.state && state.seq === this.tail.end;
  }

  /** `state` has evolved by the events. */
  take(state: Cluster, ...[events, firstSeq, atMs, commits]: Parameters<CommitObserver>): void {
    if (this.hasEnded || state !== this.state || firstSeq !== this.tail.end + 1) return this.end();
    let [seq, place] = [firstSeq, 0];
    for (const event of events) {
      if (seq > commits[place]!.lastSeq) place++;
      const { type } = event;
      const { to, user } = audienceOf(state, event, seq);
      const owner = user ?? ownerOf(state, event, seq);
      // The state has forgotten whose it is, which the index has not.
      if (to === 'auditors' && owner === undefined && hasOwner(event)) return this.end();
      if (mayChangeRights(event)) this.recallReaders();
      const { writer } = commits[place]!;
      const entry: TailEntry = { seq: seq++, atMs, writer, type, text: JSON.stringify(event), owner, to };
      this.tail.add(entry);
      this.readers.wake(entry);
    }
  }

  /**
   * Waits for the reader's next events, as of a `version`. Where the tail cannot answer, it gives only a position up
   * to which there are none.
   */
  wait(reader: EventReader, after: number, version: number, waitMs: number): Promise<EventPage | number> {
    const pageAfter = (seq: number): EventPage | number =>
      (version === this.version ? this.tail.page(reader, seq) : undefined) ?? seq;
    const first = pageAfter(after);
    if (typeof first === 'number' || first.events.length > 0) return Promise.resolve(first);
    return new Promise((resolve) => this.readers.add(reader, waitMs, (seq) => resolve(pageAfter(seq))));
  }

  end(): void {
    this.hasEnded = true;
    this.recallReaders();
  }

  private recallReaders(): void {
    this.version++;
    this.readers.wakeAll();
  }
}
