import type { Node, Task } from '#core/cluster/entities';
import { lowestRepeat } from '#core/cluster/repeats';

const noNodes: readonly string[] = [];

/**
 * Puts the nodes on which a task's next attempt has failed before behind the others, the latest failure last. A
 * node that fails fast always has room, and would otherwise use up every retry.
 */
export function* untriedFirst(task: Task, nodes: Iterable<Node>): Generator<Node> {
  const failedOn = failedNodesOf(task);
  const tried: Node[] = [];
  for (const node of nodes) {
    if (failedOn.includes(node.id)) tried.push(node);
    else yield node;
  }
  yield* tried.sort((a, b) => failedOn.indexOf(a.id) - failedOn.indexOf(b.id));
}

export function failedNodesOf({ repeats, round }: Task): readonly string[] {
  return (lowestRepeat(repeats) ?? round)?.setbacks?.failedOn ?? noNodes;
}
