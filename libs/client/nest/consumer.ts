import type { AllotEvent, EventTypePattern, Request } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Client, Reply } from '../client';
import { type EventCursor, type StreamedEvent, streamEvents } from '../events';
import { type Cursor, type CursorStore, checkedCursor, loadCursor } from './cursor';
import type { AllotOptions } from './options';
import { type RetryOptions, untilDone } from './retries';

/** Reads events from the stored cursor, and moves the cursor past each one that has been handled. */
export class Consumer {
  private first?: Cursor;

  constructor(
    private readonly client: Client,
    private readonly store: CursorStore,
    private readonly options: RetryOptions & Pick<AllotOptions, 'onConflict'>,
    private readonly stopping: AbortSignal,
  ) {}

  /** A first start saves the present position at once, so that a crash before the first event loses nothing. */
  async open(): Promise<void> {
    this.first = await loadCursor(this.store);
    if (this.first) return;
    const now = await this.client.eventCursor({ signal: this.stopping });
    await this.store.save({ ...now });
    this.first = now;
  }

  /** Goes on until the signal aborts, and then finishes the event in hand. */
  async run(types: EventTypePattern[], handle: (event: AllotEvent) => Promise<void>): Promise<void> {
    const events = streamEvents(
      (body) => this.read(body),
      { ...this.first, types, onCursor: (cursor) => this.save(cursor) },
      () => this.stopping.aborted,
    );
    try {
      for await (const event of events) {
        // The transport keeps the cursor, so a payload is the event alone.
        delete (event as Partial<StreamedEvent>).cursor;
        await handle(event);
      }
    } catch (error) {
      if (!this.stopping.aborted) throw error;
    }
  }

  private save(cursor: EventCursor): Promise<unknown> {
    const save = (): unknown => this.store.save({ ...cursor });
    return untilDone(`saving the cursor ${cursor.after}`, save, this.options, this.stopping);
  }

  /** Unlike `client.events`, it logs each failure, and goes on after a conflict. */
  private read(body: Request<'event.read'>): Promise<Reply<'event.read'>> {
    let from: Cursor = { after: body.after!, epoch: body.epoch };
    const ask = (): Promise<Reply<'event.read'>> =>
      this.client.call('event.read', { ...body, ...from }, { signal: this.stopping });
    const attempt = (): Promise<Reply<'event.read'>> =>
      ask().catch(async (error: unknown) => {
        if (!(error instanceof Refusal) || !error.resume) throw error;
        from = await this.cursorAfter(error, from, error.resume);
        return ask();
      });
    return untilDone('reading events', attempt, this.options, this.stopping);
  }

  /** The program has acted on events that a restore undid. Only its author knows what that takes. */
  private async cursorAfter(conflict: Refusal, lost: Cursor, resume: Cursor): Promise<Cursor> {
    const { onConflict, logger } = this.options;
    if (onConflict) {
      const chosen = checkedCursor(await onConflict(conflict, { ...lost }, resume), 'onConflict');
      logger.warn(`Allot: ${conflict.message} Going on after ${chosen.after}, as onConflict says.`);
      return chosen;
    }
    const saved = await loadCursor(this.store);
    if (saved && (saved.after !== lost.after || saved.epoch !== lost.epoch)) return saved;
    throw new Refusal(
      'conflict',
      `${conflict.message} Events wait until the store has another cursor, or AllotModule has onConflict.`,
    );
  }
}
