import { type ResourceSums, sum, sumsOf, takenBy } from '#audit/verify/arithmetic/resource-sums';
import type { TaskRecord } from '#contracts';
import { type NodeEntry, isRunning, isUnder, partitionOf } from '../ledger';
import { shortOf } from '../rule';
import { type Shares, byName } from './shares';
import type { Ask, Situation } from './situation';

export interface Occupant {
  node: string;
  taken: ResourceSums;
}

/** The asks that the rules speak for: outside reservations, and with no wish about nodes, instances or their memory. */
export function isPlain({ ledger, config }: Situation, { app, task, entry, record, rank }: Ask): boolean {
  const { nodes, racks, attributes, features, resources, onePerNode } = record;
  return (
    !(nodes ?? racks ?? attributes ?? features ?? onePerNode) &&
    !ledger.bookings.ofApp.has(app) &&
    !Object.keys(resources).some((name) => /[.[]/.test(name)) &&
    (config.taskOrder === 'any' || rank[2] === 0) &&
    (task !== entry.master || config.masterLimitOf === 'reach')
  );
}

export function nodesFor({ ledger }: Situation, { record }: Ask): [string, NodeEntry][] {
  return [...ledger.nodes].filter(([id, node]) => {
    const { agent, accepting, runsFor } = node.description;
    const isOpen = isRunning(node) && !node.silent && accepting !== false && partitionOf(node) === '';
    // The rules promise nothing on a node with a planned outage, unless the ask would be gone well before it.
    const goneAtMs = ledger.atMs + ((record.maxRuntime ?? Infinity) + 3600) * 1000;
    if (node.outages?.some(({ begun, fromMs }) => !begun && fromMs < goneAtMs)) return false;
    return isOpen && !record.avoid?.includes(id) && (!record.command || (agent && !runsFor));
  });
}

/** What one more container would take of a node, if it fits. Shares and whole devices go to the first that fit. */
function takenOn(
  at: Situation,
  { record }: Ask,
  node: NodeEntry,
  there: Occupant[],
): ResourceSums | undefined {
  const { capacity, devicesOut } = node.description;
  const used = sum(there.map(({ taken }) => taken));
  // Most nodes are ruled out by this alone, which costs far less.
  if ((used.get('memory') ?? 0) / 1000 + (record.resources.memory ?? 0) > (capacity.memory ?? 0))
    return undefined;
  const devices: Record<string, number[]> = {};
  for (const device of record.devices ?? []) {
    const share = sumsOf(record.resources).get(device)!;
    const free = Object.keys(capacity)
      .filter((key) => key.startsWith(`${device}[`) && key.endsWith(']'))
      .filter((key) => (used.get(key) ?? 0) + Math.min(share, 1000) <= 1000)
      .map((key) => Number(key.slice(device.length + 1, -1)))
      .filter((instance) => !devicesOut?.[device]?.includes(instance));
    if (free.length * 1000 < share) return undefined;
    devices[device] = free.slice(0, Math.ceil(share / 1000));
  }
  const taken = takenBy(record, { devices });
  return shortOf(at.ledger, node, taken, there) ? undefined : taken;
}

/** Whether all of an ask fits on the nodes beside these occupants. */
export function fitsNodes(at: Situation, ask: Ask, occupants: Occupant[]): boolean {
  let left = ask.copies;
  for (const [id, node] of nodesFor(at, ask)) {
    const there = occupants.filter((one) => one.node === id);
    for (let taken = takenOn(at, ask, node, there); taken; taken = takenOn(at, ask, node, there)) {
      if (--left === 0) return true;
      there.push({ node: id, taken });
    }
  }
  return false;
}

/** Whether an ask keeps its leaf, and each queue above, within its maximum beside these. Reserved room counts in all. */
export function fitsMaxima(
  at: Situation,
  ask: Ask,
  occupants: (Occupant & { app?: string })[],
  which: 'all' | 'short of the partition' = 'all',
): boolean {
  return at.shares.levelsOf(ask.entry.queue).every(({ path }) => {
    const under = occupants.filter(({ app }) => app === undefined || isUnder(at.queueOf({ app }), path));
    const used = byName([ask.whole, ...under.map(({ taken }) => taken)]);
    return [...at.shares.maxOf(path)].every(
      ([name, max]) =>
        !ask.whole.get(name) ||
        (which === 'short of the partition' && max >= at.shares.total.get(name)!) ||
        used.get(name)! <= max,
    );
  });
}

const fitsWhenEmpty = new WeakMap<TaskRecord, { shares: Shares; queue: string; fits: boolean }>();

export function fitsEmptyCluster(at: Situation, ask: Ask): boolean {
  const [known, { queue }] = [fitsWhenEmpty.get(ask.record), ask.entry];
  if (known?.shares === at.shares && known.queue === queue) return known.fits;
  const fits = fitsNodes(at, ask, []) && fitsMaxima(at, ask, []);
  fitsWhenEmpty.set(ask.record, { shares: at.shares, queue, fits });
  return fits;
}

/** The room that claims and reservations keep, which counts toward maxima. */
export function claimedRoom({ ledger }: Situation): Occupant[] {
  return [...[...ledger.holds.values()].filter(({ claim }) => claim), ...ledger.bookings.rooms.values()];
}
