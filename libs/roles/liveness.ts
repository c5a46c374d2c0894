import type { Cluster, Node } from '#lib/cluster';
import { expiryOf, loseNode } from '#lib/commands';
import type { Replica } from '#lib/replica';

const sweepMs = 250;
/** Sweeps further apart than this mean that we, and not the nodes, were away. */
const outageMs = 1500;

/** Declares silent nodes lost, while this copy has the registry's seat. */
export class Liveness {
  private readonly heardAtMs = new Map<string, number>();
  /** Every node counts as heard at this time, so that an outage of ours evicts nobody. */
  private freshAtMs = 0;
  private sweptAtMs = -Infinity;

  constructor(private readonly replica: Replica) {
    replica.seating.whileSeated('node-registry', () => this.keepSweeping());
  }

  heard(node: string): void {
    this.heardAtMs.set(node, this.replica.ports.clock.now());
  }

  forget(node: string): void {
    this.heardAtMs.delete(node);
  }

  private keepSweeping(): () => void {
    let stopped = false;
    let cancel = (): void => {};
    const next = (): void => {
      if (!stopped) cancel = this.replica.ports.clock.after(sweepMs, () => void this.sweep().then(next));
    };
    this.sweptAtMs = -Infinity;
    next();
    return () => {
      stopped = true;
      cancel();
    };
  }

  private async sweep(): Promise<void> {
    const { bus, clock } = this.replica.ports;
    try {
      // Once this is back, every heartbeat that the bus took before it has been heard.
      await bus.roundTrip();
      const nowMs = clock.now();
      if (nowMs - this.sweptAtMs > outageMs) this.freshAtMs = nowMs;
      this.sweptAtMs = nowMs;
      const state = this.replica.uncommittedState;
      for (const node of state.nodes.values())
        if (this.isSilent(state, node, nowMs)) this.lose(node.id, nowMs);
    } catch {
      this.sweptAtMs = -Infinity;
    }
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
    const heardAtMs = Math.max(this.freshAtMs, this.heardAtMs.get(node.id) ?? 0);
    return node.state !== 'lost' && nowMs - heardAtMs > expiryOf(state, node) * 1000;
  }
}
