import type { LimitHeld, LimitReleased } from '#contracts';
import { accountOf } from '../accounts';
import type { Cluster } from '../cluster';
import type { Container, LimitHold, QueueAccount, Task } from '../entities';
import { knownTask, touchApp } from './changes';
import { recordStall } from './holds';
import { impossible } from './impossible';

export function addLimitHold(
  state: Cluster,
  task: Task,
  { queue, ...facts }: Omit<LimitHold, 'task' | 'account'> & { queue: string },
): void {
  const known = state.queues.get(queue) ?? impossible(state, `there is no queue ${queue}`);
  const hold = { ...facts, task, account: accountOf(task.account!.leaf.partition, known) };
  state.limitHolds.set(hold.seq, hold);
  hold.account.limitHolds.push(hold);
  (task.limitHolds ??= []).push(hold);
  for (const watcher of state.watchers) watcher.limitHoldChanged?.(task);
}

function dropLimitHold(state: Cluster, hold: LimitHold): void {
  const { task, account } = hold;
  state.limitHolds.delete(hold.seq);
  account.limitHolds.splice(account.limitHolds.indexOf(hold), 1);
  task.limitHolds = task.limitHolds!.length > 1 ? task.limitHolds!.filter((one) => one !== hold) : undefined;
}

/** Its caller must then call `recountPending`, which tells the watchers. */
export function dropLimitHolds(state: Cluster, task: Task): void {
  for (const hold of task.limitHolds ?? []) dropLimitHold(state, hold);
}

/** Call before a container gives back its room. */
export function recordGainUnderLimits(state: Cluster, { account: user, shape }: Container): void {
  const frees = (resource: string): boolean =>
    shape.vector.some((units, kind) => units > 0 && state.kinds.list[kind]!.name === resource);
  for (let account: QueueAccount | undefined = user!.leaf; account; account = account.parent) {
    for (const hold of account.limitHolds) {
      if (hold.limit === 'user-max') continue;
      if ((hold.limit !== 'user-limit' || hold.task.account === user) && frees(hold.resource))
        hold.gainedAtMs = state.atMs;
    }
  }
  // A `userMax` spans the partitions.
  const { userCaps } = user!.leaf.queue.settings;
  for (const hold of userCaps.length > 0 ? state.limitHolds.values() : []) {
    const { limit, task, account, resource } = hold;
    if (limit !== 'user-max' || task.app.user !== user!.user || !frees(resource)) continue;
    if (userCaps.some((cap) => cap.path === account.queue.path && cap.resource === resource))
      hold.gainedAtMs = state.atMs;
  }
}

export function limitHeld(state: Cluster, { app, task: name, limit, queue, resource }: LimitHeld): void {
  const task = knownTask(state, app, name);
  if (task.pending === 0) impossible(state, `task ${name} does not wait`);
  const stalls = task.stalls?.count ?? 0;
  addLimitHold(state, task, { seq: state.seq, limit, resource, queue, stalls, gainedAtMs: state.atMs });
  touchApp(state, task.app);
}

export function limitReleased(state: Cluster, { cause, pause }: LimitReleased): void {
  const hold = state.limitHolds.get(cause) ?? impossible(state, `there is no hold ${cause}`);
  if (pause !== undefined) recordStall(state, hold, pause);
  dropLimitHold(state, hold);
  for (const watcher of state.watchers) watcher.limitHoldChanged?.(hold.task);
  touchApp(state, hold.task.app);
}
