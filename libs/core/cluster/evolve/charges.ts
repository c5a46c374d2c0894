import { addTo } from '#core/resources/vector';
import { addUsed, releaseUserAccount, retainUserAccount } from '../accounts';
import type { Cluster } from '../cluster';
import type { Container, Node } from '../entities';
import { invalidateEntitlements } from '../entitlement';
import { shapeTaken } from '../rules';
import { countSpending } from './budgets';
import { takenOnDevicesOut } from './devices-out';

function countForUser(state: Cluster, { shape, task, node, account }: Container, sign: 1 | -1): void {
  addUsed(state, account!, shape.vector, sign);
  if (state.budgets.periods.size > 0) countSpending(state, account!, shape.vector, sign);
  if (task === task.app.master) addTo(account!.leaf.runningMasters, shape.vector, sign);
  for (const watcher of state.watchers) watcher.charged?.(task.app, node!, account!, sign);
}

/** Counts a container for its user and queues, in its node's partition. */
export function chargeAccounts(state: Cluster, container: Container): void {
  const { task, node } = container;
  let account = task.account!;
  if (account.leaf.partition === node!.partition) account.references++;
  else account = retainUserAccount(node!.partition, account.queueUser);
  container.account = account;
  countForUser(state, container, 1);
}

export function unchargeAccounts(state: Cluster, container: Container): void {
  countForUser(state, container, -1);
  releaseUserAccount(state, container.account!);
  container.account = undefined;
}

function occupy(state: Cluster, container: Container, node: Node, sign: 1 | -1): void {
  const { shape, binding, task } = container;
  node.room.charge(shape, binding, sign);
  addTo(task.app.used, shape.vector, sign);
  task.running += sign;
  task.app.running += sign;
  task.app.owner.liveContainers += sign;
  state.footprint.liveContainers += sign;
  const onDevicesOut = takenOnDevicesOut(state, container, node);
  if (onDevicesOut) {
    node.room.addToTotal(onDevicesOut, sign);
    state.largestNode = undefined;
  }
  // A draining node adds to its partition's total only what still runs on it.
  const added = node.state === 'draining' ? shape.vector : node.state === 'running' && onDevicesOut;
  if (!added) return;
  addTo(node.partition.total, added, sign);
  invalidateEntitlements(node.partition);
  for (const watcher of state.watchers) watcher.nodeChanged?.(node, node.partition);
}

/** What is stuck on a node lowers what the node can ever offer. */
export function countStuck(state: Cluster, container: Container, sign: 1 | -1): void {
  const node = container.node!;
  if (sign > 0) {
    node.stuck.splice(node.stuck.findLastIndex(({ seq }) => seq < container.seq) + 1, 0, container);
    state.stuck.add(container);
  } else {
    node.stuck.splice(node.stuck.indexOf(container), 1);
    state.stuck.delete(container);
  }
  for (const watcher of state.watchers) watcher.nodeChanged?.(node, node.partition);
}

/** Counts a live container on its node, and for its app, user and queues. */
export function chargeContainer(state: Cluster, container: Container, node: Node): void {
  container.node = node;
  if (container.binding)
    container.shape = shapeTaken(
      state,
      { seq: container.seq, node, binding: container.binding },
      container.shape,
    );
  node.containers.add(container);
  if (container.stuckAtMs !== undefined) countStuck(state, container, 1);
  occupy(state, container, node, 1);
  chargeAccounts(state, container);
}

export function unchargeContainer(state: Cluster, container: Container): void {
  const node = container.node!;
  node.containers.delete(container);
  if (container.stuckAtMs !== undefined) countStuck(state, container, -1);
  occupy(state, container, node, -1);
  unchargeAccounts(state, container);
  container.node = undefined;
}
