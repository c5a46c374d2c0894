import type { Level } from '#audit/verify/arithmetic/queue-rules';
import { isUnder } from '../ledger';
import { budgetsAgainst, isOverdrawn } from './quotas';
import { byName, inherited, nameOf } from './shares';
import type { Ask, Situation } from './situation';

// The documented order. Each answer is "surely": a tie within rounding, or a setting that is not modelled, gives false.

const margin = 0.01;

/** What a queue may be waiting for, beside memory and vcores. */
function scarceWantedBy(at: Situation, queue: string): Set<string> {
  const apps = [...at.waits.apps.keys()].filter((app) => isUnder(at.queueOf({ app }), queue));
  const tasks = apps.flatMap((app) => [...at.ledger.apps.get(app)!.tasks.values()]);
  const names = tasks.flatMap(({ resources }) => Object.keys(resources).map(nameOf));
  return new Set(names.filter((name) => name !== 'memory' && name !== 'vcores'));
}

/** The least and the most that a queue's use ÷ guarantee can be read as. They differ if its guarantee is uneven. */
function readLoad(at: Situation, queue: string): { least: number; most: number } | undefined {
  const { shares } = at;
  const [guarantee, used] = [shares.guaranteeOf(queue), at.usedBy(queue)];
  if (!guarantee || shares.dominant(guarantee) <= shares.step) return undefined;
  const ratios = shares.names.flatMap((name) =>
    guarantee.get(name)! > 0 ? (used.get(name) ?? 0) / guarantee.get(name)! : [],
  );
  const readings = [Math.max(...ratios), shares.dominant(used) / shares.dominant(guarantee)];
  // One that waits for GPUs counts as below its guarantee if it is below that of GPUs, and otherwise as a borrower.
  for (const name of scarceWantedBy(at, queue))
    readings.push(
      (used.get(name) ?? 0) < (guarantee.get(name) ?? 0)
        ? Math.min(1, ...readings)
        : Math.max(1, ...readings),
    );
  return { least: Math.min(...readings) * (1 - margin), most: Math.max(...readings) * (1 + margin) };
}

const loadOf: typeof readLoad = (at, queue) => at.once(`load ${queue}`, () => readLoad(at, queue));

/** The levels of two different leaves from the root, as far as the siblings under which they lie. */
export function branchesOf({ shares }: Situation, leaf: string, other: string): [Level[], Level[]] {
  const [ours, theirs] = [shares.levelsOf(leaf), shares.levelsOf(other)];
  const depth = ours.findIndex(({ path }, place) => path !== theirs[place]?.path) + 1;
  return [ours.slice(0, depth), theirs.slice(0, depth)];
}

function leafComesBefore(at: Situation, leaf: string, other: string): boolean {
  const [ours, theirs] = branchesOf(at, leaf, other);
  const [above, branch, otherBranch] = [ours.slice(0, -1), ours.at(-1)!, theirs.at(-1)!];
  const queueOrder = inherited(above, 'queueOrder') ?? 'utilization';
  if (above.at(-1)!.rules.halfLife || queueOrder.startsWith('fair')) return false;
  const [load, otherLoad] = [loadOf(at, branch.path), loadOf(at, otherBranch.path)];
  if (!load || !otherLoad) return false;
  const lead =
    queueOrder === 'priority' ? (branch.rules.priority ?? 0) - (otherBranch.rules.priority ?? 0) : 0;
  if (lead > 0) return load.most < 1 || otherLoad.least >= 1;
  return lead < 0 ? load.most < 1 && otherLoad.least >= 1 : load.most < otherLoad.least;
}

export function isFifo({ shares }: Situation, leaf: string): boolean {
  const levels = shares.levelsOf(leaf);
  return (inherited(levels, 'order') ?? 'fifo') === 'fifo' && !levels.at(-1)!.rules.halfLife;
}

export function comesBefore(at: Situation, ask: Ask, other: Ask): boolean {
  if (budgetsAgainst(at, ask).length > 0) return false;
  if (isOverdrawn(at, other)) return true;
  const [leaf, otherLeaf] = [ask.entry.queue, other.entry.queue];
  if (leaf !== otherLeaf)
    return at.once(`before ${leaf} ${otherLeaf}`, () => leafComesBefore(at, leaf, otherLeaf));
  if (isFifo(at, leaf) || ask.app === other.app)
    return (ask.rank.map((value, place) => value - other.rank[place]!).find((lead) => lead !== 0) ?? 0) < 0;
  const levels = at.shares.levelsOf(leaf);
  if (levels.at(-1)!.rules.halfLife || inherited(levels, 'sizeBasedWeight') || !at.isOnePartition)
    return false;
  const shareOf = ({ app }: Ask): number => {
    const used = byName(at.containers.filter((one) => one.app === app).map(({ taken }) => taken));
    return inherited(levels, 'order') === 'fair' ? at.shares.dominant(used) : (used.get('memory') ?? 0);
  };
  return shareOf(ask) < shareOf(other) * (1 - margin);
}

export function isFirstAmong(at: Situation, ask: Ask, asks: Ask[]): boolean {
  return asks.every((other) => other === ask || comesBefore(at, ask, other));
}

export function outranks(at: Situation, ask: Ask, other: Ask): boolean {
  if (!at.hasWaited(ask) || !comesBefore(at, ask, other)) return false;
  if (isOverdrawn(at, other)) return true;
  if (ask.entry.queue === other.entry.queue) return isFifo(at, ask.entry.queue);
  const [load, otherLoad] = [loadOf(at, ask.entry.queue), loadOf(at, other.entry.queue)];
  return load !== undefined && otherLoad !== undefined && load.most < 1 && otherLoad.least >= 1;
}

/** Whether an ask may take room that is held for another. */
export function mayPass(at: Situation, ask: Ask, holder: Ask): boolean {
  const isSmaller =
    ask.copies < holder.copies ||
    Object.entries(holder.record.resources).some(
      ([name, amount]) => (ask.record.resources[name] ?? 0) < amount,
    );
  return outranks(at, ask, holder) || (!isSmaller && at.hasWaited(ask) && comesBefore(at, ask, holder));
}
