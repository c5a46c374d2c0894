import type { NodeView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import { shownStateOf, takesWork } from '#core/cluster/nodes';
import { type ReadonlyVector, leftOf, sumOf } from '#core/resources/vector';
import { maintenanceViews } from './maintenance';
import { timeIfAny, timeOf } from './page';

/** Keeps one node's entry within the size of a message. */
const maxHoldsShown = 1000;
const maxStuckShown = 100;

/** What its containers take. The room also counts holds and reserved rooms. */
export function usedOf({ room, holds, reserved }: Node): ReadonlyVector {
  if (holds.length + reserved.length === 0) return room.used;
  return leftOf(room.used, sumOf([...holds, ...reserved].map(({ shape }) => shape.vector)));
}

export function nodeView({ kinds }: Cluster, node: Node): NodeView {
  const { total, used } = node.room;
  const {
    agent,
    attributes = {},
    rack,
    address,
    accepting = true,
    problem,
    devicesOut,
    runsFor,
    features,
    enforces,
  } = node.description;
  const stuck = node.stuck.slice(0, maxStuckShown).map((container) => ({
    container: containerId(container),
    app: container.task.app.id,
    resources: kinds.toAmounts(container.shape.vector),
    since: timeOf(container.stuckAtMs!),
  }));
  return {
    id: node.id,
    state: shownStateOf(node),
    partition: node.partition.name,
    total: kinds.toAmounts(total),
    used: kinds.toAmounts(usedOf(node)),
    free: takesWork(node) ? kinds.toAmounts(leftOf(total, used)) : {},
    holds: [...node.holds, ...node.reserved].slice(0, maxHoldsShown).map((hold) => ({
      ...('task' in hold
        ? { app: hold.task.app.id, task: hold.task.record.name }
        : { reservation: hold.reservation.id }),
      resources: kinds.toAmounts(hold.shape.vector),
      since: timeOf(hold.sinceMs),
    })),
    drainUntil: node.state === 'draining' ? timeIfAny(node.drain?.untilMs) : undefined,
    maintenance: maintenanceViews(node),
    containers: node.containers.size,
    stuck: stuck.length > 0 ? stuck : undefined,
    agent,
    accepting,
    problem,
    devicesOut,
    runsFor,
    features,
    enforces,
    attributes,
    rack,
    address,
  };
}
