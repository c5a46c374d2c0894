import type { Node, Task } from '#core/cluster/entities';

// A task with `onePerNode` has at most one live container on a node. `matches` closes the nodes on which it runs, so
// every search leaves them out. What plans several containers at once takes each node once.

/** Whether some nodes are closed to a task because it runs there. Until then it fits where any like task does. */
export function closesNodes({ record, running }: Task): boolean {
  return record.onePerNode === true && running > 0;
}

/** Whether `onePerNode` keeps a task off a node. A container that is stopping still counts. */
export function isClosedTo(task: Task, node: Node): boolean {
  if (!closesNodes(task)) return false;
  if (node.containers.size <= task.running) {
    for (const container of node.containers) if (container.task === task) return true;
    return false;
  }
  for (const live of [task.runningContainers, task.stoppingContainers])
    for (const container of live ?? []) if (container.node === node) return true;
  return false;
}

/** The part of a key that keeps a task from sharing its searches with others. */
export function ownKeyOf({ app, ordinal }: Task): string {
  return `@${app.seq}.${ordinal}`;
}
