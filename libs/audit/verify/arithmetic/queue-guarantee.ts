import type { Configuration, Percent, QueueConfiguration, QueueTemplate, Weight } from '#contracts';

/**
 * In thousandths. Rounding, auto-created siblings and those that name only a device's memory leave the true guarantee
 * somewhere between the two.
 */
export interface GuaranteeBounds {
  least: number;
  most: number;
}

interface Portion {
  guarantee: number;
  max: number;
}

/** One resource of one partition. */
export interface Pool {
  config: Configuration;
  partition: string;
  name: string;
  total: number;
}

const noise = 1 + 1e-12;

function writtenFor<Key extends 'capacity' | 'max'>(
  { config, partition }: Pool,
  rules: QueueTemplate,
  key: Key,
): QueueTemplate[Key] {
  if (partition === '') return rules[key];
  const listed: QueueTemplate | undefined = rules.partitions?.[partition];
  return listed?.[key] ?? (config.partitionCapacity === 'same' ? rules[key] : undefined);
}

function maxOf(pool: Pool, rules: QueueTemplate, above: number): number {
  const written = writtenFor(pool, rules, 'max');
  const max = written && 'resources' in written ? written.resources[pool.name] : written;
  if (max === undefined) return above;
  if (typeof max === 'number') return Math.min(above, max * 1000);
  return Math.min(above, ((rules.maxOf === 'partition' ? pool.total : above) * max.percent) / 100);
}

function shareOf(pool: Pool, rules: QueueTemplate): { amount: number } | Percent | Weight {
  const written = writtenFor(pool, rules, 'capacity');
  const share = (written && 'resources' in written ? written.resources[pool.name] : written) ?? 0;
  return typeof share === 'number' ? { amount: share * 1000 } : share;
}

/** Such a guarantee takes the shares that go with that memory from its siblings. */
function namesOnlyMemory(pool: Pool, rules: QueueTemplate): boolean {
  const written = writtenFor(pool, rules, 'capacity');
  const named = written && 'resources' in written ? written.resources : {};
  return Object.hasOwn(named, `${pool.name}.memory`) && !Object.hasOwn(named, pool.name);
}

/** Amounts are served first, then percents of what those leave, and weights split the rest. */
function portionOf(pool: Pool, parent: Portion, siblings: QueueConfiguration[], place: number): Portion {
  const rows = siblings.map((rules) => ({
    share: { amount: 0, percent: 0, weight: 0, ...shareOf(pool, rules) },
    max: maxOf(pool, rules, parent.max),
    guarantee: 0,
  }));
  let left = parent.guarantee;
  for (const way of ['amount', 'percent', 'weight'] as const) {
    const asked = rows.reduce((all, { share }) => all + share[way], 0);
    if (asked === 0) continue;
    const each = { amount: Math.min(1, left / asked), percent: left / 100, weight: left / asked }[way];
    for (const row of rows.filter(({ share }) => share[way] > 0)) {
      const cap = pool.config.capacityAboveMax === 'lower' ? row.max : pool.total;
      row.guarantee = Math.min(cap, row.share[way] * each);
      left = Math.max(0, left - row.guarantee);
    }
  }
  return rows[place]!;
}

export function guaranteeOf(pool: Pool, leaf: string): GuaranteeBounds {
  let queue = pool.config.root;
  const max = maxOf(pool, queue, pool.total);
  let portion = { guarantee: max, max };
  let isExact = true;
  for (const name of leaf.split('.').slice(1)) {
    const place = queue.queues.findIndex((child) => child.name === name);
    if (place < 0) return { least: 0, most: pool.total };
    isExact &&= !queue.autoCreate && !queue.queues.some((child) => namesOnlyMemory(pool, child));
    portion = portionOf(pool, portion, queue.queues, place);
    queue = queue.queues[place]!;
  }
  const min = Math.min(pool.total, Math.round((queue.min?.[pool.name] ?? 0) * 1000));
  const guarantee = portion.guarantee * noise;
  return {
    least: Math.max(min, isExact ? Math.floor(guarantee / 1000) * 1000 : 0),
    most: Math.max(min, Math.floor(guarantee + 0.01)),
  };
}
