import type { Body } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Node } from '#core/cluster/entities';
import { requireNode } from '#core/cluster/lookup';
import { requireAdmin } from './access';
import { endAppsIfDone } from './end-app';
import { endContainer } from './end-container';
import { planMaintenance, revive } from './maintenance';
import { readWindowRequest } from './maintenance-request';
import { endsAllowed, firstOf } from './steps';

/** Ends up to `max` of a node's containers as `node-lost`, oldest first, because of the event at `cause`. */
export function endContainersOn(
  draft: Draft,
  node: Node,
  { cause, nodeDied }: { cause: number; nodeDied?: boolean },
  max: number,
): void {
  const containers = firstOf(node.containers, max);
  for (const container of containers)
    endContainer(draft, container, { reason: 'node-lost', nodeDied }, { cause });
  endAppsIfDone(draft, containers);
}

/** Ends up to `max` of the containers that went down with a node. */
export function endStranded(draft: Draft, node: Node, max = endsAllowed(draft)): void {
  if (node.stranded) endContainersOn(draft, node, node.stranded, Math.min(max, node.stranded.left));
}

export function checkPartition(state: Cluster, name: string): void {
  if (state.partitions.has(name) || state.partitions.size < limits.partitions) return;
  throw new Refusal(
    'invalid',
    `partition: ${quote(name)} would be one more than the limit of ${limits.partitions}; use an existing one.`,
  );
}

/** The seconds of silence after which a node is lost. An agent gets longer, since its jobs outlive its restart. */
export function lossAfter({ config }: Cluster, { description: { expiry, agent } }: Node): number {
  return expiry ?? (agent ? Math.max(config.agentExpiry, config.nodeExpiry) : config.nodeExpiry);
}

/** The seconds of silence after which a node gets no new work. Infinity if it gets none already. */
export function silenceAfter({ config }: Cluster, { state, silent, description }: Node): number {
  return state === 'running' && !silent && description.agent && description.expiry === undefined
    ? config.nodeExpiry
    : Infinity;
}

export function silenceNode(draft: Draft, node: Node): void {
  if (node.state === 'running' && !node.silent)
    draft.emit({
      type: 'node.silent',
      cause: node.changed,
      node: node.id,
      expiry: draft.state.config.nodeExpiry,
    });
}

export function loseNode(draft: Draft, node: Node): void {
  if (node.state === 'lost') return;
  const expiry = lossAfter(draft.state, node);
  draft.emit({ type: 'node.lost', cause: node.changed, node: node.id, expiry });
  endStranded(draft, node);
}

/** A node with too many containers for one commit is emptied first, by `Drains`. Returns warnings. */
export function removeNode(draft: Draft, id: string, user: string): string[] {
  requireAdmin(draft.state, user, 'remove nodes');
  const node = requireNode(draft.state, id);
  const { size } = node.containers;
  if (size > limits.endsAtOnce && size > endsAllowed(draft)) {
    if (!node.drain?.removedBy)
      draft.emit({ type: 'node.draining', by: user, node: id, timeout: 0, remove: true });
    return [`The node is removed once its ${size} containers have been ended.`];
  }
  endContainersOn(draft, node, { cause: draft.emit({ type: 'node.removed', by: user, node: id }) }, size);
  return [];
}

function drainNode(draft: Draft, node: Node, asked: number | undefined, user: string): void {
  const { drain } = node;
  // A drain that maintenance began keeps its timeout, and from now on lasts until an admin ends it.
  const kept = drain?.untilMs === undefined ? undefined : (drain.untilMs - drain.sinceMs) / 1000;
  const timeout = asked ?? (drain ? kept : draft.state.config.drainTimeout || undefined);
  const unchanged =
    drain &&
    !drain.planned &&
    (drain.done || asked === undefined || drain.untilMs === drain.sinceMs + asked * 1000);
  if (!unchanged) draft.emit({ type: 'node.draining', by: user, node: node.id, timeout });
}

export function updateNode(
  draft: Draft,
  body: Body<'node.update'>,
  user: string,
): { node: Node; warnings: string[] } {
  const { id, partition, drain, timeout } = body;
  requireAdmin(draft.state, user, 'change nodes');
  const node = requireNode(draft.state, id);
  if (timeout !== undefined && !drain)
    throw new Refusal('invalid', 'timeout: only a drain has one; add drain: true.');
  const request = readWindowRequest(draft, node, body);
  if (partition !== undefined && (partition ?? undefined) !== node.assignedPartition) {
    checkPartition(draft.state, partition ?? node.description.partition ?? '');
    draft.emit({ type: 'node.assigned', by: user, node: id, partition });
  }
  if (drain === false) return { node, warnings: revive(draft, node, request ?? {}, user) };
  if (request) return { node, warnings: planMaintenance(draft, node, request, user) };
  if (drain) drainNode(draft, node, timeout, user);
  return { node, warnings: [] };
}
