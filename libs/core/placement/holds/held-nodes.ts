import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, Task } from '#core/cluster/entities';

/** Which nodes of a partition are held, and how many holds each user has there. Make a new one when a hold changes. */
export class HeldNodes {
  /** In the order of their oldest holds. */
  readonly nodes: Node[];
  private byUser: Map<string, number> | undefined;

  constructor(
    private readonly state: Cluster,
    private readonly partition: Partition,
  ) {
    const nodes = new Set<Node>();
    for (const { node } of state.holds.values()) if (node.partition === partition) nodes.add(node);
    this.nodes = [...nodes];
  }

  /** Gangs of tiny members could otherwise place millions of holds, which every later step would pay for. */
  allowsGang({ app, pending }: Task): boolean {
    return ((this.byUser ??= this.countByUser()).get(app.user) ?? 0) + pending <= limits.userHolds;
  }

  private countByUser(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { node, task } of this.state.holds.values())
      if (node.partition === this.partition) counts.set(task.app.user, (counts.get(task.app.user) ?? 0) + 1);
    return counts;
  }
}
