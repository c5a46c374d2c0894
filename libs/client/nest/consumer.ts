import type { AllotEvent, EventTypePattern } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Client, Reply } from '../client';
import { type Cursor, type CursorStore, checkedCursor, loadCursor, resumeCursorOf } from './cursor';
import type { AllotOptions } from './options';
import { type RetryOptions, untilDone } from './retries';

const pollSeconds = 10;

const isSame = (one: Cursor, other?: Cursor): boolean =>
  one.after === other?.after && one.epoch === other.epoch;

/** Reads events from the stored cursor, and moves the cursor past each one that has been handled. */
export class Consumer {
  private cursor: Cursor = { after: 0 };
  /** It differs from `cursor` only after a conflict. */
  private saved?: Cursor;

  constructor(
    private readonly client: Client,
    private readonly store: CursorStore,
    private readonly options: RetryOptions & Pick<AllotOptions, 'onConflict'>,
    private readonly stopping: AbortSignal,
  ) {}

  /** A first start saves the present position at once, so that a crash before the first event loses nothing. */
  async open(): Promise<void> {
    this.saved = await loadCursor(this.store);
    if (!this.saved) {
      const { seq: after, epoch } = await this.client.call('event.read', {}, { signal: this.stopping });
      await this.store.save({ after, epoch });
      this.saved = { after, epoch };
    }
    this.cursor = this.saved;
  }

  /** Goes on until the signal aborts, and then finishes the event in hand. */
  async run(types: EventTypePattern[], handle: (event: AllotEvent) => Promise<void>): Promise<void> {
    try {
      while (!this.stopping.aborted) {
        const read = (): Promise<Reply<'event.read'>> => this.read(types);
        const { events, seq, epoch } = await untilDone('reading events', read, this.options, this.stopping);
        for (const event of events) {
          if (this.stopping.aborted) return;
          await handle(event);
          await this.advance({ after: event.seq, epoch });
        }
        // Past the events of other users and types too, so that a restart does not search them again.
        await this.advance({ after: seq, epoch });
      }
    } catch (error) {
      if (!this.stopping.aborted) throw error;
    }
  }

  private async advance(next: Required<Cursor>): Promise<void> {
    if (isSame(next, this.saved)) return;
    const save = (): unknown => this.store.save({ ...next });
    await untilDone(`saving the cursor ${next.after}`, save, this.options, this.stopping);
    this.cursor = this.saved = next;
  }

  private async read(types: EventTypePattern[]): Promise<Reply<'event.read'>> {
    const ask = (): Promise<Reply<'event.read'>> =>
      this.client.call('event.read', { ...this.cursor, types, wait: pollSeconds }, { signal: this.stopping });
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'conflict') throw error;
      this.cursor = await this.cursorAfter(error);
      return ask();
    }
  }

  /** The program has acted on events that a restore undid. Only its author knows what that takes. */
  private async cursorAfter(conflict: Refusal): Promise<Cursor> {
    const { onConflict, logger } = this.options;
    if (onConflict) {
      const given = await onConflict(conflict, { ...this.cursor }, resumeCursorOf(conflict));
      const chosen = checkedCursor(given, 'onConflict');
      logger.warn(`Allot: ${conflict.message} Going on after ${chosen.after}, as onConflict says.`);
      return chosen;
    }
    const saved = await loadCursor(this.store);
    if (saved && !isSame(saved, this.cursor)) return saved;
    throw new Refusal(
      'conflict',
      `${conflict.message} Events wait until the store has another cursor, or AllotModule has onConflict.`,
    );
  }
}
