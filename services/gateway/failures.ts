import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { Response } from 'express';
import { type ErrorCode, Refusal, statusByCode } from '#contracts/wire';
import type { Logger } from '#runtime/replica/ports';

const codeByStatus: Record<number, ErrorCode> = { 401: 'forbidden', 403: 'forbidden', 404: 'not-found' };

export interface HttpFailure {
  status: number;
  refusal: Refusal;
}

/** Says how each error is answered. A fault of the gateway's own is logged with its stack, and counted. */
export class HttpFailures {
  /** A service's fault is not among these: that service has counted it. */
  internalErrors = 0;

  constructor(private readonly logger: Logger) {}

  /** Call it once for each error. */
  take(error: unknown): HttpFailure {
    if (error instanceof Refusal) return { status: statusByCode[error.code], refusal: error };
    // Express's own errors, such as for a path that cannot be decoded, carry a status.
    const { status = 500, message } =
      error instanceof HttpException
        ? { status: error.getStatus(), message: error.message }
        : (Object(error) as Error & { status?: number });
    if (status < 500) return { status, refusal: new Refusal(codeByStatus[status] ?? 'invalid', message) };
    this.logger.error({ err: error }, 'An HTTP request failed');
    this.internalErrors++;
    const refusal = new Refusal(
      'internal',
      "This request met a fault in Allot; the gateway's log has the details.",
    );
    return { status: statusByCode.internal, refusal };
  }
}

/** Answers every error in the shape that a call's refusal has on NATS. */
@Catch()
export class HttpFailureFilter implements ExceptionFilter {
  constructor(private readonly failures: HttpFailures) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const { status, refusal } = this.failures.take(error);
    host.switchToHttp().getResponse<Response>().status(status).json(refusal.toReply());
  }
}
