import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Msg, NatsConnection } from 'nats';
import type { OutputAnswer, OutputRequest, Report, ReportAnswer, Success } from '#contracts';
import { Refusal, subjects } from '#contracts/wire';
import { request } from '../request';
import { messageOf } from './container-run';
import type { NodeFields } from './options';

const bootPattern = /^client-\d{15}-/;

/** A node's side of NATS. */
export class NodeLink {
  /** New for each run, which ends the containers of the run before. A later run's sorts later. */
  private readonly boot = `client-${String(Date.now()).padStart(15, '0')}-${randomBytes(6).toString('hex')}`;
  /** The last trouble of each kind, so that an outage is told once. */
  private readonly troubles = new Map<string, string>();

  constructor(
    private readonly nats: NatsConnection,
    private readonly node: string,
    private readonly onError: (error: Error) => void,
  ) {}

  get isClosed(): boolean {
    return this.nats.isClosed();
  }

  /** Returns what ends the subscriptions. */
  listen(wake: () => void, isRunning: (id: string) => boolean): () => void {
    // It keeps no output, but says so: `allot run` and `allot logs` would take silence for an outage.
    const tellOutput = async (message: Msg): Promise<void> => {
      const { id, from, waitMs } = message.json<OutputRequest>();
      if (isRunning(id)) await sleep(waitMs, undefined, { ref: false });
      const answer: OutputAnswer = { found: { output: [], offset: from, done: !isRunning(id) } };
      if (message.reply?.startsWith('_INBOX.')) message.respond(JSON.stringify(answer));
    };
    const subscriptions = [
      this.nats.subscribe(subjects.wake(this.node), { callback: wake }),
      this.nats.subscribe(subjects.output(this.node), {
        // The scheduler asks again for an answer that could not be sent.
        callback: (_, message) => void tellOutput(message).catch(() => undefined),
      }),
    ];
    return (): void => subscriptions.forEach((subscription) => subscription.unsubscribe());
  }

  heartbeat(fields: NodeFields, deadlineMs: number): Promise<Success> {
    const body = { ...fields, agent: true, boot: this.boot };
    return request(this.nats, subjects.heartbeat(this.node), body, { deadlineMs });
  }

  report(report: Report, deadlineMs: number): Promise<Success<ReportAnswer>> {
    const reply = request(this.nats, subjects.report(this.node), report, { deadlineMs });
    return reply as Promise<Success<ReportAnswer>>;
  }

  /** Whether a later run serves this node. An earlier `boot` proves nothing: a restore brings those back. */
  async isReplaced(deadlineMs: number): Promise<boolean> {
    const answer = await this.report({ running: [], finished: [], asksBoot: true }, deadlineMs).catch(
      () => undefined,
    );
    const boot = answer?.boot ?? '';
    return bootPattern.test(boot) && boot > this.boot;
  }

  /** Whether it went well. A failure goes to `onError`. */
  async attempt(kind: 'heartbeat' | 'report', send: () => Promise<unknown>): Promise<boolean> {
    try {
      await send();
      this.troubles.delete(kind);
      return true;
    } catch (error) {
      const trouble =
        error instanceof Refusal && error.code === 'unavailable' ? error.code : messageOf(error);
      const isNew = this.troubles.get(kind) !== trouble;
      this.troubles.set(kind, trouble);
      if (isNew) this.onError(error instanceof Error ? error : new Error(trouble));
      return false;
    }
  }
}
