import type { ContainerEntry, HoldEntry } from '../ledger';
import type { CheckedEvent } from '../logged-event';
import { mayBeBehindLimitHold } from './in-order';
import { branchesOf, isFirstAmong } from './order';
import type { Finding, WaitProperty } from './property';
import { passesQuotas } from './quotas';
import { type Occupant, claimedRoom, fitsEmptyCluster, fitsMaxima, fitsNodes, isPlain } from './room';
import { byName, inherited } from './shares';
import type { Ask, Situation } from './situation';
import { passesUserLimit } from './user-limits';
import { keyOf } from './waits';

/** To notice a starved ask, beside the graces. */
const noticeMs = 1000;

function preemptsFreely({ config: { preemption } }: Situation): boolean {
  const { enabled, observeOnly, entitlement, defragment, minRuntime, conservative } = preemption;
  const isPaced =
    preemption.perRound.percent < 100 ||
    preemption.pace.percent < 100 ||
    preemption.deadZone.percent + preemption.utilization.percent > 0;
  return (
    enabled &&
    !observeOnly &&
    entitlement === 'guarantee' &&
    defragment &&
    !minRuntime &&
    !conservative &&
    !isPaced
  );
}

/** The resources in which an ask keeps its leaf, and each queue above, within its guarantee. */
function owedTo(at: Situation, ask: Ask): string[] {
  const levels = at.shares.levelsOf(ask.entry.queue).slice(1);
  return [...ask.whole.keys()].filter((name) =>
    levels.every(
      ({ path }) =>
        (at.usedBy(path).get(name) ?? 0) + ask.whole.get(name)! <=
        (at.shares.guaranteeOf(path)?.get(name) ?? 0),
    ),
  );
}

/** Containers that can all go, youngest first, and leave their queues no less than their guarantees of a resource. */
function borrowersOf(at: Situation, ask: Ask, name: string): ContainerEntry[] {
  const given = new Map<string, number>();
  return at.containers.toReversed().filter((container) => {
    const [leaf, amount] = [at.queueOf(container), byName([container.taken]).get(name)];
    const { master, tasks } = at.ledger.apps.get(container.app)!;
    const levels = at.shares.levelsOf(leaf);
    if (!amount || leaf === ask.entry.queue || container.task === master || tasks.get(container.task)!.gang)
      return false;
    if (inherited(levels, 'preemptable') === false || at.ledger.bookings.ofApp.has(container.app))
      return false;
    const branch = levels.slice(branchesOf(at, leaf, ask.entry.queue)[0].length - 1).map(({ path }) => path);
    const keepsEnough = (path: string): boolean =>
      at.usedBy(path).get(name)! - (given.get(path) ?? 0) - amount >=
      (at.shares.guaranteeOf(path)?.get(name) ?? Infinity);
    if (!branch.every(keepsEnough)) return false;
    for (const path of branch) given.set(path, (given.get(path) ?? 0) + amount);
    return true;
  });
}

function canBeWonBack(at: Situation, ask: Ask): boolean {
  const { ledger } = at;
  const inLeaf = at.asks.filter(
    (one) => one.entry.queue === ask.entry.queue && (!isPlain(at, one) || fitsEmptyCluster(at, one)),
  );
  if (!isPlain(at, ask) || !at.hasWaited(ask) || !isFirstAmong(at, ask, inLeaf)) return false;
  const owed = owedTo(at, ask);
  if (owed.length === 0) return false;
  const isOthers = (kept: object): boolean => !('task' in kept) || keyOf(kept as Ask) !== ask.key;
  if (!fitsMaxima(at, ask, [...at.containers, ...claimedRoom(at).filter(isOthers)], 'short of the partition'))
    return false;
  if (!passesQuotas(at, ask)) return false;
  if (!passesUserLimit(at, ask) || mayBeBehindLimitHold(at, ask) || at.countsHolds) return false;
  // Of a resource that the ask is not owed, it needs enough without what others give up.
  const givingUp = ({ node, taken }: Occupant, names = owed): Occupant => ({
    node,
    taken: new Map([...taken].filter(([key]) => !names.includes(key.replace(/\[.*/, '')))),
  });
  const wouldBorrow = (hold: HoldEntry): boolean =>
    !hold.claim && at.queueOf(hold) !== ask.entry.queue && owedTo(at, at.askOf(hold)).length === 0;
  const held = [...ledger.holds.values()]
    .filter(isOthers)
    .map((hold) => (wouldBorrow(hold) ? givingUp(hold) : hold));
  const kept = [...held, ...ledger.bookings.rooms.values()];
  // An ask that would borrow GPUs may have to leave alone a container that has some.
  const isSafe = ({ taken }: ContainerEntry): boolean =>
    [...byName([taken]).keys()].some(
      (name) => name !== 'memory' && name !== 'vcores' && ask.whole.has(name) && !owed.includes(name),
    );
  const borrowers = new Map(
    owed.map((name) => [name, new Set(borrowersOf(at, ask, name).filter((one) => !isSafe(one)))]),
  );
  const borrowedBy = (one: ContainerEntry): string[] => owed.filter((name) => borrowers.get(name)!.has(one));
  return [...borrowers.values()].some((victims) => {
    const left = at.containers.map((one) => (victims.has(one) ? givingUp(one, borrowedBy(one)) : one));
    return victims.size > 0 && fitsNodes(at, ask, [...left, ...kept]);
  });
}

/** An ask within its queue's guarantee of what it waits for starts in time, if borrowers of that may be preempted. */
export class GuaranteeMet implements WaitProperty {
  private sinceMs = new Map<string, number>();

  judge(at: Situation, events: CheckedEvent[]): Finding[] {
    const findings: Finding[] = [];
    // It may have to wait for victims that were already under warning, and then for its own.
    const { grace, balanceGrace } = at.config.preemption;
    const boundMs = (Math.max(grace, balanceGrace) + grace) * 1000 + noticeMs;
    for (const [key, sinceMs] of this.sinceMs)
      if (at.nowMs - sinceMs > boundMs)
        findings.push(
          `${key} is within its guarantee, and has waited ${at.nowMs - sinceMs} ms for borrowers`,
        );
    for (const event of events) if (event.type === 'container.granted') this.sinceMs.delete(keyOf(event));
    const owed = preemptsFreely(at) ? at.asks.filter((ask) => canBeWonBack(at, ask)) : [];
    this.sinceMs = new Map(owed.map(({ key }) => [key, this.sinceMs.get(key) ?? at.nowMs]));
    return owed.length > 0 ? [true, ...findings] : findings;
  }
}
