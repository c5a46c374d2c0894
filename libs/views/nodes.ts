import type { Cluster, Node } from '#lib/cluster';
import type { NodeView } from '#lib/contracts';
import { leftOf, sumOf } from '#lib/resources';
import { type Paging, page, timeIfAny, timeOf } from './page';

export function nodeView({ kinds }: Cluster, node: Node): NodeView {
  const { total, used } = node.room;
  const { agent, attributes = {}, rack, address } = node.description;
  return {
    id: node.id,
    state: node.state,
    partition: node.partition.name,
    total: kinds.toAmounts(total),
    used: kinds.toAmounts(leftOf(used, sumOf(node.holds.map(({ shape }) => shape.vector)))),
    free: node.state === 'running' ? kinds.toAmounts(leftOf(total, used)) : {},
    holds: node.holds.map(({ task, shape, sinceMs }) => ({
      app: task.app.id,
      task: task.record.name,
      resources: kinds.toAmounts(shape.vector),
      since: timeOf(sinceMs),
    })),
    drainUntil: node.state === 'draining' ? timeIfAny(node.drain?.untilMs) : undefined,
    containers: node.containers.size,
    agent,
    attributes,
    rack,
    address,
  };
}

export function listNodes(state: Cluster, paging: Paging): { nodes: NodeView[]; next?: string } {
  const { views, next } = page(paging, {
    items: state.nodes.values(),
    rank: (node) => node.seq,
    view: (node) => nodeView(state, node),
  });
  return { nodes: views, next };
}
