import type { Amounts } from '#contracts';
import { type KindTotal, sharesIn } from '#core/queues/partition-divider';
import type { QueueSettings } from '#core/queues/tree';
import { cardKindsOf } from '#core/resources/cards';
import { scaleOf, unitsOf } from '#core/resources/kinds';
import { type ReadonlyVector, type Vector, memoryKind, unitsAt } from '#core/resources/vector';
import type { Cluster } from './cluster';
import type { Partition, QueueAccount } from './entities';

/** What the configuration gives one queue of one partition, at the partition's present size. */
export interface Entitlement {
  readonly guaranteed: ReadonlyVector;
  /** What the queue's load is measured against: its guarantee, or one minimum allocation if that is more. */
  readonly loadBase: ReadonlyVector;
  /** The dominant kind of `loadBase`. */
  readonly loadKind: number;
  /** The setting `min`. Empty if the queue has none. */
  readonly min: ReadonlyVector;
  readonly max: ReadonlyVector;
  /** Whether `max` is less than the whole partition in any kind. */
  readonly isCapped: boolean;
  /** The guarantee and the maximum as parts of the partition, from 0 to 1. */
  readonly capacity: number;
  readonly maxCapacity: number;
  /** Its weight among its siblings, for the fair orders. */
  readonly weight: number;
}

/** Always up to date: the first call after a change works out the whole partition again. */
export function entitlementOf({ partition, queue }: QueueAccount): Entitlement {
  return (partition.entitlementCache ??= computeEntitlements(partition))[queue.settings.ordinal]!;
}

/** Call whenever a partition's total or the tree of queues changes. */
export function invalidateEntitlements(partition: Partition): void {
  partition.entitlementCache = partition.cluster.total = undefined;
  partition.cluster.sharesVersion++;
}

/** Amounts from the configuration as a vector, with only the kinds that a partition has. */
export function vectorOver({ kinds }: Cluster, { total }: Partition, amounts: Amounts): Vector {
  return total.map((_, index) => {
    const kind = kinds.list[index]!;
    return Object.hasOwn(amounts, kind.name) ? unitsOf(kind, amounts[kind.name]!) : 0;
  });
}

/** The maximum that a queue's own settings allow, as if no queue above it had one. */
export function ownMaxOf(account: QueueAccount): Vector {
  return ownMax(account.partition, account.queue.settings, entitlementOf(account));
}

function ownMax(
  partition: Partition,
  settings: QueueSettings,
  { min, max }: Pick<Entitlement, 'min' | 'max'>,
): Vector {
  const { config, kinds, calculator } = partition.cluster;
  const ceiling = sharesIn(config, settings, partition.name).max;
  return partition.total.map((units, index) => {
    const kind = kinds.list[index]!;
    if ('resources' in ceiling && !Object.hasOwn(ceiling.resources, kind.name)) return units;
    const amount = 'resources' in ceiling ? ceiling.resources[kind.name]! : ceiling;
    const ofParent = typeof amount !== 'number' && settings.written.maxOf !== 'partition';
    if (ofParent && amount.percent < 100) return unitsAt(max, index);
    const own = typeof amount === 'number' ? unitsOf(kind, amount) : (units * amount.percent) / 100;
    return own >= units
      ? units
      : Math.min(units, Math.max(calculator.floor(own, index), unitsAt(min, index)));
  });
}

/** What the order of queues derives from a guarantee. */
export function loadBaseOf(
  { cluster: { calculator }, total }: Partition,
  guaranteed: ReadonlyVector,
): Pick<Entitlement, 'loadBase' | 'loadKind'> {
  const loadBase = calculator.greater(guaranteed, calculator.minimum, total);
  return { loadBase, loadKind: calculator.dominantKind(loadBase, total) };
}

function kindTotalOf({ cluster: { kinds }, total }: Partition, kind: number): KindTotal {
  const totalAt = (index: number): KindTotal => ({
    kind: kinds.list[index]!.name,
    total: unitsAt(total, index) / scaleOf(kinds.list[index]!),
  });
  const { device } = kinds.list[kind]!;
  const card = device === undefined ? undefined : cardKindsOf(device, kinds);
  const twin = kind === card?.share ? card.memory : kind === card?.memory ? card.share : -1;
  return { ...totalAt(kind), twin: twin < 0 ? undefined : totalAt(twin) };
}

/** By the ordinal of each queue. */
function computeEntitlements(partition: Partition): Entitlement[] {
  const { cluster: state, total } = partition;
  const { calculator, divider } = state;
  const partsByKind = total.map((_, kind) =>
    divider.fractionsOf(partition.name, kindTotalOf(partition, kind)),
  );
  const entitlements: Entitlement[] = [];
  for (const { settings } of state.queues.values()) {
    const { ordinal, written, parent } = settings;
    const parts = partsByKind.map((ofKind) => ofKind[ordinal]!);
    const min = written.min ? vectorOver(state, partition, written.min) : [];
    const amountOf = (which: 'capacity' | 'max'): Vector =>
      total.map((units, kind) => {
        const part = parts[kind]![which].partOf(units);
        return Math.max(
          part === units ? part : calculator.floor(part, kind),
          Math.min(units, min[kind] ?? 0),
        );
      });
    const guaranteed = amountOf('capacity');
    let max = amountOf('max');
    // If `min` raises a parent's maximum, its children may use that extra room too.
    if (settings.underMinimum && parent) {
      const [own, above] = [ownMax(partition, settings, { min, max }), entitlements[parent.ordinal]!.max];
      max = max.map((units, kind) => Math.max(units, Math.min(own[kind]!, above[kind]!)));
    }
    // Kinds with a total of 0 are skipped: a live state keeps those that the partition once had, and a restored one does not.
    const capacities = calculator.mapKinds(total, (kind) =>
      kind === memoryKind || total[kind]! > 0 ? parts[kind]!.capacity.toNumber() : 0,
    );
    const { loadBase, loadKind } = loadBaseOf(partition, guaranteed);
    entitlements[ordinal] = {
      guaranteed,
      loadBase,
      loadKind,
      min,
      max,
      isCapped: max.some((units, kind) => units < total[kind]!),
      capacity: Math.max(...capacities),
      maxCapacity: parts[memoryKind]!.max.toNumber(),
      weight: parts[memoryKind]!.weight,
    };
  }
  return entitlements;
}
