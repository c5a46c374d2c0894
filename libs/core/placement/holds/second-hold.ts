import type { Hold, Node, Task } from '#core/cluster/entities';
import { runsOf } from '#core/cluster/runs';
import { blockingLimitOf } from '../diagnosis';
import { spotsToHold } from '../gangs';
import { type AskOrder, isSmaller } from '../order';
import type { PendingAskIndex } from '../pending/pending-ask-index';
import type { AskGroup } from '../pending/queue-asks';
import { type Requirements, isLargeEnough } from '../requirements';
import { allowedSpots } from '../rules/card-limit';
import { isBelowShare, isStrict } from '../rules/holding';
import { wholeAskOf } from '../rules/limit-hold';
import { overMax } from '../rules/queue-max';
import { mayHoldUnderUserMax } from '../rules/user-max';
import { type Spot, withoutHeldRoom } from '../spots';
import type { SchedulingStep } from '../step';
import { lastHoldersOf } from './last-holders';
import { bestToHold } from './node-to-hold';

/** Whether a task may hold room that is held for another. */
type IsOver = (task: Task, holder: Task) => boolean;

/**
 * Whether a task needs a hold of its own over a later holder's. A single ask gets the node's next hold anyway, unless
 * gangs keep overlapping there; and one that is no larger starts as soon as the holder has collected enough.
 */
function mayHoldOver(order: AskOrder, task: Task, holder: Task): boolean {
  if (!order.comesBefore(task, holder)) return false;
  if (task.record.gang) return true;
  return isSmaller(holder, task) && (holder.record.gang === true || order.outranks(task, holder));
}

function spotsOver(
  askIndex: PendingAskIndex,
  { fit, asks }: AskGroup,
  held: Node[],
  asked: Requirements,
  isOver: IsOver,
): Spot[] | undefined {
  const { task } = asks.first!;
  const isBehind = ({ claim, task: holder }: Hold): boolean => !claim && isOver(task, holder);
  if (task.record.gang) {
    if (!askIndex.mayHoldGang(task)) return undefined;
    const nodes = askIndex.fits.nodes().nodes.filter((node) => fit.isWithinRange(node));
    return spotsToHold(task, asked, nodes, (hold) => !isBehind(hold));
  }
  const open = held.filter(
    (node) =>
      runsOf(node.holds).every(({ first }) => isBehind(first)) &&
      isLargeEnough(asked, node) &&
      fit.isWithinRange(node),
  );
  return withoutHeldRoom(
    open.flatMap(({ holds }) => runsOf(holds)),
    () => {
      const node = bestToHold(task, asked, open);
      return node && [{ node, binding: node.room.bindWhenFree(asked.shape) }];
    },
  );
}

function firstHoldOver(
  askIndex: PendingAskIndex,
  order: AskOrder,
  held: Node[],
  isOver: IsOver,
): SchedulingStep | undefined {
  const { state, fits } = askIndex;
  const holders = lastHoldersOf(order, held);
  if (holders.length === 0) return undefined;
  const candidates: { group: AskGroup; task: Task }[] = [];
  for (const fit of fits.satisfiable()) {
    for (const group of fit.phase.mayHold ? fit.groups : []) {
      const { task } = group.asks.first!;
      if (task.holds.length > 0 || !isStrict(state, task, order.nowMs)) continue;
      if (holders.some((holder) => isOver(task, holder)) && !fits.isOversized(fit, task))
        candidates.push({ group, task });
    }
  }
  for (const { group, task } of candidates.sort((a, b) => order.compare(a.task, b.task))) {
    const { account } = group.queueAsks;
    if (askIndex.isBehindOwnTask(task) || blockingLimitOf(order, task, account)) continue;
    if (!mayHoldUnderUserMax(state, task, wholeAskOf(task))) continue;
    if (state.config.holds.belowShareOnly && !task.record.gang && !isBelowShare(state, task.app, account))
      continue;
    const spots = allowedSpots(
      group.fit.requirements,
      (more) => !overMax(state, account, more) && mayHoldUnderUserMax(state, task, more),
      (asked) => spotsOver(askIndex, group, held, asked, isOver),
    );
    if (spots.length > 0) return { kind: 'hold', task, spots };
  }
  return undefined;
}

/**
 * A hold for the first ask that finds every suitable node held by asks after it. The older holds stay: each is met
 * first, or else yields if the newcomer outranks it.
 */
export function nextSecondHold(
  askIndex: PendingAskIndex,
  order: AskOrder,
  held: Node[],
): SchedulingStep | undefined {
  return firstHoldOver(askIndex, order, held, (task, holder) => mayHoldOver(order, task, holder));
}

/**
 * A hold in place of a grant, for an ask of the same leaf that outranks the grantee but finds every suitable node held.
 * Otherwise the asks behind it would use up each of their queue's turns, and it would never find a node to hold.
 */
export function holdBeforeGrant(
  askIndex: PendingAskIndex,
  order: AskOrder,
  grantee: Task,
): SchedulingStep | undefined {
  const { state } = askIndex;
  if (state.holds.size === 0) return undefined;
  const isAhead = (task: Task): boolean =>
    task.holds.length === 0 && task.app.queue === grantee.app.queue && order.outranks(task, grantee);
  const groups = [...askIndex.overdueUnder(grantee.account!.leaf)];
  if (!groups.some(({ fit, asks }) => fit.phase.mayHold && isAhead(asks.first!.task))) return undefined;
  const isOver: IsOver = (task, holder) => isAhead(task) && order.comesBefore(task, holder);
  return firstHoldOver(askIndex, order, askIndex.heldNodes(), isOver);
}
