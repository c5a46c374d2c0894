import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { LimitHold, QueueAccount, Task } from '#core/cluster/entities';
import { blockingLimitOf, isAsking } from '../diagnosis';
import type { AskOrder } from '../order';
import type { PendingAskIndex } from '../pending/pending-ask-index';
import type { AskGroup } from '../pending/queue-asks';
import { gangCouldEverFit } from '../rules/card-limit';
import { lapseMsOf, mayHoldUnderLimits } from '../rules/holding';
import {
  type TaskLimit,
  couldEverPass,
  hasEarlierTurn,
  kindLackedWith,
  wholeAskOf,
} from '../rules/limit-hold';
import { bindingMaxOf } from '../rules/queue-max';
import { cappingPathsOf, kindTakenFrom } from '../rules/user-max-hold';
import type { SchedulingStep } from '../step';

/** The limits that a grant to the task counts toward and that could stop another, the nearest first. */
function* limitsOver({ account: user }: Task): Generator<Omit<TaskLimit, 'task'>> {
  const { leaf } = user!;
  if (leaf.queue.settings.userLimit) yield { account: leaf, limit: 'user-limit' };
  for (let account: QueueAccount | undefined = leaf; account; account = account.parent)
    if (bindingMaxOf(account).some(Number.isFinite)) yield { account, limit: 'max' };
}

function fitsEmptyNodes({ state, fits }: PendingAskIndex, { fit }: AskGroup, task: Task): boolean {
  if (!fits.isPossible(fit)) return false;
  if (!task.record.gang) return true;
  if (fits.isOversized(fit, task)) return false;
  const nodes = fits.nodes().nodes.filter((node) => fit.isWithinRange(node));
  return gangCouldEverFit(state, task, nodes, fit.requirements);
}

/** Whether a task could ever start under the limit. A hold is placed by the same test by which it is kept. */
export function isWorthHolding(askIndex: PendingAskIndex, limited: TaskLimit): boolean {
  const { task } = limited;
  return (
    couldEverPass(askIndex.state, limited) && fitsEmptyNodes(askIndex, askIndex.asks.get(task)!.group, task)
  );
}

/** An ask that a nearer limit stops cannot use room under this one yet, so it keeps none from other queues or users. */
function isStoppedNearer(order: AskOrder, { task, account, limit }: TaskLimit): boolean {
  const blocking = blockingLimitOf(order, task, task.account!.leaf, 'nearest');
  if (!blocking || blocking.code === 'master-limit') return blocking !== undefined;
  if (limit === 'user-limit' || limit === 'user-max') return false;
  if (blocking.code !== 'queue-max' && blocking.code !== 'limit-held') return true;
  if (blocking.code === 'limit-held' && blocking.hold.limit === 'user-max') return true;
  const stopping = blocking.code === 'queue-max' ? blocking.account : blocking.hold.account;
  return stopping.queue.path.startsWith(`${account.queue.path}.`);
}

/** The hold for the first of the asks that a grant would leave too little under a limit, if it needs one. */
function holdForFirst(
  askIndex: PendingAskIndex,
  order: AskOrder,
  grantee: Task,
  wronged: (TaskLimit & { resource: number })[],
): SchedulingStep | undefined {
  for (const limited of wronged.sort((a, b) => order.compare(a.task, b.task))) {
    const { task, account, limit } = limited;
    if (askIndex.isBehindOwnTask(task) || isStoppedNearer(order, limited)) continue;
    if (!isWorthHolding(askIndex, limited)) continue;
    if (!task.limitHolds?.some((hold) => hold.account === account && hold.limit === limit))
      return { kind: 'hold-limit', ...limited };
    // Only after the line above, so that a hold which the grantee takes again is the younger, and yields no more.
    const { limitHolds } = grantee;
    if (limitHolds && limitHolds[0]!.seq < task.limitHolds[0]!.seq && order.outranks(task, grantee))
      return { kind: 'release-limits', holds: limitHolds, reason: 'yielded' };
  }
  return undefined;
}

/** Like `limitHoldBefore`, for the asks of the grantee's user in one partition, which need not be the grantee's. */
export function userMaxHoldBefore(
  askIndex: PendingAskIndex,
  order: AskOrder,
  grantee: Task,
): SchedulingStep | undefined {
  const { state, partition, oversized } = askIndex;
  for (const path of cappingPathsOf(grantee)) {
    const account = accountOf(partition, state.queues.get(path)!);
    const wronged: (TaskLimit & { resource: number })[] = [];
    for (const { asks, parkedIn } of askIndex.overdueUnder(account)) {
      const { task } = asks.first!;
      if (task.app.owner !== grantee.app.owner || parkedIn === oversized) continue;
      const limited = { task, account, limit: 'user-max' } as const;
      const resource = kindTakenFrom(order, limited, grantee);
      if (resource >= 0) wronged.push({ ...limited, resource });
    }
    const step = holdForFirst(askIndex, order, grantee, wronged);
    if (step) return step;
  }
  return undefined;
}

/**
 * What must happen in place of a grant that would leave an ask before it too little under a limit: that ask takes a
 * hold there. Until such a grant is due no hold is needed, so a backlog of equal asks writes none.
 */
export function limitHoldBefore(
  askIndex: PendingAskIndex,
  order: AskOrder,
  grantee: Task,
): SchedulingStep | undefined {
  const { state } = askIndex;
  const more = wholeAskOf(grantee);
  for (const { account, limit } of limitsOver(grantee)) {
    const wronged: (TaskLimit & { resource: number })[] = [];
    for (const group of askIndex.overdueUnder(account)) {
      const { task } = group.asks.first!;
      if (group.parkedIn === askIndex.oversized) continue;
      if (task === grantee || (limit === 'user-limit' && task.account !== grantee.account)) continue;
      const kind = hasEarlierTurn(order, task, grantee)
        ? kindLackedWith(state, { task, account, limit }, more)
        : -1;
      if (kind >= 0) wronged.push({ task, account, limit, resource: kind });
    }
    const step = holdForFirst(askIndex, order, grantee, wronged);
    if (step) return step;
  }
  return undefined;
}

export function stallsAtMs(state: Cluster, { gainedAtMs, stalls }: LimitHold): number {
  return gainedAtMs + lapseMsOf(state, stalls);
}

/** Ends a hold whose ask may no longer run, or under whose limit nothing has ended for too long. */
export function nextLapsedUnderLimits(
  state: Cluster,
  askIndexOf: (task: Task) => PendingAskIndex,
  nowMs: number,
): SchedulingStep | undefined {
  const isStillWanted = (hold: LimitHold): boolean => {
    const { task, account } = hold;
    if (!isAsking(task) || !mayHoldUnderLimits(state, task, account.partition)) return false;
    return isWorthHolding(askIndexOf(task), hold);
  };
  for (const hold of state.limitHolds.values()) {
    const reason = !isStillWanted(hold) ? 'barred' : stallsAtMs(state, hold) <= nowMs ? 'stalled' : undefined;
    if (reason) return { kind: 'release-limits', holds: [hold], reason };
  }
  return undefined;
}
