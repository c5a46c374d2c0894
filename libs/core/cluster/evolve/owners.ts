import { countIndexes } from '#contracts';
import { byChange } from '#core/collections/journal';
import { Tally } from '#core/collections/tally';
import { identitiesIn } from '#core/resources/kinds';
import type { ReadonlyVector } from '#core/resources/vector';
import type { Cluster } from '../cluster';
import type { App, Owner, Task } from '../entities';
import { AskedSizes, bytesOfTask, furtherTaskBytes, textBytes } from '../footprint';

// What each user holds of the things that all share: memory, demand, partitions and resource names.

export function ownerNamed(state: Cluster, user: string): Owner {
  let owner = state.owners.get(user);
  if (!owner) {
    owner = {
      apps: byChange(),
      containers: byChange(),
      appCount: 0,
      liveApps: 0,
      queueUsers: new Set(),
      runnableApps: 0,
      waitingKinds: new Map(),
      appBytes: 0,
      liveContainers: 0,
      askedSizes: new AskedSizes(),
      demand: 0,
      partitions: new Tally(),
      kinds: new Tally(),
    };
    state.owners.set(user, owner);
  }
  return owner;
}

/** Size times count, in the kind of which that is most. */
export function demandOf(size: ReadonlyVector, count: number): number {
  return count * size.reduce((most, units) => Math.max(most, units));
}

/** An app without a queue has closed. */
export function addBytes({ footprint }: Cluster, app: App, bytes: number): void {
  app.bytes += bytes;
  if (app.queue) {
    app.owner.appBytes += bytes;
    footprint.appBytes += bytes;
  } else {
    footprint.endedBytes += bytes;
  }
}

/** Counts what a task of a live app asks for into (1) or out of (-1) its owner's sums. */
export function countAsked({ app: { owner }, record, shape }: Task, sign: 1 | -1): void {
  owner.demand += sign * demandOf(shape.vector, countIndexes(record));
  owner.askedSizes.add(record, shape.vector, sign);
  if (record.partition) owner.partitions.add(record.partition, sign);
}

/** An app keeps a name until it leaves memory, since its containers may outlast the ask. Its owner does until it closes. */
export function holdKinds(state: Cluster, app: App, identities: readonly string[]): void {
  for (const identity of identities) {
    if (app.kinds?.includes(identity)) continue;
    (app.kinds ??= []).push(identity);
    (app.queue ? app.owner.kinds : state.closedKinds).add(identity, 1);
    state.askedKinds.add(identity, 1);
  }
}

/** Call with -1 before a task's record changes, and with 1 once it has its record and shape. */
export function countTask(state: Cluster, task: Task, sign: 1 | -1): void {
  const { app, record } = task;
  addBytes(state, app, sign * (bytesOfTask(record) + (task.ordinal > 0 ? furtherTaskBytes : 0)));
  if (app.queue) countAsked(task, sign);
  if (sign > 0) holdKinds(state, app, identitiesIn(record.resources, record.devices));
}

export function countClosed(state: Cluster, app: App): void {
  const { owner } = app;
  for (const task of app.tasks) countAsked(task, -1);
  for (const identity of app.kinds ?? []) {
    owner.kinds.add(identity, -1);
    state.closedKinds.add(identity, 1);
  }
  // The log of an earlier release may hold more than adds up exactly.
  if (owner.liveApps === 0) owner.demand = 0;
  owner.appBytes -= app.bytes;
  state.footprint.appBytes -= app.bytes;
  state.footprint.endedBytes += app.bytes;
  addBytes(state, app, textBytes(app.message));
}

export function countRetired(state: Cluster, app: App): void {
  state.footprint.endedBytes -= app.bytes;
  for (const identity of app.kinds ?? []) {
    state.closedKinds.add(identity, -1);
    state.askedKinds.add(identity, -1);
  }
  if (--app.owner.appCount === 0) state.owners.delete(app.user);
}
