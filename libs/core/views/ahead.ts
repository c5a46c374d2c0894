import type { Cluster } from '#core/cluster/cluster';
import type { App, Partition, Task } from '#core/cluster/entities';
import { AskOrder } from '#core/placement/order';

const isWaiting = ({ pending }: Task): boolean => pending > 0;
const partitionOf = ({ account }: Task): Partition => account!.leaf.partition;

/**
 * How many waiting tasks of other apps come before the app's first, in that one's partition. Undefined if nothing of
 * the app waits, or if counting would mean looking at more than `maxVisits` apps and tasks.
 */
export function asksAhead(state: Cluster, app: App, nowMs: number, maxVisits = Infinity): number | undefined {
  const own = app.tasks.find(isWaiting);
  if (!own || state.apps.size > maxVisits) return undefined;
  const order = new AskOrder(state, partitionOf(own), nowMs);
  let [ahead, visits] = [0, state.apps.size];
  for (const other of state.apps.values()) {
    if (other === app || other.pending === 0) continue;
    if ((visits += other.tasks.length) > maxVisits) return undefined;
    for (const task of other.tasks)
      if (isWaiting(task) && partitionOf(task) === order.partition && order.comesBefore(task, own)) ahead++;
  }
  return ahead;
}

/** The same for every waiting app, by id, with one sort of each partition's asks. */
export function asksAheadOfAll(state: Cluster, nowMs: number): Map<string, number> {
  const asks = [...state.apps.values()].flatMap(({ tasks }) => tasks.filter(isWaiting));
  const ahead = new Map<string, number>();
  for (const partition of new Set(asks.map(partitionOf))) {
    const order = new AskOrder(state, partition, nowMs);
    const line = asks.filter((task) => partitionOf(task) === partition).sort(order.compare);
    const passed = new Map<App, number>();
    for (const [place, task] of line.entries()) {
      const own = passed.get(task.app) ?? 0;
      if (task === task.app.tasks.find(isWaiting)) ahead.set(task.app.id, place - own);
      passed.set(task.app, own + 1);
    }
  }
  return ahead;
}
