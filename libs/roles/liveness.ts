import type { Cluster, Node } from '#lib/cluster';
import { expiryOf, loseNode } from '#lib/commands';
import type { Replica } from '#lib/replica';
import { Sweeper } from './sweeper';

/** Declares silent nodes lost, while this copy has the registry's seat. */
export class Liveness {
  private readonly heardAtMs = new Map<string, number>();
  private readonly unanswered = new Map<string, number>();
  private readonly sweeper: Sweeper;

  constructor(private readonly replica: Replica) {
    this.sweeper = new Sweeper(replica, 'node-registry', (nowMs) => {
      const state = replica.uncommittedState;
      for (const node of state.nodes.values())
        if (this.isSilent(state, node, nowMs)) this.lose(node.id, nowMs);
    });
  }

  heard(node: string): void {
    this.heardAtMs.set(node, this.replica.ports.clock.now());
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
    }
  }

  forget(node: string): void {
    this.heardAtMs.delete(node);
  }

  /** A failure needs no handling: the next sweep finds the node again. */
  private lose(id: string, asOfMs: number): void {
    const decision = this.replica.write('node-registry', (transaction) => {
      const node = transaction.state.nodes.get(id);
      if (node && this.isSilent(transaction.state, node, asOfMs)) loseNode(transaction, node);
      return (): void => undefined;
    });
    decision.catch(() => {});
  }

  private isSilent(state: Cluster, node: Node, nowMs: number): boolean {
    if (this.unanswered.has(node.id)) return false;
    const heardAtMs = Math.max(this.sweeper.freshAtMs, this.heardAtMs.get(node.id) ?? 0);
    return node.state !== 'lost' && nowMs - heardAtMs > expiryOf(state, node) * 1000;
  }
}
