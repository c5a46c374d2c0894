import type { Amounts, MaxShare, Share } from '#contracts';
import { limits, nameRule, quote } from '#contracts/wire';
import { isName } from '../forms';
import type { QueueProperties } from './queue-properties';
import * as forms from './share-forms';

export interface LabelShares {
  /** Undefined if what is written was refused. */
  capacity: Share | undefined;
  max: MaxShare | undefined;
  /** The maximum amounts that its children are checked against. */
  maxAmounts: Amounts;
}

/** By label, for each that a queue has a property of. The empty label is the default partition. */
export type SharesByLabel = Map<string, LabelShares>;

export const labelsKey = 'accessible-node-labels';

export function keyIn(label: string, key: string): string {
  return label === '' ? key : `${labelsKey}.${label}.${key}`;
}

export function inLabel(label: string): string {
  return label === '' ? '' : ` for the label ${label}`;
}

/** The plain amounts of a share or maximum. */
export function amountsOf(share: Share | MaxShare | undefined): Amounts {
  const entries = share && 'resources' in share ? Object.entries(share.resources) : [];
  return Object.fromEntries(
    entries.filter((entry): entry is [string, number] => typeof entry[1] === 'number'),
  );
}

export function isAbsolute(share: Share | undefined): boolean {
  return Object.values(amountsOf(share)).some((amount) => amount > 0);
}

/** Whether its maximum in the default partition is written larger than its capacity. */
export function hasRoomToGrow(shares: SharesByLabel): boolean {
  const { capacity, max = { percent: 100 } } = shares.get('')!;
  if (capacity && 'percent' in capacity && 'percent' in max) return capacity.percent < max.percent;
  return (amountsOf(capacity).memory ?? 0) < (amountsOf(max).memory ?? Infinity);
}

/** Where `amounts` is above `bound`, in words. Only what the calculator counts is compared. */
export function excessOf({ context }: QueueProperties, amounts: Amounts, bound: Amounts): string | undefined {
  const over = Object.entries(amounts).find(
    ([kind, amount]) =>
      (kind === 'memory' || context.counted === 'all') && Object.hasOwn(bound, kind) && amount > bound[kind]!,
  );
  return over && `${over[0]}=${over[1]} against ${bound[over[0]]}`;
}

function labelsOf(queue: QueueProperties): string[] {
  const labels = new Set<string>();
  for (const key of queue.keysUnder(`${labelsKey}.`)) {
    if (!key.includes('.')) continue;
    const label = key.slice(0, key.indexOf('.'));
    if (isName(label)) labels.add(label);
    else queue.problem(`${labelsKey}.${key}`, `${quote(label)} cannot name a label; ${nameRule}.`);
  }
  return [...labels].slice(0, limits.partitions);
}

function readCapacity(queue: QueueProperties, key: string, unset: Share): Share | undefined {
  const share = queue.read(key, forms.capacity);
  if (!share) return queue.has(key) ? undefined : unset;
  const mixed =
    'resources' in share && Object.values(share.resources).some((amount) => typeof amount !== 'number');
  if (!mixed || !queue.context.legacy) return share;
  queue.problem(
    key,
    `${key} has percents or weights in its list; write amounts alone, or set yarn.scheduler.capacity.legacy-queue-mode.enabled to false.`,
  );
  return undefined;
}

function readLabelShares(queue: QueueProperties, label: string, unset: Share, above: Amounts): LabelShares {
  const [capacityKey, maxKey] = [keyIn(label, 'capacity'), keyIn(label, 'maximum-capacity')];
  const capacity = readCapacity(queue, capacityKey, unset);
  const max = queue.read(maxKey, label === '' ? forms.maximum : forms.labelMaximum);
  // Beside amounts, and outside legacy mode, YARN reads shares with a parser that knows plain digits alone.
  for (const key of !queue.context.legacy || isAbsolute(capacity) ? [capacityKey, maxKey] : []) {
    const written = queue.untrimmed(key);
    if (written && !/^([\d.]+w?|-1(\.0)?|\s*|\s*\[.*)$/s.test(written.value))
      queue.warn(
        key,
        `${written.name} is ${quote(written.value)}; YARN would refuse or misread that, so write plain digits.`,
      );
  }
  const own = amountsOf(max);
  const maxAmounts = Object.keys(own).length === 0 && isAbsolute(capacity) ? above : own;
  const overParent = excessOf(queue, own, above);
  if (overParent) queue.problem(maxKey, `${maxKey} is above its parent's (${overParent}); lower it.`);
  const overOwn = excessOf(queue, amountsOf(capacity), maxAmounts);
  if (overOwn)
    queue.problem(
      capacityKey,
      `${capacityKey} is above its maximum (${overOwn}); lower the one or raise the other.`,
    );
  return { capacity, max, maxAmounts };
}

/** `unset` is its capacity in the default partition if it has none. */
export function readShares(queue: QueueProperties, parent: SharesByLabel, unset: Share): SharesByLabel {
  const shares: SharesByLabel = new Map();
  for (const label of ['', ...labelsOf(queue)]) {
    const above = parent.get(label)?.maxAmounts ?? {};
    shares.set(label, readLabelShares(queue, label, label === '' ? unset : { percent: 0 }, above));
  }
  const written = [...shares].filter(
    ([label, { capacity }]) => capacity && queue.has(keyIn(label, 'capacity')),
  );
  if (queue.context.legacy && new Set(written.map(([, { capacity }]) => 'resources' in capacity!)).size > 1)
    queue.problem(
      'capacity',
      'has amounts for one label and a percent or weight for another; use one form for all.',
    );
  return shares;
}

/** Root has all of every label that any queue has a property of. */
export function readRootShares(root: QueueProperties): SharesByLabel {
  const labels = root
    .keysUnder('')
    .flatMap((key) => /(?:^|\.)accessible-node-labels\.([^.]+)\./.exec(key)?.[1] ?? []);
  const shares: SharesByLabel = new Map();
  const named = [...new Set(labels)].filter(isName);
  if (named.length > limits.partitions)
    root.problem(
      'queues',
      `the queues have properties for ${named.length} labels; keep to ${limits.partitions}.`,
    );
  for (const label of ['', ...named.slice(0, limits.partitions)]) {
    const [capacityKey, maxKey] = [keyIn(label, 'capacity'), keyIn(label, 'maximum-capacity')];
    const written = root.read(capacityKey, label === '' ? forms.capacity : forms.ignored);
    if (written && 'percent' in written && written.percent !== 100 && label === '')
      root.problem(capacityKey, 'always has the whole cluster; set its capacity to 100, or remove it.');
    else if (written && !('weight' in written) && !('percent' in written && written.percent === 100))
      root.warn(capacityKey, `${capacityKey} has no effect, as root always has all; set it on the children.`);
    const max = root.read(maxKey, forms.maximum);
    if (max && !('percent' in max && max.percent === 100))
      root.warn(maxKey, `${maxKey} has no effect here; set it on the children.`);
    // A weight on root changes nothing but what legacy mode allows its children.
    const capacity = written && 'weight' in written ? written : { percent: 100 };
    shares.set(label, { capacity, max: undefined, maxAmounts: {} });
  }
  return shares;
}
