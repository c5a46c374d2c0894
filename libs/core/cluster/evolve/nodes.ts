import type {
  NodeAssigned,
  NodeChanged,
  NodeDescription,
  NodeDrained,
  NodeDraining,
  NodeLost,
  NodeRegistered,
  NodeRemoved,
  NodeRevived,
  NodeSilent,
} from '#contracts';
import { isSameJson } from '#core/collections/same-json';
import { SeqSet } from '#core/collections/seq-set';
import { Room } from '#core/resources/room';
import { addTo } from '#core/resources/vector';
import { partitionNamed, releasePartition } from '../accounts';
import type { Cluster } from '../cluster';
import type { Node } from '../entities';
import { invalidateEntitlements } from '../entitlement';
import { formerCapacityAfter, sizeRoom } from '../node-size';
import { chargeContainer, unchargeContainer } from './charges';
import { takenOnDevicesOut } from './devices-out';
import { countOffered, makeRoomForKinds } from './free-kinds';
import { trimHolds } from './holds';
import { updateCardSizes } from './implied';
import { impossible } from './impossible';
import { releaseRooms } from './reservations';

export type NodeFacts = Omit<Node, 'partition' | 'room' | 'holds' | 'reserved' | 'containers' | 'stuck'>;
type Changes = Partial<
  Pick<Node, 'state' | 'silent' | 'description' | 'assignedPartition' | 'drain' | 'maintenance'>
>;

function partitionNameOf(node: NodeFacts): string {
  return node.assignedPartition ?? node.description.partition ?? '';
}

/** Counts a node into (1) or out of (-1) its partition's total. */
function count(state: Cluster, node: Node, sign: 1 | -1): void {
  if (node.state === 'running') addTo(node.partition.total, node.room.total, sign);
  if (node.state === 'draining') addTo(node.partition.total, node.room.used, sign);
  if (node.state !== 'lost') state.cardCount.add(node.room, state.kinds, sign);
  state.maintenance.count(node, sign);
  invalidateEntitlements(node.partition);
  state.largestNode = undefined;
}

function notifyNodeChanged(state: Cluster, node: Node, partition = node.partition): void {
  for (const watcher of state.watchers) watcher.nodeChanged?.(node, partition);
}

function join(node: Node): void {
  node.partition.references++;
  node.partition.nodes.add(node);
}

function leave(state: Cluster, node: Node): void {
  node.partition.nodes.delete(node);
  releasePartition(state, node.partition);
  notifyNodeChanged(state, node);
}

export function addNode(state: Cluster, facts: NodeFacts): void {
  const partition = partitionNamed(state, partitionNameOf(facts));
  const { id, seq, changed, description, assignedPartition, drain } = facts;
  const [room, containers] = [new Room(), new SeqSet<never>()];
  const node: Node = {
    id,
    seq,
    changed,
    state: facts.state,
    silent: facts.silent,
    description,
    formerCapacity: facts.formerCapacity,
    assignedPartition,
    drain,
    maintenance: facts.maintenance,
    stranded: facts.stranded,
    partition,
    room,
    holds: [],
    reserved: [],
    containers,
    stuck: [],
  };
  sizeRoom(state, node);
  countOffered(state, description.capacity, 1);
  state.nodes.set(id, node);
  join(node);
  count(state, node, 1);
  updateCardSizes(state);
  notifyNodeChanged(state, node);
}

export function knownNode(state: Cluster, id: string): Node {
  return state.nodes.get(id) ?? impossible(state, `there is no node ${id}`);
}

function resize(state: Cluster, node: Node): void {
  sizeRoom(state, node);
  for (const container of node.containers) {
    const onDevicesOut = takenOnDevicesOut(state, container, node);
    if (onDevicesOut) node.room.addToTotal(onDevicesOut, 1);
  }
}

/**
 * Any change ends the node's holds and reserved rooms. If it changes partition, its containers' usage moves with
 * it, and if its cards change, so does what they imply.
 */
