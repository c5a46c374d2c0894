import { type Amounts, type TaskRecord, countIndexes } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { App } from '#core/cluster/entities';
import { taskNamed } from '#core/cluster/tasks';
import { isSameJson } from '#core/collections/same-json';
import { byContainers, capsOf, overUserMax } from '#core/placement/rules/user-max';
import type { QueueSettings } from '#core/queues/tree';
import { keysByDefault } from '#core/resources/amounts/by-default';
import { formatQuantity } from '#core/resources/amounts/format-amounts';
import { amountOf } from '#core/resources/amounts/keys';
import { withImplied } from '#core/resources/cards';
import { Kinds, scaleOf } from '#core/resources/kinds';
import { compileShape } from '#core/resources/shape';
import { type ReadonlyVector, sumOf } from '#core/resources/vector';
import type { AskedTask } from './task-record';

/** The least that a task needs at once on the present cards: alone, and beside its master. */
function neededBy(state: Cluster, record: TaskRecord, master: TaskRecord | undefined): [Amounts, Amounts] {
  // Only events may add to the cluster's table of kinds.
  const kinds = new Kinds(state.kinds.list);
  const sizeOf = ({ resources, devices = [] }: TaskRecord): ReadonlyVector =>
    withImplied(compileShape(resources, devices, kinds), state.cardCount.sizes(), kinds).vector;
  const alone = sizeOf(record).map((units) => units * (record.gang ? countIndexes(record) : 1));
  const both = master && master.name !== record.name ? sumOf([alone, sizeOf(master)]) : alone;
  return [kinds.toAmounts(alone), kinds.toAmounts(both)];
}

/** Refuses a task that could not start under a `userMax` even if its user ran nothing else. */
export function requireWithinUserMax(
  state: Cluster,
  { userCaps }: QueueSettings,
  tasks: AskedTask[],
  master: TaskRecord | undefined,
): void {
  for (const { field, record } of userCaps.length > 0 ? tasks : []) {
    if (countIndexes(record) === 0) continue;
    const [alone, both] = neededBy(state, record, master);
    for (const { path, resource, amount } of userCaps) {
      const [own = 0, all = 0] = [amountOf(alone, resource), amountOf(both, resource)];
      if (own === 0 || all <= amount) continue;
      const what = record.gang ? `the gang's ${countIndexes(record)} members need` : 'one container needs';
      const needs =
        own > amount
          ? formatQuantity(resource, own)
          : `${formatQuantity(resource, all)} together with the master`;
      const source = keysByDefault(record).includes(resource) ? " by its queue's defaults" : '';
      throw new Refusal(
        'invalid',
        `${field}: of ${resource}, ${what} ${needs}${source}, above the ${formatQuantity(resource, amount)} that one user may have; ask for less, or have an admin raise the userMax of ${path}.`,
      );
    }
  }
}

/** The same for changes of an app's tasks. One that asks for no more passes, though the cap has been lowered. */
export function requireChangesWithinUserMax(state: Cluster, app: App, changed: AskedTask[]): void {
  if (!app.queue || capsOf(app).length === 0) return;
  const asksForMore = ({ record }: AskedTask): boolean => {
    const before = taskNamed(app, record.name)?.record;
    return (
      !before ||
      record.gang !== before.gang ||
      countIndexes(record) > countIndexes(before) ||
      !isSameJson(record.resources, before.resources)
    );
  };
  requireWithinUserMax(state, app.queue.settings, changed.filter(asksForMore), app.master?.record);
}

/** An app's containers move with it, so they must fit under each cap that they do not count toward already. */
export function requireMoveWithinUserMax(state: Cluster, app: App, leaf: QueueSettings): void {
  const entered = leaf.userCaps.filter((cap) => !capsOf(app).includes(cap));
  const over = overUserMax(state, app, app.used, byContainers, entered);
  if (!over) return;
  const { cap, kind, used } = over;
  const [has, brings] = [used, app.used[kind]!].map((units) =>
    formatQuantity(cap.resource, units / scaleOf(state.kinds.list[kind]!)),
  );
  throw new Refusal(
    'conflict',
    `queue: of ${cap.resource}, ${quote(app.user)} has ${has} in ${cap.path}, and the app's ${brings} would pass its userMax of ${formatQuantity(cap.resource, cap.amount)}; move the app when less runs.`,
  );
}
