import type { Account, Cluster, Task } from '#lib/cluster';
import { type ReadonlyVector, memoryKind, shortKind } from '#lib/resources';

/** The kind in which one more container would take the queue past its maximum, or -1. */
export function kindOverMax(state: Cluster, account: Account, ask: ReadonlyVector): number {
  if (state.config.counted === 'all') return shortKind(ask, account.used, account.max);
  return ask[memoryKind]! + account.used[memoryKind]! > account.max[memoryKind]! ? memoryKind : -1;
}

/** The nearest queue whose maximum forbids the task's next container. The partition must be entitled. */
export function queueAtMax(state: Cluster, task: Task): Account | undefined {
  let account: Account | undefined = task.account?.leaf;
  while (account && kindOverMax(state, account, task.shape.vector) < 0) account = account.parent;
  return account;
}
