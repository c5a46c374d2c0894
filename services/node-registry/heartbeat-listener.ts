import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Subscription } from 'nats';
import { subjectPrefixes } from '#contracts/wire';
import { isInbox } from '#runtime/nats/inbox';
import { isRepeat } from '#runtime/nats/repeated-request';
import { ProcessSettings } from '#runtime/nest/connections';
import { NatsResponder } from '#runtime/nest/nats-responder';
import { LeaderElection } from '#runtime/replica/leader-election';
import { Clock, Logger } from '#runtime/replica/ports';
import { type Confirmation, HeartbeatThread } from './heartbeat-thread';
import { NodeLiveness } from './node-liveness';
import { NodeRegistryService } from './node-registry.service';
import type { RawHeartbeat } from './repeat-filter';

const subject = `${subjectPrefixes.heartbeat}>`;
/** Waking for this many repeats a second takes over 1% of a core. Fewer are not worth a thread's memory and start. */
const repeatsForThread = 100;
/** Doubles each time, since every failure gives silent nodes their whole expiry again. */
const firstRetryMs = 10_000;

/**
 * Hears heartbeats while this copy leads: in the main thread, and in another once many repeat. A raw subscription
 * takes about four times as many messages a second as a Nest handler.
 */
@Injectable()
export class HeartbeatListener implements OnModuleInit {
  /** Has only this process's two threads, so that each heartbeat reaches one of them while they change places. */
  private readonly group = randomUUID();
  private subscription: Subscription | undefined;
  private thread: HeartbeatThread | undefined;
  private repeats = { count: 0, untilMs: 0 };
  private retry = { atMs: 0, afterMs: firstRetryMs };

  constructor(
    private readonly registry: NodeRegistryService,
    private readonly liveness: NodeLiveness,
    private readonly responder: NatsResponder,
    private readonly election: LeaderElection,
    private readonly settings: ProcessSettings,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    this.responder.addSubject('node-registry', subject);
    this.election.whileLeader('node-registry', () => {
      this.subscribe();
      return (): void => {
        this.subscription?.unsubscribe();
        this.subscription = undefined;
        this.thread?.stop();
        this.useThread(undefined);
      };
    });
  }

  private subscribe(): void {
    this.subscription ??= this.responder.subscribeInGroup(subject, this.group, (message) => {
      const { data: bytes, reply } = message;
      const node = message.subject.slice(subjectPrefixes.heartbeat.length);
      this.take({ node, bytes, reply, isRetry: isRepeat(message) });
    });
  }

  private take({ node, bytes, reply, isRetry }: RawHeartbeat): void {
    if (!this.thread && this.registry.isLast(node, bytes)) this.countRepeat();
    if (!reply && this.registry.skipsHeartbeat(node, bytes)) return;
    if (reply && (!isInbox(reply) || (isRetry && this.responder.isAnswering(reply)))) return;
    this.responder.answer({ reply }, this.registry.heartbeat(node, bytes));
  }

  private countRepeat(): void {
    if (!this.subscription) return;
    const nowMs = this.clock.now();
    if (nowMs > this.repeats.untilMs) this.repeats = { count: 0, untilMs: nowMs + 1000 };
    if (++this.repeats.count >= repeatsForThread && nowMs >= this.retry.atMs) this.startThread();
  }

  private startThread(): void {
    const thread: HeartbeatThread = new HeartbeatThread(this.settings.natsUrl, this.group, {
      handOver: async (): Promise<void> => {
        if (this.thread !== thread) return;
        const { subscription } = this;
        this.subscription = undefined;
        await subscription?.drain();
        this.logger.info({}, 'Hearing heartbeats in a thread');
      },
      take: (heartbeat): void => this.take(heartbeat),
      skipsRepeat: (node): boolean => this.registry.skipsRepeat(node),
      confirm: (nodes): Promise<Confirmation> => this.confirm(nodes),
    });
    this.useThread(thread);
    thread.ended.catch((error: unknown) => {
      if (this.thread !== thread) return;
      this.logger.warn({ err: error }, 'Hearing heartbeats without their thread');
      const { afterMs } = this.retry;
      this.retry = { atMs: this.clock.now() + afterMs, afterMs: 2 * afterMs };
      this.useThread(undefined);
      this.subscribe();
    });
  }

  /** After a failure each is taken in full, which tells its sender the cause. */
  private confirm(nodes: string[]): Promise<Confirmation> {
    return this.registry.confirmRepeats(nodes).then(
      ({ reply, stale }) => ({ reply: JSON.stringify(reply), stale }),
      () => ({ reply: '', stale: nodes }),
    );
  }

  private useThread(thread: HeartbeatThread | undefined): void {
    this.thread = thread;
    this.liveness.hearThrough(thread);
  }
}
