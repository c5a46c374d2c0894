import { type ResourceSums, acrossInstances, onInstances } from '../arithmetic/resource-sums';
import { type AuditedContainer, type AuditedNode, add, isRunning, partitionOf } from './entries';
import { UserSums } from './user-sums';

export interface Sums {
  total: ResourceSums;
  /** By the path of a queue, with all that is under it. */
  used: Map<string, ResourceSums>;
}

/** How large each partition is, and what its queues use. To change an entry, subtract it and then add it again. */
export class PartitionSums {
  readonly users = new UserSums();
  private readonly byName = new Map<string, Sums>();

  of(node: AuditedNode): Sums {
    return this.in(partitionOf(node));
  }

  in(name: string): Sums {
    let sums = this.byName.get(name);
    if (!sums) this.byName.set(name, (sums = { total: new Map(), used: new Map() }));
    return sums;
  }

  countNode(node: AuditedNode, sign: 1 | -1): void {
    if (isRunning(node)) add(this.of(node).total, acrossInstances([node.capacity]), sign);
    if (isRunning(node) && node.out)
      add(this.of(node).total, acrossInstances([onInstances(node.capacity, node.out)]), sign > 0 ? -1 : 1);
    for (const container of node.containers) this.countContainer(container, sign);
  }

  countContainer({ app, node, size }: AuditedContainer, sign: 1 | -1): void {
    if (node.removed) return;
    this.users.count(app, size.across, sign);
    const { total, used } = this.of(node);
    // A draining node is as large as what runs on it.
    if (node.drain) add(total, size.across, sign);
    // So is a device instance that is out.
    else if (node.out && isRunning(node))
      add(total, acrossInstances([onInstances(size.taken, node.out)]), sign);
    for (const path of app.queues) {
      let queueUse = used.get(path);
      if (!queueUse) used.set(path, (queueUse = new Map<string, number>()));
      add(queueUse, size.across, sign);
    }
  }

  /** Auto-created queues, one for each user or run, would otherwise pile up. */
  forgetIfEmpty(path: string): void {
    for (const { used } of this.byName.values()) {
      if ([...(used.get(path)?.values() ?? [])].every((amount) => amount === 0)) used.delete(path);
    }
  }
}
