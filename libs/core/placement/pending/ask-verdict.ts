import type { Hold, Node, Task } from '#core/cluster/entities';
import type { ReadonlyVector } from '#core/resources/vector';
import { withoutCountedHolds } from '../holds/counted-hold';
import { AskOrder } from '../order';
import { type Requirements, hasRoom } from '../requirements';
import { isOverdrawn } from '../rules/budget';
import { allowedSpots } from '../rules/card-limit';
import { hasTurnEnded, heldBy, isUserExhausted, spareHoldOf } from '../rules/hold-swap';
import { isStrict } from '../rules/holding';
import { masterLimitOnPlacement } from '../rules/master-limit';
import { maxBelowAsk, overfills } from '../rules/queue-max';
import { failedNodesOf, untriedFirst } from '../rules/retry-node';
import { anyLimitHoldAgainst } from '../rules/user-max-hold';
import { type Spot, spotsOn } from '../spots';
import { evaluateGang } from './gang-verdict';
import { evaluateHold, holdWhileWithholding } from './hold-verdict';
import {
  allowanceToGrant,
  copiesAdded,
  isPast,
  makesRoom,
  passedUserLimit,
  verdictAtMax,
} from './limit-checks';
import type { AskGroup } from './queue-asks';
import { type Verdict, type Walk, park } from './walk';

/** The verdict on the first ask of a group. The rules apply in this order. */
export function evaluate(walk: Walk, group: AskGroup, reach: ReadonlyVector | undefined): Verdict {
  const { askIndex } = walk;
  const { fit, queueAsks } = group;
  const { task } = group.asks.first!;
  const node = askIndex.fits.nodeFor(fit);
  // Under `atLimit: wait`, an ask with no node may still end its leaf's turn, so it is not parked.
  if (!node && (!reach || task.record.gang)) return park(walk, group, fit.parked);
  if (askIndex.parkAtQuota(group, task)) return 'pass';
  if (walk.overdrawn !== 'served' && isOverdrawn(task)) {
    walk.overdrawn = 'met';
    return 'pass';
  }
  if (reach && canNeverStart(walk, group, task, node)) return 'pass';
  if (askIndex.isBehindOwnTask(task)) return 'pass';
  if (masterLimitOnPlacement(askIndex.state, task)) return park(walk, group, askIndex.atShare);

  // A task at a limit may still swap one of its counted holds for a grant on another node.
  const { state, partition } = askIndex;
  const { account } = queueAsks;
  const spare = task.holds.length > 0 ? spareHoldOf(task, account) : undefined;
  const passedLimit = passedUserLimit(walk, queueAsks, task);
  if (passedLimit && (reach ? isUserExhausted(state, task.app, passedLimit) : !spare))
    // `isUserExhausted` reads the default partition, whose changes would not unpark a group in another one.
    return reach && partition.name !== '' ? 'pass' : park(walk, group, queueAsks.atUserLimit);
  // Nothing is parked for this, since whom an ask may pass changes with every grant.
  if (state.limitHolds.size > 0) {
    walk.order ??= new AskOrder(state, partition, walk.nowMs);
    if (anyLimitHoldAgainst(walk.order, task, askIndex.borrowing)) return 'pass';
  }
  if (task.record.gang) return passedLimit ? 'pass' : evaluateGang(walk, group, task);
  if (reach && hasTurnEnded(state, task.app, account, reach, walk.nowMs)) return 'leave';
  if (reach && isPast(walk, reach, account, task, heldBy(task.app, partition)))
    return (!passedLimit && holdWhileWithholding(walk, group, task, node)) || 'withhold';
  if (!node) return 'pass';
  const swapsHold =
    passedLimit !== undefined || (reach !== undefined && isPast(walk, reach, account, task, []));
  if (!hasRoom(fit.requirements, node))
    return swapsHold ? 'pass' : evaluateHold(walk, group, task, node, reach);
  if (swapsHold && !(spare && makesRoom(walk, spare, account, reach, passedLimit))) return 'pass';
  // Free room elsewhere replaces the hold of a claim, and so spares that claim's victims.
  const claimed =
    swapsHold || task.holds.length === 0 ? undefined : task.holds.findLast(({ claim }) => claim);
  const hold =
    claimed ?? (swapsHold || task.holds.length >= task.pending ? (spare ?? task.holds.at(-1)) : undefined);
  const blocked = verdictAtMax(walk, group, task, copiesAdded(walk, hold, account), reach, true);
  if (blocked) return blocked;
  // The hold that is swapped may count in another partition, and then frees nothing in this one.
  if (hold && overfills(state, partition, task.shape.vector, 1)) return 'pass';
  let spot = askIndex.fits.spotFor(fit, node);
  if (failedNodesOf(task).includes(spot.node.id)) {
    const nodes = untriedFirst(task, fit.nodesWithRoom(askIndex.fits.nodes()));
    spot = askIndex.fits.spotsFor(fit, task, spotsOn(fit.requirements, nodes, 1))[0]!;
  }
  const allowed = task.shape.most ? onAllowedCard(walk, group, task, spot, hold) : spot;
  if (allowed) return { kind: 'grant', task, node: allowed.node, binding: allowed.binding, hold };
  return fit.phase.mayHold && !swapsHold ? evaluateHold(walk, group, task, undefined, reach) : 'pass';
}

/** Such an ask must not end its leaf's turn. YARN knows only whether some node of the cluster is large enough. */
function canNeverStart(
  walk: Walk,
  { fit, queueAsks }: AskGroup,
  task: Task,
  node: Node | undefined,
): boolean {
  const { state, fits, partition, borrowing } = walk.askIndex;
  if (!node && fit.isUnsatisfiable(partition)) return true;
  if (!isStrict(state, task, walk.nowMs)) return false;
  return (
    (!node && !fits.isPossible(fit)) ||
    (!borrowing && maxBelowAsk(state, queueAsks.account, task.shape.vector, 1) !== undefined)
  );
}

/** The chosen spot if the limits allow what the task takes there, and else the first on which they do. */
function onAllowedCard(
  walk: Walk,
  group: AskGroup,
  task: Task,
  chosen: Spot,
  hold: Hold | undefined,
): Spot | undefined {
  const { fit } = group;
  const find = (asked: Requirements): Spot[] =>
    asked === fit.requirements
      ? [chosen]
      : spotsOn(asked, untriedFirst(task, fit.nodesWithRoom(walk.askIndex.fits.nodes())), 1);
  return withoutCountedHolds(hold ? [hold] : [], () =>
    allowedSpots(fit.requirements, allowanceToGrant(walk, group, task), find),
  )[0];
}
