import { Body, Controller, Get, HttpCode, Param, Post } from '@nestjs/common';
import type { Client } from '#lib/client';
import { type CallName, calls } from '#lib/contracts';
import { Refusal, quote } from '#lib/wire';
import { Caller } from './token.guard';

/** Every call of the NATS interface, over HTTP. The console uses nothing else. */
@Controller('api')
export class CallsController {
  @Get('me')
  me(@Caller() { user }: Client): { ok: true; user: string } {
    return { ok: true, user };
  }

  @Post(':call')
  @HttpCode(200)
  call(
    @Caller() caller: Client,
    @Param('call') call: string,
    @Body() body: object | undefined,
  ): Promise<object> {
    // The name becomes part of a subject, where more segments would name another user.
    if (!Object.hasOwn(calls, call))
      throw new Refusal('not-found', `This version has no call ${quote(call)}.`);
    if (body === undefined || Array.isArray(body))
      throw new Refusal('invalid', 'Send a JSON object, with the header "Content-Type: application/json".');
    return caller.call(call as CallName, body);
  }
}
