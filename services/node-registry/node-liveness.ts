import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Node } from '#core/cluster/entities';
import { loseNode, lossAfter, silenceAfter, silenceNode } from '#core/commands/manage-node';
import { Faults } from '#runtime/replica/faults';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import { Bus, Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { SilenceDetector } from '#runtime/replica/silence-detector';

/** A node whose expiry a new configuration shortens is noticed at most this much later. */
const longestRestMs = 2000;

/** Holds back heartbeats, at most until a round trip. */
type Relay = Pick<Bus, 'roundTrip'>;

/** Declares nodes silent, and then lost, while this copy is the registry's leader. */
@Injectable()
export class NodeLiveness implements OnModuleInit {
  private readonly heardAtMs = new Map<string, number>();
  private readonly unanswered = new Map<string, number>();
  private readonly silence: SilenceDetector;
  /** Nobody falls silent before this. Looking at 20,000 nodes in every sweep took 3% of a busy process. */
  private restUntilMs = 0;
  private relay: Relay | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly clock: Clock,
    private readonly periodic: PeriodicTasks,
    private readonly faults: Faults,
    bus: Bus,
  ) {
    let askedAtMs = 0;
    const roundTrip = (): Promise<void> => {
      askedAtMs = clock.now();
      return (this.relay ?? bus).roundTrip();
    };
    // A relay still holds what came after its answer, however long this thread took to read that.
    this.silence = new SilenceDetector({ roundTrip }, clock, (nowMs) =>
      this.look(this.relay ? askedAtMs : nowMs),
    );
  }

  onModuleInit(): void {
    this.periodic.startAsLeader('node-registry', () => this.silence.restart());
  }

  /** What a former relay held is gone, so everyone then counts as heard. */
  hearThrough(relay: Relay | undefined): void {
    if (this.relay) this.silence.restart();
    this.relay = relay;
  }

  /** Acts once the heartbeats that were sent before now have been taken. */
  afterHeartbeats<Result>(act: () => Promise<Result>): Promise<Result> {
    return this.relay ? this.relay.roundTrip().then(act, act) : act();
  }

  heard(node: string): void {
    this.heardAtMs.set(node, this.clock.now());
  }

  /** A node may send its next heartbeat only once this one is answered, so until then the silence is ours. */
  async whileAnswering<Result>(node: string, answer: Promise<Result>): Promise<Result> {
    const { unanswered } = this;
    unanswered.set(node, (unanswered.get(node) ?? 0) + 1);
    try {
      return await answer;
    } finally {
      if (unanswered.get(node) === 1) unanswered.delete(node);
      else unanswered.set(node, unanswered.get(node)! - 1);
      this.heard(node);
      this.restUntilMs = 0;
    }
  }

  forget(node: string): void {
    this.heardAtMs.delete(node);
  }

  private look(nowMs: number): void {
    if (nowMs < this.restUntilMs) return;
    const state = this.replica.uncommittedState;
    let firstMs = nowMs + longestRestMs;
    for (const node of state.nodes.values()) {
      const dueAtMs =
        this.lastHeardMs(node) + Math.min(silenceAfter(state, node), lossAfter(state, node)) * 1000;
      if (nowMs > dueAtMs) this.expire(node.id, nowMs);
      firstMs = Math.min(firstMs, dueAtMs);
    }
    this.restUntilMs = firstMs;
  }

  /** After a failure, the next sweep finds the node again. */
  private expire(id: string, asOfMs: number): void {
    const decision = this.replica.write('node-registry', (transaction) => {
      const { state } = transaction;
      const node = state.nodes.get(id);
      const silentSeconds = node ? (asOfMs - this.lastHeardMs(node)) / 1000 : 0;
      if (node && silentSeconds > lossAfter(state, node)) loseNode(transaction, node);
      else if (node && silentSeconds > silenceAfter(state, node)) silenceNode(transaction, node);
      return (): void => undefined;
    });
    decision.catch((error: unknown) => this.faults.inBackground(error, 'Could not declare a node lost'));
  }

  /** Infinity for a node that cannot expire now. */
  private lastHeardMs(node: Node): number {
    if (node.state === 'lost' || this.unanswered.has(node.id)) return Infinity;
    return Math.max(this.silence.listeningSinceMs, this.heardAtMs.get(node.id) ?? 0);
  }
}
