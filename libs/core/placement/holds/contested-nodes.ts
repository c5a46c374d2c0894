import type { Hold, Node, Queue, Task } from '#core/cluster/entities';
import { runsOf } from '#core/cluster/runs';
import type { PendingAskIndex } from '../pending/pending-ask-index';

/** In each leaf, the highest priority of an ask that could pass a hold. */
function highestPriorities({ fits }: PendingAskIndex): Map<Queue, number> {
  const highest = new Map<Queue, number>();
  for (const { groups } of fits.satisfiable()) {
    for (const { asks } of groups) {
      const { queue, priority } = asks.first!.task.app;
      if (priority > (highest.get(queue!) ?? -Infinity)) highest.set(queue!, priority);
    }
  }
  return highest;
}

/**
 * The held nodes, less those that have only claims which no waiting ask may take. While 400 claims for GPUs were met,
 * trying their nodes before each grant took two thirds of the scheduler's time.
 */
export function contestedNodesOf(askIndex: PendingAskIndex): Node[] {
  let highest: Map<Queue, number> | undefined;
  const isContested = ({ claim, task: { app } }: Hold): boolean =>
    !claim ||
    (claim.victims.size === 0 &&
      app.priority < ((highest ??= highestPriorities(askIndex)).get(app.queue!) ?? -Infinity));
  return askIndex.heldNodes().filter(({ holds }) => runsOf(holds).some(({ first }) => isContested(first)));
}

/**
 * A quick test of whether a task could take any of the room held on these nodes. Where claims alone hold them, it rules
 * out all other leaves. Asking the order about each waiting ask took half of the time in which 400 claims were met.
 */
export function contendersFor(nodes: Node[]): (task: Task) => boolean {
  const lowest = new Map<Queue, number>();
  for (const { holds } of nodes) {
    for (const { first } of runsOf(holds)) {
      if (!first.claim) return () => true;
      const { queue, priority } = first.task.app;
      if (first.claim.victims.size === 0 && priority < (lowest.get(queue!) ?? Infinity))
        lowest.set(queue!, priority);
    }
  }
  return ({ app }) => app.priority > (lowest.get(app.queue!) ?? Infinity);
}
