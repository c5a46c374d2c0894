import { type Cluster, type Container, containerId } from '#lib/cluster';
import type { ContainerView, Report } from '#lib/contracts';
import { containerView } from './containers';

/** A container that a node is told of, before its payload has been fetched. */
export interface Order {
  container: ContainerView;
  payload: string | undefined;
}

export interface Orders {
  start: (Order & { env: Record<string, string>; maxRuntime: number | undefined })[];
  leases: Order[];
  stop: string[];
}

function variablesOf(container: Container, view: ContainerView): Record<string, string> {
  return {
    ALLOT_APP: view.app,
    ALLOT_TASK: view.task,
    ALLOT_CONTAINER: view.id,
    ALLOT_INDEX: String(view.index),
    ALLOT_COUNT: String(container.task.record.count),
    ALLOT_ATTEMPT: String(view.attempt),
    ALLOT_RESOURCES: JSON.stringify(view.resources),
    CUDA_VISIBLE_DEVICES: container.binding?.gpu?.join() ?? '',
  };
}

/** What a node should do. It follows from the state and the report alone, so a lost answer heals. */
export function ordersFor(state: Cluster, nodeId: string, report: Report): Orders {
  const unknown = new Set(report.running);
  const orders: Orders = { start: [], leases: [], stop: [] };
  const reportedLeases: Order[] = [];
  for (const live of state.nodes.get(nodeId)?.containers ?? []) {
    const id = containerId(live);
    const reported = unknown.delete(id);
    const { command, payload } = live.task.record;
    if (live.state === 'stopping') orders.stop.push(id);
    else if (!command)
      (reported ? reportedLeases : orders.leases).push({ container: containerView(state, live), payload });
    else if (!reported) {
      const container = containerView(state, live);
      orders.start.push({
        container,
        payload,
        env: variablesOf(live, container),
        maxRuntime: live.maxRuntime,
      });
    }
  }
  // Leases that the node has not named come first, in case not all of them fit into the answer.
  return {
    start: orders.start,
    leases: orders.leases.concat(reportedLeases),
    stop: orders.stop.concat([...unknown]),
  };
}
