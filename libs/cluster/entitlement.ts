import type { Amounts } from '#lib/contracts';
import { type Vector, memoryKind, scaleOf, unitsOf } from '#lib/resources';
import { accountOf } from './accounts';
import type { Cluster } from './cluster';
import type { Partition } from './entities';

/** Amounts from the configuration, over the kinds that a partition has. */
export function vectorOver({ kinds }: Cluster, { total }: Partition, amounts: Amounts): Vector {
  return total.map((_, index) => {
    const kind = kinds.list[index]!;
    return Object.hasOwn(amounts, kind.name) ? unitsOf(kind, amounts[kind.name]!) : 0;
  });
}

/** Brings the guarantee and the maximum of every queue in the partition up to date. */
export function entitle(state: Cluster, partition: Partition): void {
  if (!partition.stale) return;
  partition.stale = false;
  state.sharesVersion++;
  const { measure, division, kinds } = state;
  const { total } = partition;
  const partsByKind = total.map((units, index) => {
    const kind = kinds.list[index]!;
    return division.partsOf(partition.name, { kind: kind.name, total: units / scaleOf(kind) });
  });
  for (const queue of state.queues.values()) {
    const account = accountOf(partition, queue);
    const { ordinal, written } = queue.settings;
    const parts = partsByKind.map((ofKind) => ofKind[ordinal]!);
    const min = written.min ? vectorOver(state, partition, written.min) : [];
    const amountOf = (figure: 'capacity' | 'max'): Vector =>
      total.map((units, kind) => {
        const part = parts[kind]![figure].partOf(units);
        return Math.max(part === units ? part : measure.floor(part, kind), Math.min(units, min[kind] ?? 0));
      });
    account.min = min;
    account.guaranteed = amountOf('capacity');
    account.max = amountOf('max');
    account.weight = parts[memoryKind]!.weight;
    // A kind that the partition once had is still in its vector, but not in that of a restored state.
    account.capacity = Math.max(
      ...measure.over(total, (kind) =>
        kind === memoryKind || total[kind]! > 0 ? parts[kind]!.capacity.toNumber() : 0,
      ),
    );
    account.maxCapacity = parts[memoryKind]!.max.toNumber();
  }
}