export function change(state: Cluster, node: Node, changes: Changes): void {
  const partitionName = partitionNameOf({ ...node, ...changes });
  const moves = partitionName !== node.partition.name;
  const resizes = changes.description && !isSameJson(changes.description.capacity, node.description.capacity);
  const moving =
    moves || (resizes && [...node.containers].some(({ binding }) => binding)) ? [...node.containers] : [];
  trimHolds(state, node.holds, 0);
  releaseRooms(state, node.reserved);
  for (const container of moving) unchargeContainer(state, container);
  count(state, node, -1);
  Object.assign(node, changes);
  node.changed = state.seq;
  if (changes.description || 'maintenance' in changes) resize(state, node);
  if (moves) {
    leave(state, node);
    node.partition = partitionNamed(state, partitionName);
    join(node);
  }
  count(state, node, 1);
  updateCardSizes(state);
  for (const container of moving) chargeContainer(state, container, node);
  notifyNodeChanged(state, node);
}

function stateOf(description: NodeDescription, drain: Node['drain']): Node['state'] {
  if (drain) return drain.done ? 'drained' : 'draining';
  return description.healthy ? 'running' : 'unhealthy';
}

export function nodeRegistered(state: Cluster, { node: id, description }: NodeRegistered): void {
  if (state.nodes.has(id)) impossible(state, `node ${id} is registered already`);
  makeRoomForKinds(state, [{ resources: description.capacity }]);
  const { seq } = state;
  addNode(state, {
    id,
    seq,
    changed: seq,
    state: stateOf(description, undefined),
    silent: false,
    description,
    formerCapacity: undefined,
    assignedPartition: undefined,
    drain: undefined,
    maintenance: undefined,
    stranded: undefined,
  });
}

/** Later events end the containers that the node has now, whatever becomes of it meanwhile. */
function strand(state: Cluster, node: Node, nodeDied: boolean): Node {
  const left = node.containers.size;
  if (left > (node.stranded?.left ?? 0)) node.stranded = { cause: state.seq, nodeDied, left };
  return node;
}

export function nodeChanged(state: Cluster, { node, description, changes }: NodeChanged): void {
  const known = knownNode(state, node);
  makeRoomForKinds(state, [{ resources: description.capacity }]);
  countOffered(state, known.description.capacity, -1);
  countOffered(state, description.capacity, 1);
  const rebooted = changes.includes('rebooted');
  if (rebooted || !description.healthy) strand(state, known, rebooted);
  known.formerCapacity = formerCapacityAfter(known, description.capacity);
  change(state, known, { description, state: stateOf(description, known.drain), silent: false });
}

export function nodeAssigned(state: Cluster, { node, partition }: NodeAssigned): void {
  change(state, knownNode(state, node), { assignedPartition: partition ?? undefined });
}

function setDrain(state: Cluster, node: Node, drain: Node['drain']): void {
  change(state, node, { drain, state: node.state === 'lost' ? 'lost' : stateOf(node.description, drain) });
}

/** A repeated drain changes the timeout, which still counts from the start of the first. */
export function nodeDraining(state: Cluster, { node: id, by, timeout, remove, window }: NodeDraining): void {
  const node = knownNode(state, id);
  const sinceMs = node.drain?.sinceMs ?? state.atMs;
  const untilMs = timeout === undefined ? undefined : sinceMs + timeout * 1000;
  const planned = window === undefined ? undefined : node.drain ? node.drain.planned : true;
  setDrain(state, node, { seq: state.seq, sinceMs, untilMs, done: false, removedBy: remove && by, planned });
}

export function nodeDrained(state: Cluster, { node: id }: NodeDrained): void {
  const node = strand(state, knownNode(state, id), false);
  setDrain(state, node, { ...(node.drain ?? impossible(state, `node ${id} is not draining`)), done: true });
}

export function nodeRevived(state: Cluster, { node }: NodeRevived): void {
  setDrain(state, knownNode(state, node), undefined);
}

export function nodeSilent(state: Cluster, { node }: NodeSilent): void {
  change(state, knownNode(state, node), { silent: true });
}

export function nodeLost(state: Cluster, { node }: NodeLost): void {
  change(state, strand(state, knownNode(state, node), true), { state: 'lost' });
}

/** Later events of the same commit end the node's containers. */
export function nodeRemoved(state: Cluster, event: NodeRemoved): void {
  const node = knownNode(state, event.node);
  trimHolds(state, node.holds, 0);
  releaseRooms(state, node.reserved);
  count(state, node, -1);
  node.state = 'lost';
  countOffered(state, node.description.capacity, -1);
  state.nodes.delete(node.id);
  updateCardSizes(state);
  leave(state, node);
}
