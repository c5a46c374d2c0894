import type { Answers, Body, NodeSums, NodeView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { takesWork } from '#core/cluster/nodes';
import { leftOf, sumOf } from '#core/resources/vector';
import { sortNodes } from './node-order';
import { findNodes, hasMaintenance, hasProblem } from './node-search';
import { gpuViews, userViews } from './node-tenants';
import { nodeView, usedOf } from './nodes';
import { page } from './page';

function sumsOf({ kinds }: Cluster, nodes: Node[]): NodeSums {
  return {
    nodes: nodes.length,
    problem: nodes.filter(hasProblem).length,
    maintenance: nodes.filter(hasMaintenance).length,
    total: kinds.toAmounts(sumOf(nodes.map(({ room }) => room.total))),
    used: kinds.toAmounts(sumOf(nodes.map(usedOf))),
    free: kinds.toAmounts(sumOf(nodes.filter(takesWork).map(({ room }) => leftOf(room.total, room.used)))),
  };
}

export function listNodes(state: Cluster, body: Body<'node.list'>): Omit<Answers['node.list'], 'refused'> {
  const found = findNodes(state, body);
  const sums = body.sums ? sumsOf(state, found) : undefined;
  const view = (node: Node): NodeView => ({
    ...nodeView(state, node),
    ...(body.gpus && { gpus: gpuViews(state, node) }),
    ...(body.users && { users: userViews(state, node) }),
  });
  if (body.sort === undefined && !body.descending) {
    const { views, next } = page(body, { items: found, rank: (node) => node.seq, view });
    return { nodes: views, next, sums };
  }
  const { sorted, cursorAfter } = sortNodes(state, found, body);
  const { views, next } = page(
    { limit: body.limit },
    { items: sorted.entries(), rank: ([place]) => place + 1, view: ([, node]) => view(node) },
  );
  return { nodes: views, next: next && cursorAfter(sorted[views.length - 1]!), sums };
}
