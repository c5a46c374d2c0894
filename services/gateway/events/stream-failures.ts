import { type ArgumentsHost, Catch, type ExceptionFilter, Inject } from '@nestjs/common';
import type { Request, Response } from 'express';
import { HttpFailures } from '../failures';
import { EventStream } from './event-stream';

/**
 * Answers an error from before a stream has begun. An EventSource gives up at any status but 200, so it hears
 * of what will pass in a stream that ends at once, and comes back.
 */
@Catch()
export class StreamFailureFilter implements ExceptionFilter {
  constructor(@Inject(HttpFailures) private readonly failures: HttpFailures) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    const response = http.getResponse<Response>();
    const { status, refusal } = this.failures.take(error);
    const isEventSource = http.getRequest<Request>().headers.accept?.includes('text/event-stream');
    if (isEventSource && refusal.code === 'unavailable') new EventStream(response).end(refusal);
    else response.status(status).json(refusal.toReply());
  }
}
