import type { Cluster } from '#core/cluster/cluster';
import type { App, Partition, QueueAccount, Task } from '#core/cluster/entities';
import { vectorOver } from '#core/cluster/entitlement';
import { fairShareOf } from '#core/cluster/fair-share';
import { type ReadonlyVector, memoryKind, unitsAt } from '#core/resources/vector';
import { appWeightOf } from './app-order';
import { shareOf } from './queue-order';

/** The time from which a waiting task may hold a node. */
export function holdsFromMs({ config }: Cluster, task: Task): number {
  return Math.max(task.waitingSinceMs! + config.holds.after * 1000, task.noHoldUntilMs ?? 0);
}

/** The time from which a waiting task gets the whole of its place in the order: see `holds.strictAfter`. */
export function strictFromMs({ config }: Cluster, task: Task): number {
  return task.waitingSinceMs! + (config.holds.strictAfter ?? 0) * 1000;
}

export function isStrict(state: Cluster, task: Task, nowMs: number): boolean {
  return strictFromMs(state, task) <= nowMs;
}

/** With the default of ten minutes, a hold then outlasts jobs of four weeks. */
const maxDoublings = 12;

/** How long a hold may gain no room. It doubles with each stall, or jobs longer than `holds.lapse` would starve its task. */
export function lapseMsOf({ config }: Cluster, stalls = 0): number {
  return config.holds.lapse * 1000 * 2 ** Math.min(stalls, maxDoublings);
}

function maxHoldsIn({ config }: Cluster, partition: Partition): number {
  const { perApp } = config.holds;
  return typeof perApp === 'number' ? perApp : Math.ceil((partition.nodes.size * perApp.percent) / 100);
}

export const areHoldsOff = (state: Cluster, partition: Partition): boolean =>
  maxHoldsIn(state, partition) === 0;

/** Whether a task may hold room under a limit, once it has waited long enough. */
export function mayHoldUnderLimits(state: Cluster, task: Task, partition: Partition): boolean {
  return (
    !areHoldsOff(state, partition) && (task.record.gang === true || reachesLeast(state, task, partition))
  );
}

/** Whether a task may hold one more node of a partition, as far as its size and its app's holds go. */
export function mayHoldMore(state: Cluster, task: Task, partition: Partition): boolean {
  const maxHolds = maxHoldsIn(state, partition);
  if (task.record.gang) return maxHolds > 0 && task.holds.length === 0;
  return (
    task.holds.length < task.pending && task.app.holds < maxHolds && reachesLeast(state, task, partition)
  );
}

/** Whether a change of the nodes can change `mayHoldMore`: by a percent of them, or by a dominant share. */
export function holdsGoByNodes({ config: { holds } }: Cluster): boolean {
  return typeof holds.perApp !== 'number' || (holds.belowShareOnly && Object.keys(holds.least).length > 0);
}

function reachesLeast(state: Cluster, task: Task, partition: Partition): boolean {
  const { least, belowShareOnly } = state.config.holds;
  if (Object.keys(least).length === 0) return true;
  const [ask, amounts] = [task.shape.vector, vectorOver(state, state.partitions.get('')!, least)];
  if (!belowShareOnly) return amounts.some((units, kind) => units > 0 && unitsAt(ask, kind) >= units);
  // Under `belowShareOnly`, sizes are compared as the leaf's order compares usage: by memory, or by dominant share.
  if (task.app.queue!.settings.order !== 'fair') return ask[memoryKind]! >= unitsAt(amounts, memoryKind);
  return state.calculator.compare(ask, amounts, partition.total) >= 0;
}

/** An app's part of its leaf's fair share. In `fifo` order the earliest app has all of it. */
function partOf(app: App): number {
  const { runnable, settings } = app.queue!;
  if (settings.order !== 'fifo' && !settings.sizeBasedWeight) return 1 / runnable.size;
  const apps = [...runnable].sort((a, b) => a.seq - b.seq);
  if (settings.order === 'fifo') return Number(apps[0] === app);
  return appWeightOf(app) / apps.reduce((sum, other) => sum + appWeightOf(other), 0);
}

export function appShareOf(state: Cluster, app: App, leaf: QueueAccount): ReadonlyVector {
  const part = partOf(app);
  return fairShareOf(state, leaf).map((units, kind) => state.calculator.ceil(units * part, kind));
}

export function isBelowShare(state: Cluster, app: App, leaf: QueueAccount): boolean {
  const share = appShareOf(state, app, leaf);
  if (leaf.queue.settings.order !== 'fair') return app.used[memoryKind]! < unitsAt(share, memoryKind);
  const { total } = leaf.partition;
  const dominant = (vector: ReadonlyVector): number =>
    shareOf(vector, total, state.calculator.dominantKind(vector, total));
  return dominant(app.used) < dominant(share);
}
