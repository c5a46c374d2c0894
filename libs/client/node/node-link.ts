import { randomBytes } from 'node:crypto';
import type { NatsConnection } from 'nats';
import type { Report, ReportAnswer, Success } from '#contracts';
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

  /** Returns what ends the subscription. */
  onWake(wake: () => void): () => void {
    const subscription = this.nats.subscribe(subjects.wake(this.node), { callback: wake });
    return (): void => subscription.unsubscribe();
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
    const answer = await this.report({ running: [], finished: [], asksBoot: true }, deadlineMs).catch(() => undefined);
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
      const trouble = error instanceof Refusal && error.code === 'unavailable' ? error.code : messageOf(error);
      const isNew = this.troubles.get(kind) !== trouble;
      this.troubles.set(kind, trouble);
      if (isNew) this.onError(error instanceof Error ? error : new Error(trouble));
      return false;
    }
  }
}
