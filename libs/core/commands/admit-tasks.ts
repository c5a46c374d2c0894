import { countIndexes } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { App } from '#core/cluster/entities';
import { demandOf } from '#core/cluster/evolve/owners';
import { furtherTaskBytes } from '#core/cluster/footprint';
import { taskNamed } from '#core/cluster/tasks';
import { largestNode } from '#core/cluster/totals';
import { formatAmounts } from '#core/resources/amounts/format-amounts';
import { withImplied } from '#core/resources/cards';
import { Kinds, identitiesIn, scaleOf } from '#core/resources/kinds';
import { compileShape } from '#core/resources/shape';
import { type ReadonlyVector, unitsAt } from '#core/resources/vector';
import { type SizedTask, admitMemory } from './admit-memory';
import { admitAskedKinds, admitPartitions } from './admit-names';
import type { AskedTask } from './task-record';

/** Whose tasks they are: those of an app, or of one that is being submitted and takes `appBytes` itself. */
export interface Asker {
  user: string;
  app?: App;
  appBytes?: number;
  heapBytes: number | undefined;
}

/** Only events may add to the cluster's table of kinds, so new names go into a copy. */
function kindsFor({ kinds }: Cluster, tasks: AskedTask[]): Kinds {
  const isKnown = ({ record }: AskedTask): boolean =>
    identitiesIn(record.resources, record.devices).every((identity) => kinds.has(identity));
  return tasks.every(isKnown) ? kinds : new Kinds(kinds.list);
}

function checkTaskUnits({ field, record }: AskedTask, size: ReadonlyVector, kinds: Kinds): void {
  const kind = kinds.list[size.findIndex((units) => units * countIndexes(record) > limits.taskUnits)];
  if (!kind) return;
  const message = `${field}: count times ${kind.name} is above the limit of ${limits.taskUnits / scaleOf(kind)}; ask for less.`;
  throw new Refusal('invalid', message);
}

/** Keeps every sum of demand exact. A request that adds nothing to its user's demand always passes. */
function admitDemand(state: Cluster, tasks: SizedTask[], user: string, kinds: Kinds): void {
  let added = 0;
  for (const { record, size, before } of tasks)
    added +=
      demandOf(size, countIndexes(record)) -
      (before ? demandOf(before.shape.vector, countIndexes(before.record)) : 0);
  if (added <= 0) return;
  const own = (state.owners.get(user)?.demand ?? 0) + added;
  if (own > limits.userDemandUnits) {
    const message = `tasks: ${quote(user)} is at the limit of ${limits.userDemandUnits} for size times count over all their live tasks; ask for less, or end an app.`;
    throw new Refusal('invalid', message);
  }
  const most = limits.demandUnits * (own > limits.modestDemandUnits ? 1 : 1.5);
  for (const { record, size } of tasks) {
    const partition = state.partitions.get(record.partition ?? '');
    if (!partition) continue;
    const { used, pending } = accountOf(partition, state.root);
    const full = size.findIndex(
      (units, kind) => units > 0 && unitsAt(used, kind) + unitsAt(pending, kind) + added > most,
    );
    if (full < 0) continue;
    const message = `tasks: the ${kinds.list[full]!.name} that all apps ask for is at its limit; ask for less, or later.`;
    throw new Refusal('invalid', message);
  }
}

function warningAbout(
  state: Cluster,
  { field, record }: AskedTask,
  size: ReadonlyVector,
  kinds: Kinds,
): string | undefined {
  if (record.partition && !state.partitions.get(record.partition)?.nodes.size) {
    return `${field}: no node is in partition ${quote(record.partition)}, so it waits for one.`;
  }
  const largest = largestNode(state);
  if (size.every((units, kind) => units <= unitsAt(largest, kind))) return undefined;
  const tooLarge = kinds.toAmounts(size.map((units, kind) => (units > unitsAt(largest, kind) ? units : 0)));
  return `${field}: no running node has ${formatAmounts(tooLarge)}, so it waits for one that does.`;
}

/**
 * Refuses tasks that would take their user or the cluster past a limit. Returns warnings for those that no present
 * node can run. The stages of a reservation have no `asker`, since they add no demand.
 */
export function admitTasks(state: Cluster, tasks: AskedTask[], asker?: Asker): string[] {
  const { user = '', app, appBytes = 0, heapBytes } = asker ?? {};
  admitPartitions(state, tasks, user);
  admitAskedKinds(state, tasks, user);
  const kinds = kindsFor(state, tasks);
  const warnings: string[] = [];
  const sized = tasks.map((task): SizedTask => {
    const { record } = task;
    const { resources, devices = [] } = record;
    const compiled =
      kinds === state.kinds
        ? state.shapeOf(resources, devices)
        : withImplied(compileShape(resources, devices, kinds), state.cardSizes, kinds);
    const shape = compiled.asked ?? compiled;
    checkTaskUnits(task, shape.vector, kinds);
    const warning = warningAbout(
      state,
      task,
      state.config.counted === 'all' ? shape.vector : shape.vectorWithoutVcores,
      kinds,
    );
    if (warning) warnings.push(warning);
    return { record, size: compiled.vector, before: app && taskNamed(app, record.name) };
  });
  if (!asker) return warnings;
  admitDemand(state, sized, user, kinds);
  const addedTasks = sized.filter(({ before }) => !before).length;
  const further = Math.max(0, addedTasks - (app?.tasks.length ? 0 : 1));
  admitMemory({ state, heapBytes }, sized, user, appBytes + further * furtherTaskBytes);
  return warnings;
}
