import type {
  NodeAssigned,
  NodeChanged,
  NodeDescription,
  NodeLost,
  NodeRegistered,
  NodeRemoved,
} from '#lib/contracts';
import { Room, addTo } from '#lib/resources';
import { partitionNamed, releasePartition } from '../accounts';
import type { Cluster } from '../cluster';
import type { Node } from '../entities';
import { charge, discharge } from './charges';
import { impossible } from './impossible';

export type NodeFacts = Pick<Node, 'id' | 'seq' | 'changed' | 'state' | 'description' | 'assignedPartition'>;
type Changes = Partial<Pick<Node, 'state' | 'description' | 'assignedPartition'>>;

function partitionNameOf(node: NodeFacts): string {
  return node.assignedPartition ?? node.description.partition ?? '';
}

/** Counts a node into (1) or out of (-1) its partition's total. */
function count(state: Cluster, node: Node, sign: 1 | -1): void {
  if (node.state === 'running') addTo(node.partition.total, node.room.total, sign);
  node.partition.stale = true;
  state.largestNode = undefined;
}

function tell(state: Cluster, node: Node, partition = node.partition): void {
  for (const watcher of state.watchers) watcher.nodeChanged?.(node, partition);
}

function join(node: Node): void {
  node.partition.references++;
  node.partition.nodes.add(node);
}

function leave(state: Cluster, node: Node): void {
  node.partition.nodes.delete(node);
  releasePartition(state, node.partition);
  tell(state, node);
}

export function addNode(state: Cluster, facts: NodeFacts): void {
  const partition = partitionNamed(state, partitionNameOf(facts));
  const { id, seq, changed, description, assignedPartition } = facts;
  const [room, containers] = [new Room(), new Set<never>()];
  const node: Node = {
    id,
    seq,
    changed,
    state: facts.state,
    description,
    assignedPartition,
    partition,
    room,
    containers,
  };
  room.resize(description.capacity, state.kinds);
  state.nodes.set(id, node);
  join(node);
  count(state, node, 1);
  tell(state, node);
}

/** The usage of its containers moves with a node. */
function move(state: Cluster, node: Node, partitionName: string): void {
  const containers = [...node.containers];
  for (const container of containers) discharge(state, container);
  leave(state, node);
  node.partition = partitionNamed(state, partitionName);
  join(node);
  for (const container of containers) charge(state, container, node);
}

function known(state: Cluster, id: string): Node {
  return state.nodes.get(id) ?? impossible(state, `there is no node ${id}`);
}

function change(state: Cluster, node: Node, changes: Changes): void {
  count(state, node, -1);
  Object.assign(node, changes);
  node.changed = state.seq;
  if (changes.description) node.room.resize(changes.description.capacity, state.kinds);
  if (partitionNameOf(node) !== node.partition.name) move(state, node, partitionNameOf(node));
  count(state, node, 1);
  tell(state, node);
}

function stateOf(description: NodeDescription): Node['state'] {
  return description.healthy ? 'running' : 'unhealthy';
}

export function nodeRegistered(state: Cluster, { node: id, description }: NodeRegistered): void {
  if (state.nodes.has(id)) impossible(state, `node ${id} is registered already`);
  const { seq } = state;
  addNode(state, {
    id,
    seq,
    changed: seq,
    state: stateOf(description),
    description,
    assignedPartition: undefined,
  });
}

export function nodeChanged(state: Cluster, { node, description }: NodeChanged): void {
  change(state, known(state, node), { description, state: stateOf(description) });
}

export function nodeAssigned(state: Cluster, { node, partition }: NodeAssigned): void {
  change(state, known(state, node), { assignedPartition: partition ?? undefined });
}

export function nodeLost(state: Cluster, { node }: NodeLost): void {
  change(state, known(state, node), { state: 'lost' });
}

/** Its containers end by the events that follow in the same commit. */
export function nodeRemoved(state: Cluster, event: NodeRemoved): void {
  const node = known(state, event.node);
  count(state, node, -1);
  node.state = 'lost';
  state.nodes.delete(node.id);
  leave(state, node);
}
