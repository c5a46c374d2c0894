import { finished } from 'node:stream';
import {
  type CanActivate,
  type ExecutionContext,
  Inject,
  Injectable,
  UnauthorizedException,
  createParamDecorator,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import type { Client } from '#client';
import { bodyLimitOf } from '#contracts';
import { ClusterAccess } from './cluster-access';
import { OpenRequests } from './open-requests';

const callers = new WeakMap<Request, Client>();
/** Nest makes a guard for each module that uses one. */
const open = new OpenRequests();

/** A body of unknown length counts as the largest that is allowed. */
function bodyBytesOf({ headers, params }: Request<{ call?: string }>): number {
  const stated = headers['transfer-encoding'] ? Infinity : Number(headers['content-length'] ?? 0);
  return Math.min(stated, bodyLimitOf(params.call ?? ''));
}

export function tokenOf({ headers }: Request): string | undefined {
  return /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1];
}

/** Gives a handler the client that speaks as the token's user. */
export const Caller = createParamDecorator((_: unknown, context: ExecutionContext): Client | undefined =>
  callers.get(context.switchToHttp().getRequest<Request>()),
);

/** Only a header counts, never a cookie: a browser does not add it to another site's requests. */
@Injectable()
export class TokenGuard implements CanActivate {
  constructor(@Inject(ClusterAccess) private readonly cluster: ClusterAccess) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const http = context.switchToHttp();
    const request = http.getRequest<Request>();
    const token = tokenOf(request);
    const caller = token && (await this.cluster.callerOf(token));
    const response = http.getResponse<Response>();
    if (caller) {
      finished(response, open.admit(caller.user, bodyBytesOf(request)));
      return Boolean(callers.set(request, caller));
    }
    response.setHeader('WWW-Authenticate', 'Bearer');
    throw new UnauthorizedException(
      token
        ? 'This token is not that of a user or an auditor; it may have been revoked.'
        : 'Send the header "Authorization: Bearer TOKEN". "allot user add" gives a token.',
    );
  }
}
