import type { MaxShare, Configuration, Percent, Share, Weight } from '#contracts';
import { Fraction } from './fraction';
import type { QueueSettings } from './tree';

/** A queue's guarantee and maximum, as fractions of a partition. */
export interface QueueFractions {
  capacity: Fraction;
  max: Fraction;
  /**
   * Its weight among its siblings. If they all use weights, or all percents, it is the number as written, so that
   * equal ratios tie exactly.
   */
  weight: number;
}

/** One kind of resource, and how much of it a partition has, in the unit of the configuration. */
export interface KindTotal {
  kind: string;
  total: number;
  /** Of a device's share, its memory, and the other way round. */
  twin?: KindTotal;
}

type Amount = number | Percent | Weight;

const none: Percent = { percent: 0 };
const all: Percent = { percent: 100 };

function entryOf<Value>(map: Record<string, Value> | undefined, key: string): Value | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** A queue's `capacity` and `max` in a partition: as written for it, or else as `partitionCapacity` says. */
export function sharesIn(
  config: Configuration,
  { written }: QueueSettings,
  partition: string,
): { capacity: Share; max: MaxShare } {
  if (partition === '') return written;
  const unlisted = config.partitionCapacity === 'same' ? written : { capacity: none, max: all };
  const listed = entryOf(written.partitions, partition);
  return { capacity: listed?.capacity ?? unlisted.capacity, max: listed?.max ?? unlisted.max };
}

function maxOf(queue: QueueSettings, ceiling: MaxShare, above: Fraction, kindTotal: KindTotal): Fraction {
  const amount = 'resources' in ceiling ? (entryOf(ceiling.resources, kindTotal.kind) ?? all) : ceiling;
  if (typeof amount === 'number') {
    return kindTotal.total > 0
      ? Fraction.of(amount).dividedBy(Fraction.of(kindTotal.total)).atMost(above)
      : above;
  }
  const percent = Fraction.percent(amount.percent);
  return queue.written.maxOf === 'partition' ? percent.atMost(above) : above.times(percent);
}

/** Each child's share of one kind. An auto-created queue whose percent would take the sum past 100 gets none. */
function amountsOf(children: QueueSettings[], shares: Share[], kind: string): Amount[] {
  let percents = 0;
  return shares.map((share, place) => {
    const amount = 'resources' in share ? (entryOf(share.resources, kind) ?? none) : share;
    if (typeof amount === 'number' || 'weight' in amount) return amount;
    if (children[place]!.autoCreated && percents + amount.percent > 100 + 1e-9) return none;
    percents += amount.percent;
    return amount;
  });
}

/** What goes with the amounts that name only a kind's twin: beside `{gpu: 4}`, those GPUs' memory is not to be had. */
function impliedBy(shares: Share[], { kind, twin }: KindTotal): Fraction {
  if (!twin) return Fraction.zero;
  let amount = Fraction.zero;
  for (const share of shares) {
    if (!('resources' in share) || entryOf(share.resources, kind) !== undefined) continue;
    const named = entryOf(share.resources, twin.kind);
    if (typeof named === 'number') amount = amount.plus(Fraction.of(named));
  }
  return amount.dividedBy(Fraction.of(twin.total));
}

/**
 * Divides a parent's guarantee: absolute amounts first, scaled down if they are too much; then percents of what is
 * left, less what the amounts imply; then weights.
 */
function divide(
  whole: Fraction,
  amounts: Amount[],
  maxima: Fraction[],
  total: number,
  implied: Fraction,
): Fraction[] {
  const capacities = amounts.map(() => Fraction.zero);
  let left = whole;
  const serve = (wanted: (amount: Amount) => Fraction | undefined): void =>
    amounts.forEach((amount, place) => {
      const part = wanted(amount)?.atMost(maxima[place]!);
      if (!part) return;
      capacities[place] = part;
      left = left.minus(part);
    });
  const sum = (of: (amount: Amount) => Fraction | undefined): Fraction =>
    amounts.reduce((before, amount) => before.plus(of(amount) ?? Fraction.zero), Fraction.zero);

  const asked = sum((amount) => (typeof amount === 'number' ? Fraction.of(amount) : undefined));
  const perUnit = Fraction.one.dividedBy(Fraction.of(total)).atMost(whole.dividedBy(asked));
  serve((amount) => (typeof amount === 'number' ? perUnit.times(Fraction.of(amount)) : undefined));
  left = left.minus(implied);
  const afterAmounts = left;
  serve((amount) =>
    typeof amount !== 'number' && 'percent' in amount
      ? afterAmounts.times(Fraction.percent(amount.percent))
      : undefined,
  );
  const weightOf = (amount: Amount): Fraction | undefined =>
    typeof amount !== 'number' && 'weight' in amount ? Fraction.exactly(amount.weight) : undefined;
  const perWeight = left.dividedBy(sum(weightOf));
  serve((amount) => weightOf(amount)?.times(perWeight));
  return capacities;
}

