import type { AllotEvent, Answers, EventTypePattern, Request, Success, TypesMatching } from '#contracts';

/** A place in the log, as plain JSON. Store it, and spread it into the options of `events` to go on from there. */
export interface EventCursor {
  after: number;
  epoch: number;
}

export interface EventsOptions<
  Pattern extends EventTypePattern = EventTypePattern,
> extends Partial<EventCursor> {
  /** Such as `app.ended` or `app.*`. Default: all. */
  types?: readonly Pattern[];
  signal?: AbortSignal;
  /**
   * Called, and awaited, whenever all up to a new cursor has been dealt with: at the start if `after` is absent, when
   * the loop asks for the event after one, and when the log has moved on with nothing to give.
   */
  onCursor?: (cursor: EventCursor) => unknown;
}

/** An event that these patterns match, with the cursor just after it. */
export type StreamedEvent<Pattern extends EventTypePattern = EventTypePattern> = AllotEvent<
  TypesMatching<Pattern>
> & { cursor: EventCursor };

type Read = (body: Request<'event.read'>) => Promise<Success<Answers['event.read']>>;

const pollSeconds = 10;

/** Ends quietly once `isOver`. */
export async function* streamEvents<Pattern extends EventTypePattern>(
  read: Read,
  { after, epoch, types, onCursor }: EventsOptions<Pattern>,
  isOver: () => boolean,
): AsyncGenerator<StreamedEvent<Pattern>, void> {
  const moveTo = async (cursor: EventCursor): Promise<void> => {
    if (cursor.after === after && cursor.epoch === epoch) return;
    ({ after, epoch } = cursor);
    await onCursor?.(cursor);
  };
  while (!isOver()) {
    // "Now" is fixed at once. A wait that was repeated after a failover would start from a later now.
    const body = {
      after,
      epoch,
      types: types as Pattern[] | undefined,
      wait: after === undefined ? 0 : pollSeconds,
    };
    const reply = await read(body).catch((error: unknown) => {
      if (!isOver()) throw error;
    });
    if (!reply) return;
    for (const event of reply.events) {
      if (isOver()) return;
      const cursor = { after: event.seq, epoch: reply.epoch };
      yield { ...event, cursor: { ...cursor } } as unknown as StreamedEvent<Pattern>;
      await moveTo(cursor);
    }
    await moveTo({ after: reply.seq, epoch: reply.epoch });
  }
}
