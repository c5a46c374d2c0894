import { Injectable, Optional } from '@nestjs/common';
import { type CustomTransportStrategy, Server } from '@nestjs/microservices';
import type { Msg } from 'nats';
import { isObservable, lastValueFrom } from 'rxjs';
import { bodyLimitOf, callNames, declarationOf, decodeBody, parseName, readBody, serverOf } from '#contracts';
import { Refusal, type ServiceName, quote, subjectPrefixes } from '#contracts/wire';
import { isInbox } from '#runtime/nats/inbox';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { ProcessSettings } from './connections';
import { NatsResponder, callIn } from './nats-responder';
import { RequestLimiter } from './request-limiter';

export const reportPattern = 'report';

/** The scheduler listens to all calls, so that one which nobody knows gets an answer. */
function callSubjectsOf(service: ServiceName): string[] {
  const own = callNames.filter((call) => serverOf(call) === service);
  const tails = service === 'scheduler' ? ['>'] : new Set(own.map((call) => `${call.split('.')[0]}.>`));
  return [...tails].map((tail) => subjectPrefixes.call + tail);
}

/**
 * Carries plain JSON between NATS and Nest's handlers. Nest's own NATS transport subscribes whether or not
 * a copy is the leader, and never answers bare JSON, bad JSON or a reply that is too large.
 */
@Injectable()
export class Transport extends Server implements CustomTransportStrategy {
  private readonly users: RequestLimiter;
  /** Apart from the calls, so that no flood of those sheds a report. */
  private readonly nodes: RequestLimiter;

  constructor(
    private readonly responder: NatsResponder,
    private readonly settings: ProcessSettings,
    clock: Clock,
    @Optional() private readonly replica?: Replica,
  ) {
    super();
    // A process without the scheduler goes by the defaults.
    const source = settings.services.includes('scheduler') ? replica : undefined;
    this.users = new RequestLimiter(
      () => source?.uncommittedState.config.perUser,
      () => clock.now(),
    );
    this.nodes = new RequestLimiter(
      () => undefined,
      () => clock.now(),
    );
  }

  listen(ready: (error?: Error) => void): void {
    const { services } = this.settings;
    const unhandled = callNames.find(
      (call) => services.includes(serverOf(call)) && !this.messageHandlers.has(call),
    );
    if (unhandled) return ready(new Error(`The call ${unhandled} is declared, but has no handler.`));
    for (const service of services) {
      for (const subject of callSubjectsOf(service))
        this.responder.subscribeAsLeader(service, subject, (message) => this.takeCall(service, message));
    }
    if (this.messageHandlers.has(reportPattern)) {
      this.responder.subscribeAsLeader('scheduler', `${subjectPrefixes.report}>`, (message) =>
        this.takeReport(message),
      );
    }
    for (const [subject, handler] of this.messageHandlers) {
      if (!handler.isEventHandler) continue;
      this.responder.subscribe(subject, (message) => {
        // Nobody is answered: an event is no request, whatever inbox it names.
        (async (): Promise<unknown> => handler(message.json()))().catch((error: unknown) =>
          this.responder.passOver(message, error),
        );
      });
    }
    ready();
  }

  /** The connection, and with it every subscription, belongs to `Connections`. */
  close(): void {}

  on(): void {
    throw new Error('This transport emits no events of its own');
  }

  unwrap<Native>(): Native {
    return this.responder as Native;
  }

  private takeCall(service: ServiceName, message: Msg): void {
    const { call, user } = callIn(message);
    if (serverOf(call) === service && isInbox(message.reply))
      this.responder.answer(message, this.call(call, user, message));
  }

  private takeReport(message: Msg): void {
    const node = message.subject.slice(subjectPrefixes.report.length);
    if (isInbox(message.reply)) this.responder.answer(message, this.dispatch(reportPattern, node, message));
  }

  private async call(call: string, user: string, message: Msg): Promise<object | undefined> {
    if (!declarationOf(call)) {
      throw new Refusal(
        'invalid',
        `This version has no call ${quote(call)}. It has ${callNames.join(', ')}.`,
      );
    }
    if (!user)
      throw new Refusal(
        'invalid',
        `The subject names no user; send to ${subjectPrefixes.call}${call}.<user>.`,
      );
    return this.dispatch(call, user, message);
  }

  /** A long poll that also changes an app keeps its turn until the writes before it are done, as other writes do. */
  private afterItsWrite(body: object, passTurn: () => void): void {
    if (!this.replica || !('tasks' in body || 'release' in body)) return passTurn();
    this.replica.write('scheduler', () => (): void => {}).then(passTurn, passTurn);
  }

  private async dispatch(
    pattern: string,
    caller: string,
    { data, subject }: Msg,
  ): Promise<object | undefined> {
    const isReport = pattern === reportPattern;
    parseName(caller, `The ${isReport ? 'node' : 'user'} in the subject`);
    const limiter = isReport ? this.nodes : this.users;
    return limiter.take(caller, data, declarationOf(pattern)?.urgent ?? false, async (bytes, waits) => {
      // A report's schema cleans the one text that is stored, which may be a process's own output.
      const body = (isReport ? readBody : decodeBody)(bytes, subject, bodyLimitOf(pattern));
      if (!isReport && (body as { wait?: unknown } | null)?.wait) this.afterItsWrite(body as object, waits());
      const result: unknown = await this.messageHandlers.get(pattern)!(body, caller);
      return (isObservable(result) ? await lastValueFrom(result) : result) as object | undefined;
    });
  }
}
