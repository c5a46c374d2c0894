import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Reply } from '#client';
import { Refusal } from '#contracts/wire';
import { type EventStream, message } from './event-stream';
import { type StreamRequest, idOf } from './stream-request';

/** Also how long a quiet stream outlives its token, and a wait in the service its reader. */
const wait = 5;
const limit = 200;
/** A read from far back may be slow. */
const deadlineMs = 30_000;
const pauseMs = 250;

type Page = Reply<'event.read'>;

/** The position goes as a message with data: some EventSource libraries pass over an `id` that comes alone. */
function messagesOf({ events, seq, epoch }: Page): string {
  const messages = events.map((event) => message(event.type, event, idOf({ seq: event.seq, epoch })));
  if (events.at(-1)?.seq !== seq) messages.push(message('position', { seq, epoch }, idOf({ seq, epoch })));
  return messages.join('');
}

async function throughOutages<Result>(ask: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'unavailable') throw error;
      await sleep(pauseMs, undefined, { signal });
    }
  }
}

/** Sends one page after another, each read only when the last is on its way. It ends only by throwing. */
export async function relayEvents(
  caller: Client,
  request: StreamRequest,
  stream: EventStream,
  isTokenLive: () => Promise<boolean>,
): Promise<never> {
  const signal = stream.closed;
  let page = await caller.call('event.read', { ...request, limit }, { signal, deadlineMs });
  await stream.send(messagesOf(page));
  for (;;) {
    const { seq: after, epoch } = page;
    const body = { types: request.types, after, epoch, limit, wait };
    page = await throughOutages(() => caller.call('event.read', body, { signal, deadlineMs }), signal);
    // Asked after the read, so that nothing that happened after a revocation is sent.
    if (!(await throughOutages(isTokenLive, signal)))
      throw new Refusal('forbidden', 'This token has been revoked.');
    if (page.seq !== after || page.epoch !== epoch) await stream.send(messagesOf(page));
  }
}
