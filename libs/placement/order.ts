import type { Account, Cluster, Task } from '#lib/cluster';
import { type ReadonlyVector, unitsAt } from '#lib/resources';

/** Where a queue stands among its siblings in one partition. */
export interface Standing {
  guaranteed: boolean;
  /** Its dominant share over that of its guarantee; for a queue without one, just its dominant share. */
  load: number;
  capacity: number;
  ordinal: number;
}

function dominantKind(vector: ReadonlyVector, total: ReadonlyVector, kinds: number): number {
  let [dominant, largest] = [0, 0];
  for (let kind = 0; kind < kinds; kind++) {
    const share = total[kind]! > 0 ? unitsAt(vector, kind) / total[kind]! : 0;
    if (share > largest) [dominant, largest] = [kind, share];
  }
  return dominant;
}

export function loadOf(
  state: Cluster,
  { used, guaranteed, partition }: Account,
  hasGuarantee: boolean,
): number {
  const { total } = partition;
  const kind = dominantKind(used, total, state.config.counted === 'all' ? total.length : 1);
  // One division of whole numbers, so that queues with equal ratios tie exactly.
  return unitsAt(used, kind) / Math.max(1, unitsAt(hasGuarantee ? guaranteed : total, kind));
}

/** The partition must be entitled. */
export function standingOf(state: Cluster, account: Account): Standing {
  const { capacity, ordinal } = account.queue.settings;
  const share = capacity.toNumber();
  return { guaranteed: share > 0, load: loadOf(state, account, share > 0), capacity: share, ordinal };
}

/** The most under-served queue first; then the larger guarantee; then the one written first. */
export function queuePrecedes(a: Standing, b: Standing): boolean {
  if (a.guaranteed !== b.guaranteed) return a.guaranteed;
  if (a.load !== b.load) return a.load < b.load;
  return a.capacity !== b.capacity ? a.capacity > b.capacity : a.ordinal < b.ordinal;
}

/** Inside a leaf: the higher priority, then the earlier submission, then the task listed first. */
export function taskPrecedes(a: Task, b: Task): boolean {
  if (a.app === b.app) return a.ordinal < b.ordinal;
  return a.app.priority !== b.app.priority ? a.app.priority > b.app.priority : a.app.seq < b.app.seq;
}
