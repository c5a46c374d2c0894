import type { Container, QueueAccount } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { runsOverdrawn } from '#core/placement/rules/budget';
import { judgedKindsOf } from '#core/placement/rules/guarantee';
import { type ReadonlyVector, unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from '../ask';
import { keptBy } from '../ideal-assignment';
import { lackingOn } from '../lacking';
import { branchOf, isAbove, isBorrowedFrom, isProtectedMaster, kindsAgainst, leafOf } from './borrowing';
import { winsBack, wouldPassShare } from './fair-share';
import type { PolicyFactory, PreemptionContext, PreemptionPolicy } from './policy';
import { borrowsInVain } from './repeated-victims';
import { Rights } from './rights';

// The policies by which one queue takes from another.

/** Balancing must not take a queue below its ideal, or two queues would trade the same container back and forth. */
function overshoots(context: PreemptionContext, container: Container, kept: ReadonlyVector): boolean {
  if (runsOverdrawn(container)) return false;
  const leaf = leafOf(container);
  const used = context.projection.usedBy(leaf);
  return kindsAgainst(context, leaf, container).some(
    (kind) => unitsAt(leaf.used, kind) > unitsAt(kept, kind) && unitsAt(used, kind) < unitsAt(kept, kind),
  );
}

/** A gang is treated like its members one by one: the queue must still be below its ideal before the last of them. */
function isBelowIdeal(context: PreemptionContext, ask: StarvedAsk, ideal: ReadonlyVector): boolean {
  const used = context.projection.usedBy(ask.leaf);
  const { vector } = ask.requirements.shape;
  return judgedKindsOf(context.state, vector, entitlementOf(ask.leaf).guaranteed).every(
    (kind) => unitsAt(used, kind) + (ask.copies - 1) * vector[kind]! < unitsAt(ideal, kind),
  );
}

function byIdeal(
  context: PreemptionContext,
  ask: StarvedAsk,
  balance: boolean,
): PreemptionPolicy | undefined {
  const { leaf } = ask;
  const ideals = context.idealsIn(leaf.partition, balance);
  const { ideal } = ideals.get(leaf)!;
  const isStarved = isBelowIdeal(context, ask, ideal) && !borrowsInVain(context, ask.task!);
  if (balance && !isStarved) return undefined;
  const rights = new Rights(context, ask, balance ? 'balance' : isStarved ? 'all' : 'owed');
  if (!isStarved && !rights.isOwedAny) return undefined;
  const kept = (container: Container): ReadonlyVector => keptBy(ideals.get(leafOf(container))!);
  const mayDropBelowShare = !balance && rights.staysWithin;
  const { defragment } = context.state.config.preemption;
  const passesShare = wouldPassShare(context, ask);
  return {
    reason: balance ? 'balance' : 'guarantee',
    key: `${rights.key} ${passesShare}`,
    starved: context.shareSummaryOf(leaf, leaf, ideal),
    lackingOn: (nodes) => lackingOn(context.projection, ask, nodes),
    mayClaimOn: (nodes) => rights.waitsOn(nodes),
    mayTake: (container, lacking) =>
      leafOf(container) !== leaf &&
      ((isAbove(context, leafOf(container), kept(container), container, rights.over(container, lacking)) &&
        !isProtectedMaster(context, container)) ||
        rights.mayTakeAlong(container, lacking)),
    // Free room on other nodes lowers a donor's excess. Without this it could give one victim but not the second on
    // the same node, and a costlier set would be taken.
    mayTakeMore: (container, lacking) =>
      mayDropBelowShare &&
      defragment &&
      isBorrowedFrom(context, container, leaf, rights.over(container, lacking)),
    dropsBelowShare: (container, lacking) =>
      balance
        ? overshoots(context, container, kept(container)) || winsBack(context, container, passesShare)
        : rights.dropsBelow(container, lacking),
    mayDropBelowShare,
    donor: (container) => context.shareSummaryOf(leafOf(container), leafOf(container), kept(container)),
  };
}

export const guarantee: PolicyFactory = (context, ask) =>
  context.state.config.preemption.entitlement === 'guarantee' && entitlementOf(ask.leaf).capacity > 0
    ? byIdeal(context, ask, false)
    : undefined;

export const balance: PolicyFactory = (context, ask) =>
  context.state.config.preemption.balanceGrace > 0 ? byIdeal(context, ask, true) : undefined;

function byGuarantees(
  context: PreemptionContext,
  { leaf }: StarvedAsk,
): Pick<PreemptionPolicy, 'starved' | 'donor' | 'mayDropBelowShare'> {
  const summaryOf = (account: QueueAccount): PreemptionPolicy['starved'] =>
    context.shareSummaryOf(account, account, entitlementOf(account).guaranteed);
  return {
    starved: summaryOf(leaf),
    donor: (container) => summaryOf(leafOf(container)),
    mayDropBelowShare: true,
  };
}

export const fragmentation: PolicyFactory = (context, ask) => {
  const { entitlement, defragment } = context.state.config.preemption;
  if (entitlement !== 'guarantee' || !defragment) return undefined;
  const rights = new Rights(context, ask, 'owed');
  if (!rights.isOwedAny) return undefined;
  return {
    ...byGuarantees(context, ask),
    reason: 'fragmentation',
    key: rights.key,
    lackingOn: (nodes) => lackingOn(context.projection, ask, nodes),
    mayClaimOn: (nodes) => rights.waitsOn(nodes),
    mayTake: (container, lacking) =>
      isBorrowedFrom(context, container, ask.leaf, rights.over(container, lacking)) ||
      rights.mayTakeAlong(container, lacking),
    dropsBelowShare: (container, lacking) => rights.dropsBelow(container, lacking),
  };
};

export const queuePriority: PolicyFactory = (context, ask) => {
  const waitMs = context.state.config.preemption.queuePriorityWait * 1000;
  if (waitMs === 0 || context.nowMs < ask.task!.waitingSinceMs! + waitMs) return undefined;
  // It takes even what is guaranteed, so it must borrow nothing that its victims could win back.
  if (!new Rights(context, ask, 'all').staysWithin) return undefined;
  const priorityOf = (branch: QueueAccount[]): number => branch.at(-1)!.queue.settings.written.priority ?? 0;
  const passesShare = wouldPassShare(context, ask);
  return {
    ...byGuarantees(context, ask),
    reason: 'queue-priority',
    mayDropBelowShare: false,
    key: String(passesShare),
    mayTake: (container): boolean => {
      const theirs = branchOf(leafOf(container), ask.leaf);
      return (
        theirs.at(-1)?.parent!.queue.settings.queueOrder === 'priority' &&
        priorityOf(theirs) < priorityOf(branchOf(ask.leaf, leafOf(container))) &&
        container.task !== container.task.app.master
      );
    },
    dropsBelowShare: (container) => winsBack(context, container, passesShare),
  };
};
