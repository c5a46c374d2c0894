import { Controller } from '@nestjs/common';
import type { Body, ContainerView, OutputRequest, SessionAnswer, SessionRequest } from '#contracts';
import { type Failure, Refusal, quote, subjects } from '#contracts/wire';
import { containerForSession, containerToEnter } from '#core/views/sessions';
import { success } from '#core/views/success';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { Bus } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';

/** A longer wait is answered early, so that a lost right or a dead agent is soon noticed. */
const longestWaitMs = 5000;
const patienceMs = 3000;

/** With its user in its name, a session is out of reach of everyone else who may enter the container. */
const nameOf = (user: string, session?: string): string | undefined => session && `${user} ${session}`;

/** Relays sessions between users and nodes, outside the commit loop. It keeps nothing, so a standby can take over. */
@Controller()
export class SessionsController {
  constructor(
    private readonly replica: Replica,
    private readonly bus: Bus,
  ) {}

  @OnCall('container.exec')
  async exec({ id, session, ...start }: Body<'container.exec'>, user: string): AsyncReply<'container.exec'> {
    const name = nameOf(user, session);
    const { seq: before, container } = await this.find(id, user, session);
    // A repeated request finds its session, and one that the node would refuse is not logged.
    if (container.state === 'ended') await this.replica.read((state) => containerToEnter(state, user, id));
    const known = await this.ask(container, { name }).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.code !== 'not-found') throw error;
    });
    if (known) return success({ seq: before }, { session });
    const seq = await this.replica.write(
      'scheduler',
      (transaction) => {
        const { app, node } = containerToEnter(transaction.state, user, id);
        transaction.emit({ type: 'container.entered', by: user, container: id, app, node });
        return (state): number => state.seq;
      },
      { user },
    );
    await this.ask(container, { name, start });
    return success({ seq }, { session });
  }

  @OnCall('session.read')
  async read(
    { id, session, from = 0, wait }: Body<'session.read'>,
    user: string,
  ): AsyncReply<'session.read'> {
    const { seq, container } = await this.find(id, user, session);
    const request = { name: nameOf(user, session), read: from };
    const { output, offset, exitCode, hungUp } = await this.ask(container, request, wait);
    return success({ seq }, { output, offset, exitCode, hungUp });
  }

  @OnCall('session.write')
  async write(
    { id, session, wait, ...input }: Body<'session.write'>,
    user: string,
  ): AsyncReply<'session.write'> {
    const { seq, container } = await this.find(id, user, session);
    const { received, closed } = await this.ask(container, { name: nameOf(user, session), input }, wait);
    if (!closed && received < (input.from ?? 0))
      throw new Refusal('conflict', `from: the session has had only ${received} bytes; go on from there.`);
    return success({ seq }, { received, closed });
  }

  private find(
    id: string,
    user: string,
    session?: string,
  ): Promise<{ seq: number; container: ContainerView }> {
    return this.replica.read((state) => ({
      seq: state.seq,
      container: containerForSession(state, user, id, session !== undefined),
    }));
  }

  private async ask(container: ContainerView, session: SessionRequest, wait = 0): Promise<SessionAnswer> {
    const { id, node, startedAt, state } = container;
    const waitMs = Math.min(Math.ceil(wait * 1000), longestWaitMs);
    const request: OutputRequest = { id, startedAt, from: 0, waitMs, session };
    const text = await this.bus.request(subjects.output(node), JSON.stringify(request), waitMs + patienceMs);
    const answer =
      text === undefined
        ? new Refusal(
            'unavailable',
            `The agent of node ${quote(node)} does not answer; ask again once it runs.`,
          ).toReply()
        : (JSON.parse(text) as SessionAnswer | Failure);
    if (!('error' in answer)) return answer;
    if (state === 'ended' && answer.error.code === 'unavailable')
      throw new Refusal('not-found', `Container ${quote(id)} has ended, and its sessions with it.`);
    throw new Refusal(answer.error.code, answer.error.message);
  }
}
