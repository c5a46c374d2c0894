import { Body, Controller, Get, HttpCode, Inject, Param, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import type { Client } from '#client';
import { type CallName, declarationOf } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { AuditorClient } from './auditor-client';
import { ClusterAccess } from './cluster-access';
import { Caller } from './token.guard';

const slowDeadlineMs = 30_000;
/** A long period is folded event by event, and a repeat would start that again. */
const forReplay = { deadlineMs: 1000 * limits.auditRunSeconds, patienceMs: 1000 * limits.auditRunSeconds };

/** Every call of the NATS interface, over HTTP. The console uses nothing else. */
@Controller('api')
export class CallsController {
  constructor(@Inject(ClusterAccess) private readonly cluster: ClusterAccess) {}

  @Get('me')
  me(@Caller() caller: Client): { ok: true; user: string; kind: 'user' | 'auditor'; natsUrl: string } {
    const kind = caller instanceof AuditorClient ? 'auditor' : 'user';
    return { ok: true, user: caller.user, kind, natsUrl: this.cluster.natsUrl };
  }

  @Get(':call')
  wrongMethod(): never {
    throw new Refusal('not-found', 'Send a call with POST, and a JSON object as its body.');
  }

  @Post(':call')
  @HttpCode(200)
  call(
    @Caller() caller: Client,
    @Param('call') call: string,
    @Body() body: object | undefined,
    @Res({ passthrough: true }) response: Response,
  ): Promise<object> {
    // The name becomes part of a subject, where more segments would name another user.
    const declaration = declarationOf(call);
    if (!declaration) throw new Refusal('not-found', `This version has no call ${quote(call)}.`);
    if (body === undefined)
      throw new Refusal('invalid', 'Send a JSON object, with the header "Content-Type: application/json".');
    // A call would else be repeated after its caller has gone.
    const gone = new AbortController();
    response.once('close', () => gone.abort(new Refusal('unavailable', 'The caller has gone.')));
    const deadlineMs = declaration.slow ? slowDeadlineMs : undefined;
    const patience = call === 'audit.usage' ? forReplay : { deadlineMs };
    return caller.call(call as CallName, body, { signal: gone.signal, ...patience });
  }
}