function weightsOf(shares: Share[], capacities: Fraction[]): number[] {
  if (shares.every((share) => 'weight' in share)) return shares.map(({ weight }) => weight);
  if (shares.every((share) => 'percent' in share)) return shares.map(({ percent }) => percent);
  return capacities.map((capacity) => capacity.toNumber());
}

/** The fractions of a parent's children. */
function divideAmong(
  config: Configuration,
  children: QueueSettings[],
  above: QueueFractions,
  partition: string,
  kindTotal: KindTotal,
): QueueFractions[] {
  const written = children.map((child) => sharesIn(config, child, partition));
  const shares = written.map(({ capacity }) => capacity);
  const maxima = children.map((child, place) => maxOf(child, written[place]!.max, above.max, kindTotal));
  const bounds = config.capacityAboveMax === 'lower' ? maxima : maxima.map(() => Fraction.one);
  const capacities = divide(
    above.capacity,
    amountsOf(children, shares, kindTotal.kind),
    bounds,
    kindTotal.total,
    impliedBy(shares, kindTotal),
  );
  const weights = weightsOf(shares, capacities);
  return capacities.map((capacity, place) => ({ capacity, max: maxima[place]!, weight: weights[place]! }));
}

/** All the settings that `divideAmong` reads. */
function settingsKeyOf(config: Configuration, children: QueueSettings[], partition: string): string {
  const settings = children.map((child) => {
    const { capacity, max } = sharesIn(config, child, partition);
    return [capacity, max, child.written.maxOf, child.autoCreated];
  });
  return config.capacityAboveMax + JSON.stringify(settings);
}

function namesAmounts({ written }: QueueSettings): boolean {
  return [written, ...Object.values(written.partitions ?? {})].some(
    ({ capacity, max }) => (capacity && 'resources' in capacity) || (max && 'resources' in max),
  );
}

/** How a parent's fractions were divided among its children. */
interface Division {
  above: QueueFractions;
  settingsKey: string;
  parts: QueueFractions[];
}

/** Divides partitions among the queues of one tree. */
export class PartitionDivider {
  /**
   * A cache by partition, for a tree without absolute amounts. Its fractions are the same for every kind and any
   * total.
   */
  private readonly relative: Map<string, QueueFractions[]> | undefined;
  /**
   * Likewise, by partition and parent. The next tree takes over those that its changes leave as they are: dividing
   * among 2,000 queues took a seventh of a configuration change.
   */
  private readonly divisions = new Map<string, Division>();
  private readonly inherited: ReadonlyMap<string, Division> | undefined;

  constructor(
    private readonly config: Configuration,
    private readonly queues: QueueSettings[],
    earlier?: PartitionDivider,
  ) {
    this.relative = queues.some(namesAmounts) ? undefined : new Map();
    this.inherited = earlier?.divisions;
  }

  /** By the ordinal of each queue. */
  fractionsOf(partition: string, kindTotal: KindTotal): QueueFractions[] {
    const fractions = this.relative?.get(partition) ?? this.divideTree(partition, kindTotal);
    this.relative?.set(partition, fractions);
    return fractions;
  }

  private divideTree(partition: string, kindTotal: KindTotal): QueueFractions[] {
    const { config, queues } = this;
    const root = queues[0]!;
    const shared =
      partition === '' ||
      config.partitionCapacity === 'same' ||
      queues.some(({ written }) => entryOf(written.partitions, partition));
    const max = maxOf(root, sharesIn(config, root, partition).max, Fraction.one, kindTotal);
    const fractions = new Array<QueueFractions>(queues.length);
    fractions[0] = { capacity: shared ? max : Fraction.zero, max, weight: 1 };
    for (const parent of queues) {
      if (parent.children.length === 0) continue;
      const parts = this.partsOf(parent, fractions[parent.ordinal]!, partition, kindTotal);
      parent.children.forEach(({ ordinal }, place) => (fractions[ordinal] = parts[place]!));
    }
    return fractions;
  }

  private partsOf(
    { path, children }: QueueSettings,
    above: QueueFractions,
    partition: string,
    kindTotal: KindTotal,
  ): QueueFractions[] {
    const { config } = this;
    if (!this.relative) return divideAmong(config, children, above, partition, kindTotal);
    const [key, settingsKey] = [`${path} ${partition}`, settingsKeyOf(config, children, partition)];
    const known = this.inherited?.get(key);
    const isSame =
      known?.settingsKey === settingsKey &&
      known.above.capacity.equals(above.capacity) &&
      known.above.max.equals(above.max);
    const parts = isSame ? known.parts : divideAmong(config, children, above, partition, kindTotal);
    this.divisions.set(key, { above, settingsKey, parts });
    return parts;
  }
}
