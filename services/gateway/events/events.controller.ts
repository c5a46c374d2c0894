import { Controller, Get, Head, Inject, Req, Res, UseFilters } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { Client } from '#client';
import { Refusal, limits, quote } from '#contracts/wire';
import { ClusterAccess } from '../cluster-access';
import { HttpFailures } from '../failures';
import { Caller, tokenOf } from '../token.guard';
import { EventStream } from './event-stream';
import { relayEvents } from './relay-events';
import { StreamFailureFilter } from './stream-failures';
import { streamRequestOf } from './stream-request';

/** `event.read` as server-sent events. Nest's `@Sse` would buffer without bound for a slow reader. */
@Controller('api/events')
@UseFilters(StreamFailureFilter)
export class EventsController {
  private readonly streamsByUser = new Map<string, number>();

  constructor(
    @Inject(ClusterAccess) private readonly cluster: ClusterAccess,
    @Inject(HttpFailures) private readonly failures: HttpFailures,
  ) {}

  /** Express would else take it for a GET, whose response never ends. */
  @Head()
  head(@Res() response: Response): void {
    response.type('text/event-stream').end();
  }

  @Get()
  async stream(@Caller() caller: Client, @Req() request: Request, @Res() response: Response): Promise<void> {
    const asked = streamRequestOf(request.query, request.get('Last-Event-ID'));
    const isTokenLive = async (): Promise<boolean> => Boolean(await this.cluster.callerOf(tokenOf(request)!));
    const release = this.admit(caller.user);
    const stream = new EventStream(response);
    try {
      await relayEvents(caller, asked, stream, isTokenLive);
    } catch (error) {
      if (stream.closed.aborted) return;
      if (!response.headersSent) throw error;
      stream.end(this.failures.take(error).refusal);
    } finally {
      release();
    }
  }

  private admit(user: string): () => void {
    const open = (): number => this.streamsByUser.get(user) ?? 0;
    if (open() >= limits.userStreams)
      throw new Refusal(
        'unavailable',
        `${quote(user)} is at the limit of ${limits.userStreams} event streams at this gateway; close one, or try again later.`,
      );
    this.streamsByUser.set(user, open() + 1);
    return () => {
      if (open() === 1) this.streamsByUser.delete(user);
      else this.streamsByUser.set(user, open() - 1);
    };
  }
}
