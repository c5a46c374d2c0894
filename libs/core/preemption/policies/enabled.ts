import type { PreemptionReason } from '#contracts';
import { accountOf } from '#core/cluster/accounts';
import type { Container, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { bookedAt, roomWantedBy } from '#core/cluster/reservations';
import { isOverdrawn } from '#core/placement/rules/budget';
import { isScarce } from '#core/placement/rules/guarantee';
import { masterLimitOnPlacement } from '#core/placement/rules/master-limit';
import { hasQuotas } from '#core/placement/rules/quota';
import { unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from '../ask';
import { lackingOn } from '../lacking';
import { isBelowGuarantee, isBorrowedFrom } from './borrowing';
import { fairShare, minShare } from './fair-share';
import { balance, fragmentation, guarantee, queuePriority } from './guarantee';
import type { PolicyFactory, PreemptionContext, PreemptionPolicy } from './policy';
import { borrowsInVain } from './repeated-victims';
import { priority, userLimit } from './within-queue';

/** Whether the leaf's guarantee holds the ask too. One that has the ask's GPUs need not name the rest. */
function isGuaranteed(context: PreemptionContext, ask: StarvedAsk): boolean {
  const { shape } = ask.requirements;
  const [{ guaranteed }, used] = [entitlementOf(ask.leaf), context.projection.usedBy(ask.leaf)];
  const named = context.kindsOf(shape.vector).filter((kind) => unitsAt(guaranteed, kind) > 0);
  if (!named.some(isScarce)) return context.staysWithin(ask);
  return named.every(
    (kind) => unitsAt(used, kind) + (shape.most ?? shape.vector)[kind]! <= guaranteed[kind]!,
  );
}

/**
 * A reservation takes from queues that borrow, and from its own leaf's other apps if the guarantee cannot hold
 * both.
 */
const reservation: PolicyFactory = (context, ask) => {
  const { state, nowMs } = context;
  const { leaf } = ask;
  const booked = bookedAt(state, ask.reservation!, roomWantedBy(state, ask.reservation!, nowMs).atMs);
  const isOwn = ({ account }: Container): boolean => account!.leaf === leaf;
  return {
    reason: 'reservation',
    key: ask.reservation!.id,
    starved: context.shareSummaryOf(leaf, leaf, booked),
    lackingOn: (nodes) => lackingOn(context.projection, ask, nodes),
    mayTake: (container, lacking) =>
      isOwn(container)
        ? container.task.app.reservation !== ask.reservation && !isGuaranteed(context, ask)
        : isBorrowedFrom(context, container, leaf, lacking),
    dropsBelowShare: (container) => !isOwn(container) && isBelowGuarantee(context, container),
    mayDropBelowShare: true,
    donor: ({ account }) =>
      context.shareSummaryOf(account!.leaf, account!.leaf, entitlementOf(account!.leaf).guaranteed),
  };
};

/** The policy for each reason, in the order in which they are tried. */
const factories: Record<PreemptionReason, PolicyFactory> = {
  reservation,
  guarantee,
  fragmentation,
  'queue-priority': queuePriority,
  'min-share': minShare,
  'fair-share': fairShare,
  priority,
  'user-limit': userLimit,
  balance,
};

export const reasonsForTasks = (Object.keys(factories) as PreemptionReason[]).filter(
  (reason) => reason !== 'reservation',
);

function isBusyEnough({ state }: PreemptionContext, { leaf: { partition } }: StarvedAsk): boolean {
  const { used } = accountOf(partition, state.root);
  const part = state.config.preemption.utilization.percent / 100;
  return partition.total.some((units, kind) => unitsAt(used, kind) > units * part);
}

/**
 * When an ask's victims would be stopped: after the grace period, or at a reservation's start if that is still to
 * come.
 */
export function deadlineOf(
  { state, nowMs }: PreemptionContext,
  ask: StarvedAsk,
  reason: PreemptionReason,
): number {
  const { grace, balanceGrace } = state.config.preemption;
  const dueMs = ask.reservation ? roomWantedBy(state, ask.reservation, nowMs).atMs : nowMs;
  return dueMs > nowMs ? dueMs : nowMs + (reason === 'balance' ? balanceGrace : grace) * 1000;
}

/**
 * What no policy may take: a container in a queue that is not preemptable, of the ask's own app, younger than
 * `minRuntime`, or within what its reservation booked.
 */
function isImmune(
  context: PreemptionContext,
  ask: StarvedAsk,
  container: Container,
  deadlineMs: number,
): boolean {
  const { state, projection } = context;
  const { app } = container.task;
  if (!app.queue!.settings.preemptable || app === ask.task?.app) return true;
  // This happens to a gang member whose node has moved to another partition.
  if (container.node!.partition !== ask.leaf.partition) return true;
  if (context.isTooYoung(container)) return true;
  if (!app.reservation) return false;
  const [used, booked] = [projection.usedIn(app.reservation), bookedAt(state, app.reservation, deadlineMs)];
  return context
    .kindsOf(container.shape.vector)
    .every((kind) => unitsAt(used, kind) <= unitsAt(booked, kind));
}

/** Whether a budget or, after the plans so far, a `userMax` keeps a task from preempting. */
function isPastQuota({ projection }: PreemptionContext, ask: StarvedAsk, task: Task): boolean {
  if (!hasQuotas(task.app.queue!)) return false;
  const more = ask.requirements.shape.vector.map((units) => units * ask.copies);
  return isOverdrawn(task) || projection.passesUserMax(ask, more);
}

/** The policy for one reason. Undefined unless, in the projection, the ask is starved for that reason. */
export function policyFor(
  context: PreemptionContext,
  ask: StarvedAsk,
  reason: PreemptionReason,
  deadlineMs: number,
): PreemptionPolicy | undefined {
  if ((reason === 'reservation') !== (ask.reservation !== undefined)) return undefined;
  const { state } = context;
  if (
    ask.task &&
    (!state.config.preemption.enabled ||
      !isBusyEnough(context, ask) ||
      isPastQuota(context, ask, ask.task) ||
      (reason !== 'guarantee' && reason !== 'fragmentation' && borrowsInVain(context, ask.task)) ||
      masterLimitOnPlacement(state, ask.task))
  )
    return undefined;
  const policy = factories[reason](context, ask);
  return (
    policy && {
      ...policy,
      mayTake: (container, lacking) =>
        !isImmune(context, ask, container, deadlineMs) && policy.mayTake(container, lacking),
      mayTakeMore: (container, lacking) =>
        policy.mayTakeMore?.(container, lacking) === true && !isImmune(context, ask, container, deadlineMs),
    }
  );
}
