import type { Configuration, QueueConfiguration } from '#lib/contracts';
import { Fraction } from './fraction';

/** What is in force for one queue, once its place in the tree is taken into account. */
export interface QueueSettings {
  path: string;
  parentPath: string | undefined;
  /** Its place in the whole tree, parents first and siblings as written. It breaks ties. */
  ordinal: number;
  leaf: boolean;
  written: QueueConfiguration;
  /** Parts of a partition. */
  capacity: Fraction;
  maxCapacity: Fraction;
}

/** Each child's part of its parent: percents first, and weights split what those leave. */
function sharesAmong(children: QueueConfiguration[]): Fraction[] {
  let [percents, weights] = [Fraction.zero, Fraction.zero];
  for (const { capacity } of children) {
    if ('percent' in capacity) percents = percents.plus(Fraction.percent(capacity.percent));
    else weights = weights.plus(Fraction.of(capacity.weight));
  }
  const perWeight = Fraction.one.minus(percents).dividedBy(weights);
  return children.map(({ capacity }) =>
    'percent' in capacity
      ? Fraction.percent(capacity.percent)
      : perWeight.times(Fraction.of(capacity.weight)),
  );
}

/** Every queue of a configuration, parents before their children. */
export function resolveQueues(config: Configuration): QueueSettings[] {
  const resolved: QueueSettings[] = [];
  const visit = (written: QueueConfiguration, parent: QueueSettings | undefined, share: Fraction): void => {
    const maxCapacity = parent?.maxCapacity.times(Fraction.percent(written.max.percent)) ?? Fraction.one;
    const settings: QueueSettings = {
      path: parent ? `${parent.path}.${written.name}` : written.name,
      parentPath: parent?.path,
      ordinal: resolved.length,
      leaf: parent !== undefined && written.queues.length === 0,
      written,
      capacity: (parent?.capacity.times(share) ?? Fraction.one).atMost(maxCapacity),
      maxCapacity,
    };
    resolved.push(settings);
    const shares = sharesAmong(written.queues);
    written.queues.forEach((child, place) => visit(child, settings, shares[place]!));
  };
  visit(config.root, undefined, Fraction.one);
  return resolved;
}
