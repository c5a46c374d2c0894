import type { Cluster, Node } from '#lib/cluster';
import type { NodeView } from '#lib/contracts';
import { leftOf } from '#lib/resources';
import { type Paging, page } from './page';

export function nodeView({ kinds }: Cluster, node: Node): NodeView {
  const { total, used } = node.room;
  const { agent, attributes = {}, rack, address } = node.description;
  return {
    id: node.id,
    state: node.state,
    partition: node.partition.name,
    total: kinds.toAmounts(total),
    used: kinds.toAmounts(used),
    free: node.state === 'running' ? kinds.toAmounts(leftOf(total, used)) : {},
    holds: [],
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
