import type { Answers, Body, NodeSums, NodeView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { takesWork } from '#core/cluster/nodes';
import { addTo, leftOf, zeroVector } from '#core/resources/vector';
import { sortNodes } from './node-order';
import { hasMaintenance, hasProblem, matcherOf } from './node-search';
import { gpuViews, userViews } from './node-tenants';
import { nodeView, usedOf } from './nodes';
import { nodesByName, prepareNodesByName } from './nodes-by-name';
import { page } from './page';

function sumsOf({ kinds }: Cluster, nodes: Node[]): NodeSums {
  const [total, used, free] = [zeroVector(), zeroVector(), zeroVector()];
  let [problem, maintenance] = [0, 0];
  for (const node of nodes) {
    const { room } = node;
    if (hasProblem(node)) problem++;
    if (hasMaintenance(node)) maintenance++;
    addTo(total, room.total);
    addTo(used, usedOf(node));
    if (takesWork(node)) addTo(free, leftOf(room.total, room.used));
  }
  return {
    nodes: nodes.length,
    problem,
    maintenance,
    total: kinds.toAmounts(total),
    used: kinds.toAmounts(used),
    free: kinds.toAmounts(free),
  };
}

const isSorted = ({ sort, descending }: Body<'node.list'>): boolean =>
  sort !== undefined || descending === true;

/** Does one slice of what the first sorted list would do all at once. Returns whether none is left. */
export function prepareNodeList(state: Cluster, body: Body<'node.list'>): boolean {
  return !isSorted(body) || !prepareNodesByName(state);
}

function candidatesOf(state: Cluster, body: Body<'node.list'>): readonly Node[] {
  if (body.id !== undefined) return [state.nodes.get(body.id) ?? []].flat();
  return isSorted(body) ? nodesByName(state) : [...state.nodes.values()];
}

export function listNodes(state: Cluster, body: Body<'node.list'>): Omit<Answers['node.list'], 'refused'> {
  const found = candidatesOf(state, body).filter(matcherOf(body));
  const sums = body.sums ? sumsOf(state, found) : undefined;
  const view = (node: Node): NodeView => {
    const shown = nodeView(state, node);
    if (body.gpus) shown.gpus = gpuViews(state, node);
    if (body.users) shown.users = userViews(state, node);
    return shown;
  };
  if (!isSorted(body)) {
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
