import { Injectable } from '@nestjs/common';
import type { Msg, Subscription } from 'nats';
import { Refusal, type ServiceName, subjectPrefixes } from '#contracts/wire';
import type { NatsBus } from '#runtime/nats/nats-bus';
import { isRepeat } from '#runtime/nats/repeated-request';
import { Faults } from '#runtime/replica/faults';
import { LeaderElection } from '#runtime/replica/leader-election';
import { Logger } from '#runtime/replica/ports';
import { Connections } from './connections';
import { InFlightRequests } from './in-flight-requests';

/** A process's side of NATS: its subscriptions, and its replies. */
@Injectable()
export class NatsResponder {
  private readonly bus: NatsBus;
  private readonly inFlight: InFlightRequests;
  private readonly served = new Map<ServiceName, string[]>();

  constructor(
    { bus }: Connections,
    private readonly election: LeaderElection,
    private readonly logger: Logger,
    private readonly faults: Faults,
  ) {
    this.bus = bus;
    this.inFlight = new InFlightRequests(bus);
  }

  /** Gives a function that ends the subscription. */
  subscribe(subject: string, handle: (message: Msg) => void): () => void {
    const subscription = this.subscribeInGroup(subject, undefined, handle);
    return () => subscription.unsubscribe();
  }

  /** Each message goes to one member of the queue group. */
  subscribeInGroup(subject: string, queue: string | undefined, handle: (message: Msg) => void): Subscription {
    return this.bus.connection.subscribe(subject, {
      queue,
      callback: (error, message) => {
        if (error) this.logger.error({ err: error, subject }, 'A subscription failed');
        else this.guarded(handle, message);
      },
    });
  }

  /** Only the leader subscribes, with no queue group: a frozen copy must not be handed requests. */
  subscribeAsLeader(service: ServiceName, subject: string, handle: (message: Msg) => void): void {
    this.addSubject(service, subject);
    this.election.whileLeader(service, () =>
      this.subscribe(subject, (message) => {
        if (!isRepeat(message) || !this.isAnswering(message.reply ?? '')) handle(message);
      }),
    );
  }

  /** Whether a request with this inbox has been taken, and not answered until just now. */
  isAnswering(inbox: string): boolean {
    return this.inFlight.has(inbox);
  }

  addSubject(service: ServiceName, subject: string): void {
    this.served.set(service, [...this.subjectsOf(service), subject]);
  }

  /** What a service's leader listens to. */
  subjectsOf(service: ServiceName): string[] {
    return this.served.get(service) ?? [];
  }

  /** No promise rests on an event, so one that cannot be read is only noted. */
  passOver({ subject }: Msg, error: unknown): void {
    this.logger.warn({ err: error, subject }, 'Passed over an event that cannot be read');
  }

  /** Sends the outcome to the message's inbox, if it has one. */
  answer({ reply: inbox }: Pick<Msg, 'reply'>, outcome: Promise<object | undefined>): void {
    if (inbox) this.inFlight.take(inbox);
    const send = (reply: object | undefined): void => {
      if (!inbox) return;
      this.inFlight.finish(inbox);
      if (reply) this.bus.publish(inbox, this.encode(reply));
    };
    outcome
      .then(send, (error: unknown) => send(this.faults.refusalFor(error)?.toReply()))
      .catch((error: unknown) => this.faults.report(error, 'A reply could not be sent'));
  }

  /** An error that escaped would end the connection's reading of all subjects. */
  private guarded(handle: (message: Msg) => void, message: Msg): void {
    try {
      handle(message);
    } catch (error) {
      this.faults.report(error, 'A message could not be handled');
    }
  }

  private encode(reply: object): string {
    const text = JSON.stringify(reply);
    const { maxPayload } = this.bus;
    if (text.length * 3 <= maxPayload || Buffer.byteLength(text) <= maxPayload) return text;
    const message = `The reply is larger than the ${maxPayload} bytes that the NATS server allows; ask for less, or raise its max_payload.`;
    return JSON.stringify(new Refusal('invalid', message).toReply());
  }
}

/** A subject that ends in `call.app.kill.ann.lee` is the call `app.kill` of the user `ann.lee`. */
export function callIn({ subject }: Msg): { call: string; user: string } {
  const [noun = '', verb = '', ...user] = subject.slice(subjectPrefixes.call.length).split('.');
  return { call: verb ? `${noun}.${verb}` : noun, user: user.join('.') };
}
