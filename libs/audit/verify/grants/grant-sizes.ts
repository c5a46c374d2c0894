import type { ContainerGranted } from '#contracts';
import { withImplied } from '../arithmetic/implied';
import { type ResourceSums, acrossInstances, takenBy } from '../arithmetic/resource-sums';
import { type AuditedNode, type AuditedTask, type GrantSize, add } from './entries';

export function sizeOf(task: AuditedTask, grant: ContainerGranted): GrantSize {
  if (task.size) return task.size;
  const taken = takenBy(task.record, grant);
  const size = { taken, across: acrossInstances([taken]) };
  if (!task.record.devices?.length) task.size = size;
  return size;
}

export function sizeOn({ capacity }: AuditedNode, asked: ResourceSums): GrantSize {
  const taken = withImplied(asked, capacity);
  return { taken, across: acrossInstances([taken]) };
}

/** What containers imply follows the size of their node's cards. */
export function resizeContainers(node: AuditedNode): void {
  for (const container of node.containers) {
    if (!container.asked) continue;
    add(node.used, container.size.taken, -1);
    container.size = sizeOn(node, container.asked);
    add(node.used, container.size.taken, 1);
  }
}
