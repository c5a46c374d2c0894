import type { Configuration, PreemptionReason } from '#contracts';
import { impliedFromRules } from '../arithmetic/implied';
import { guaranteeOf } from '../arithmetic/queue-guarantee';
import { queuesDownTo, settingOf } from '../arithmetic/queue-rules';
import { byName } from '../arithmetic/resource-sums';
import type { BudgetAudit } from '../budgets/budget-audit';
import { type AuditedApp, type AuditedContainer, partitionOf } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import type { Booking } from '../reservations/booking';

/** An accepted preemption. */
export interface Claim {
  seq: number;
  reason: PreemptionReason;
  /** The leaf that it serves, and the app unless it serves a reservation. */
  leaf: string;
  asker: AuditedApp | undefined;
  reservation: string | undefined;
  deadlineMs: number;
  /** How many warnings refer to it. */
  warnings: number;
  /** A victim has stopped or ended, so it goes on whatever the configuration becomes. */
  begun: boolean;
  withdrawn: boolean;
}

/** A warning, and the cluster just before it. */
export interface Taking {
  ledger: Ledger;
  config: Configuration;
  budgets: BudgetAudit;
  claim: Claim;
  victim: AuditedContainer;
  /** What the victim's reservation protects. */
  booking: Booking | undefined;
  atMs: number;
}

const leafOf = ({ app }: AuditedContainer): string => app.queues.at(-1)!;
const isWithinQueue = ({ reason }: Claim): boolean => reason === 'priority' || reason === 'user-limit';
const takesBorrowed = ({ reason }: Claim): boolean =>
  reason === 'guarantee' || reason === 'fragmentation' || reason === 'balance' || reason === 'reservation';

function countedIn(config: Configuration, { size }: AuditedContainer): string[] {
  return config.counted === 'all' ? [...byName([size.across]).keys()] : ['memory'];
}

export function exemption(config: Configuration, victim: AuditedContainer): string | undefined {
  return settingOf(queuesDownTo(config, leafOf(victim)), 'preemptable') === false
    ? `queue ${leafOf(victim)} was not preemptable`
    : undefined;
}

function immunity({ config, claim, victim, atMs }: Taking): string | undefined {
  const { app, task, startedAtMs, stoppedAs } = victim;
  if (stoppedAs) return 'it was stopping already';
  if (app === claim.asker) return 'it belongs to the app that asked';
  if (claim.reservation !== undefined && app.reservation === claim.reservation)
    return 'it runs in the reservation that asked';
  if (atMs < startedAtMs + config.preemption.minRuntime * 1000) return 'it had not run for minRuntime';
  if (task.name === app.master && (isWithinQueue(claim) || claim.reason === 'queue-priority'))
    return `the policy ${claim.reason} takes no master`;
  return exemption(config, victim);
}

/** Whose containers a policy may take. */
function relation({ config, claim, victim }: Taking): string | undefined {
  const { reason, leaf, asker } = claim;
  const isSameLeaf = leafOf(victim) === leaf;
  if (reason === 'reservation' || reason === 'fair-share') return undefined;
  if (isSameLeaf !== isWithinQueue(claim))
    return `the policy ${reason} takes ${isSameLeaf ? 'nothing' : 'only'} from the ask's own queue`;
  const above = victim.app.priority - asker!.priority;
  if (reason === 'priority' && above >= 0) return 'its priority was not lower';
  if (reason === 'user-limit' && victim.app.user === asker!.user) return 'it belongs to the user who asked';
  if (reason === 'user-limit' && config.preemption.withinQueue === 'priority' && above > 0)
    return 'its priority was higher';
  if (reason !== 'queue-priority') return undefined;
  const [ours, theirs] = [queuesDownTo(config, leaf), queuesDownTo(config, leafOf(victim))];
  const fork = ours.findIndex(({ path }, depth) => path !== theirs[depth]?.path);
  const isOrdered = settingOf(ours.slice(0, fork), 'queueOrder') === 'priority';
  return isOrdered && (theirs[fork]?.rules.priority ?? 0) < (ours[fork]?.rules.priority ?? 0)
    ? undefined
    : 'its queue did not rank lower';
}

/** Between queues, only what is borrowed is taken. All that goes on past a budget is borrowed. */
function borrowing({ ledger, config, budgets, claim, victim }: Taking): string | undefined {
  const [leaf, partition] = [leafOf(victim), partitionOf(victim.node)];
  if (!takesBorrowed(claim) || leaf === claim.leaf || budgets.isOverdrawnBy(victim)) return undefined;
  const sums = ledger.sums.of(victim.node);
  const [total, used] = [byName([sums.total]), byName([sums.used.get(leaf)!])];
  const isGuaranteed = (name: string): boolean =>
    (used.get(name) ?? 0) <=
    guaranteeOf({ config, partition, name, total: total.get(name) ?? 0 }, leaf).least;
  if (!countedIn(config, victim).every(isGuaranteed)) return undefined;
  // While a drain's last containers are being ended, the ledger's total is too large.
  const isLeaving = [...ledger.nodes.values()].some(
    ({ drain, lost, containers }) => (drain === 'drained' || (drain && lost)) && containers.length > 0,
  );
  return isLeaving ? undefined : `queue ${leaf} was within its guarantee`;
}

function reservedWork({ ledger, config, claim, victim, booking }: Taking): string | undefined {
  if (!booking) return undefined;
  const { reservation } = victim.app;
  const booked = booking.bookedAt(claim.deadlineMs);
  const apps = [...ledger.reserved.get(reservation!)!];
  const used = byName(apps.flatMap(({ containers }) => containers.map(({ size }) => size.across)));
  const isImplied = (name: string): boolean =>
    ledger.rules >= impliedFromRules && name.endsWith('.memory') && !booked.has(name);
  return countedIn(config, victim).every(
    (name) => isImplied(name) || (used.get(name) ?? 0) <= (booked.get(name) ?? 0),
  )
    ? `it was within what reservation ${reservation} had booked`
    : undefined;
}

export function victimBreachOf(taking: Taking): string | undefined {
  return immunity(taking) ?? relation(taking) ?? reservedWork(taking) ?? borrowing(taking);
}
