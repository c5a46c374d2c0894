import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { type Refusal, limits } from '#contracts/wire';

/** Well below the minute of silence after which proxies commonly cut a response. */
const keepAliveMs = 10_000;
const reconnectMs = 1000;

export function message(event: string, data: object, id?: string): string {
  return `${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** A response of server-sent events. Nothing is sent before its first message, so it can still be a refusal. */
export class EventStream {
  /** Aborts when the response has ended, or the reader has gone. */
  readonly closed: AbortSignal;
  private keepAlive?: NodeJS.Timeout;
  private stall?: NodeJS.Timeout;

  constructor(private readonly response: ServerResponse) {
    const closing = new AbortController();
    this.closed = closing.signal;
    finished(response, () => {
      clearInterval(this.keepAlive);
      clearTimeout(this.stall);
      closing.abort();
    });
  }

  /** Resolves once the reader has room for more. */
  async send(messages: string): Promise<void> {
    this.closed.throwIfAborted();
    if (this.response.write(this.opening() + messages)) return;
    this.cutIfStalled();
    await once(this.response, 'drain', { signal: this.closed });
    clearTimeout(this.stall);
  }

  /** An EventSource then reconnects, and stops for good if that is refused with a status. */
  end(refusal: Refusal): void {
    if (this.closed.aborted) return;
    this.response.end(this.opening() + message('refusal', refusal.toReply()));
    clearInterval(this.keepAlive);
    this.cutIfStalled();
  }

  private opening(): string {
    const { response } = this;
    if (response.headersSent) return '';
    response.writeHead(200, {
      'Content-Type': 'text/event-stream; charset=utf-8',
      // A proxy that compresses holds messages back, and so does nginx unless it is told.
      'Cache-Control': 'no-store, no-transform',
      'X-Accel-Buffering': 'no',
    });
    this.keepAlive = setInterval(() => {
      if (!response.writableNeedDrain) response.write(': keep-alive\n\n');
    }, keepAliveMs);
    return `retry: ${reconnectMs}\n`;
  }

  private cutIfStalled(): void {
    clearTimeout(this.stall);
    this.stall = setTimeout(() => this.response.destroy(), 1000 * limits.streamStallSeconds);
  }
}
