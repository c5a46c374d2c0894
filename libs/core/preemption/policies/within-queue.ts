import type { Container, QueueAccount, UserAccount } from '#core/cluster/entities';
import { loadOf } from '#core/placement/rules/queue-order';
import { evenUserLimitsIn } from '#core/placement/rules/user-limit';
import type { StarvedAsk } from '../ask';
import { isOwedFairShare } from './fair-share';
import type { PolicyFactory, PreemptionContext } from './policy';
import { keepsBeingPreempted, nextKeepsBeingPreempted } from './repeated-victims';

// The policies by which an app takes from others in its leaf. They never take a master, or a container that its app
// could reclaim as its fair share: the two apps would preempt each other for ever.

function applies({ state }: PreemptionContext, leaf: QueueAccount): boolean {
  const { withinQueue, withinQueueFrom } = state.config.preemption;
  return (
    withinQueue !== 'off' &&
    leaf.queue.settings.preemptableWithin &&
    loadOf(state, leaf) >= withinQueueFrom.percent / 100
  );
}

type Spared = 'none' | 'repeated victims' | 'all';

/**
 * Another queue may take what an ask wins in a borrowing leaf, and the ask's victims may then win that room back. To
 * end that circle, a borrower that has been preempted spares those that keep being preempted, and all if it is one.
 */
function sparedBy(context: PreemptionContext, ask: StarvedAsk): Spared {
  if (!ask.task!.wasPreempted || context.staysWithin(ask)) return 'none';
  return nextKeepsBeingPreempted(ask.task!) ? 'all' : 'repeated victims';
}

function isOpenTo({ leaf }: StarvedAsk, container: Container, spared: Spared): boolean {
  const { account, task } = container;
  const isSpared = spared === 'all' || (spared === 'repeated victims' && keepsBeingPreempted(container));
  return account!.leaf === leaf && task !== task.app.master && !isSpared;
}

/**
 * Returns a function that is positive for a user above their even part of the leaf, and negative below. Undefined
 * with no user limit.
 */
function excessIn(
  { state, projection }: PreemptionContext,
  leaf: QueueAccount,
): ((user: UserAccount) => number) | undefined {
  const limitOf = evenUserLimitsIn(state, leaf);
  return (
    limitOf &&
    ((user): number =>
      state.calculator.compare(projection.usedBy(user), limitOf(user.queueUser), leaf.partition.total))
  );
}

export const priority: PolicyFactory = (context, ask) => {
  const { leaf } = ask;
  if (!applies(context, leaf) || leaf.queue.settings.order !== 'fifo') return undefined;
  const { app } = ask.task!;
  const excessOf =
    context.state.config.preemption.withinQueue === 'user-limit' ? excessIn(context, leaf) : undefined;
  const spared = sparedBy(context, ask);
  return {
    reason: 'priority',
    key: `${app.priority} ${app.user} ${spared}`,
    starved: context.shareSummaryOf(leaf, app),
    mayTake: (container) => isOpenTo(ask, container, spared) && container.task.app.priority < app.priority,
    dropsBelowShare: (container) =>
      isOwedFairShare(context, container) ||
      (excessOf !== undefined && container.account!.user !== app.user && excessOf(container.account!) <= 0),
    mayDropBelowShare: false,
    donor: ({ task }) => context.shareSummaryOf(leaf, task.app),
  };
};

export const userLimit: PolicyFactory = (context, ask) => {
  const { leaf } = ask;
  const { app, account: own } = ask.task!;
  const excessOf = applies(context, leaf) ? excessIn(context, leaf) : undefined;
  if (!excessOf || excessOf(own!) >= 0) return undefined;
  const limitOf = evenUserLimitsIn(context.state, leaf)!;
  const limitFirst = context.state.config.preemption.withinQueue === 'user-limit';
  const spared = sparedBy(context, ask);
  return {
    reason: 'user-limit',
    key: `${app.priority} ${app.user} ${spared}`,
    starved: context.shareSummaryOf(leaf, own!, limitOf(own!.queueUser)),
    mayTake: (container) =>
      isOpenTo(ask, container, spared) &&
      excessOf(container.account!) > 0 &&
      (limitFirst || container.task.app.priority <= app.priority),
    dropsBelowShare: (container) =>
      isOwedFairShare(context, container) ||
      (limitFirst ? excessOf(container.account!) <= 0 : excessOf(container.account!) < 0),
    mayDropBelowShare: false,
    donor: ({ account }) => context.shareSummaryOf(leaf, account!, limitOf(account!.queueUser)),
  };
};
