import { addTo } from '#lib/resources';
import { addUsed, holdUserAccount, releaseUserAccount } from '../accounts';
import type { Cluster } from '../cluster';
import type { Container, Node, UserAccount } from '../entities';

function count(state: Cluster, container: Container, node: Node, account: UserAccount, sign: 1 | -1): void {
  const { shape, task } = container;
  node.room.charge(shape, container.binding, sign);
  addUsed(account, shape.vector, sign);
  addTo(task.app.used, shape.vector, sign);
  task.running += sign;
  task.app.running += sign;
  for (const watcher of state.watchers) watcher.charged?.(container, node, account, sign);
}

/** Counts a live container on its node, and for its app, user and queues in the node's partition. */
export function charge(state: Cluster, container: Container, node: Node): void {
  let account = container.task.account!;
  if (account.leaf.partition === node.partition) account.references++;
  else account = holdUserAccount(node.partition, account.leaf.queue, account.user);
  container.node = node;
  container.account = account;
  node.containers.add(container);
  count(state, container, node, account, 1);
}

export function discharge(state: Cluster, container: Container): void {
  const [node, account] = [container.node!, container.account!];
  container.node = undefined;
  container.account = undefined;
  node.containers.delete(container);
  count(state, container, node, account, -1);
  releaseUserAccount(state, account);
}
