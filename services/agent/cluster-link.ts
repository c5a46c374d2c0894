import type { Msg, NatsConnection } from 'nats';
import { type OutputRequest, type Success, outputRequest, parse } from '#contracts';
import { type Failure, Refusal, subjects } from '#contracts/wire';
import { askNode } from '#runtime/nats/ask-node';
import { requestWithRepeats } from '#runtime/nats/repeated-request';
import type { Logger } from '#runtime/replica/ports';

/** Whether an agent serves this node. One does from the moment that its first heartbeat has been committed. */
export function agentAnswers(nats: NatsConnection, node: string): Promise<boolean> {
  return askNode(nats, subjects.output(node), '{}', 2000).then(
    () => true,
    () => false,
  );
}

/** An agent's side of NATS. */
export class ClusterLink {
  /** The last trouble on each subject, so that an outage is logged once. */
  private readonly troubles = new Map<string, string>();

  constructor(
    private readonly nats: NatsConnection,
    private readonly node: string,
    private readonly logger: Logger,
  ) {}

  /** Silence comes back as `unavailable`. */
  async send<Answer = object>(
    kind: 'heartbeat' | 'report',
    body: object,
    timeoutMs: number,
  ): Promise<Success<Answer> | Failure> {
    const bytes = Buffer.from(JSON.stringify(body));
    const reply = await requestWithRepeats(this.nats, subjects[kind](this.node), bytes, { timeoutMs })
      .then((message) => message.json<Success<Answer> | Failure>())
      .catch(() => new Refusal('unavailable', 'No service answers.').toReply());
    if (reply.ok) {
      if (this.troubles.delete(kind)) this.logger.info({ kind }, 'The cluster answers');
    } else if (this.troubles.get(kind) !== reply.error.message) {
      this.troubles.set(kind, reply.error.message);
      this.logger.warn({ kind, ...reply.error }, 'A message was not taken');
    }
    return reply;
  }

  onWake(wake: () => void): void {
    this.nats.subscribe(subjects.wake(this.node), { callback: wake });
  }

  serveOutput(read: (request: OutputRequest) => Promise<object>): void {
    const answer = async (message: Msg): Promise<object> => read(parse(outputRequest, message.json()));
    this.nats.subscribe(subjects.output(this.node), {
      callback: (failure, message) => {
        if (failure || !message.reply?.startsWith('_INBOX.')) return;
        answer(message)
          .catch(({ message }: Error) =>
            new Refusal('conflict', `Node ${this.node} cannot read the output: ${message}`).toReply(),
          )
          .then((reply) => message.respond(JSON.stringify(reply)))
          .catch((error: unknown) => this.logger.warn({ err: error }, 'Output could not be sent'));
      },
    });
  }
}
