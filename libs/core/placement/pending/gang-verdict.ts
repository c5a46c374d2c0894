import type { Task } from '#core/cluster/entities';
import { nodesOf, runsOf } from '#core/cluster/runs';
import { grantsOn, spotsToHold } from '../gangs';
import { allowedGangSpots, allowedSpots, takenAt } from '../rules/card-limit';
import { wholeAskOf } from '../rules/limit-hold';
import { overTotal } from '../rules/queue-max';
import { untriedFirst } from '../rules/retry-node';
import { gangLimitOf } from '../rules/user-limit';
import { mayHoldUnderUserMax } from '../rules/user-max';
import { type Spot, withoutHeldRoom } from '../spots';
import { GangBounds } from './gang-bounds';
import { allowanceToGrant, allowanceToHold, verdictAtMax } from './limit-checks';
import type { AskGroup } from './queue-asks';
import { type Verdict, type Walk, park } from './walk';

const gangsTriedUnbounded = 4;

/** A gang keeps room only by its holds. It never ends its leaf's turn, even under `atLimit: wait`. */
export function evaluateGang(walk: Walk, group: AskGroup, task: Task): Verdict {
  const { state, fits, partition } = walk.askIndex;
  const { fit } = group;
  const { holds, pending } = task;
  if (fits.isOversized(fit, task)) return park(walk, group, walk.askIndex.oversized);
  const blocked = verdictAtMax(walk, group, task, pending, undefined, false);
  if (blocked) return blocked;
  if (gangLimitOf(state, task, group.queueAsks.account)) return 'pass';
  if (++walk.gangsTried > gangsTriedUnbounded) walk.gangBounds ??= new GangBounds(fits.nodes().nodes);
  if (walk.gangBounds?.mayStart(fit.requirements, task) === false) return holdForGang(walk, group, task);
  // A gang that may borrow can hold nodes in another partition, whose limits have not been checked here.
  const held = nodesOf(holds).filter((node) => node.partition === partition);
  const nodes = [...held, ...fit.nodesWithRoom(fits.nodes())];
  const spots = withoutHeldRoom(runsOf(holds), () =>
    allowedGangSpots(
      fit.requirements,
      allowanceToGrant(walk, group, task),
      [...untriedFirst(task, nodes)],
      pending,
    ),
  );
  if (spots.length === pending)
    return overTotal(state, walk.askIndex.root.account, task.shape.vector, pending)
      ? 'pass'
      : grantsOn(task, spotsByPolicy(walk, group, task, spots));
  return holdForGang(walk, group, task);
}

function holdForGang(walk: Walk, group: AskGroup, task: Task): Verdict {
  const { askIndex, gangBounds } = walk;
  const { fit } = group;
  if (
    !fit.phase.mayHold ||
    gangBounds?.mayHold(fit.requirements, task) === false ||
    !askIndex.mayHoldGang(task) ||
    !mayHoldUnderUserMax(askIndex.state, task, wholeAskOf(task))
  )
    return park(walk, group, askIndex.atShare);
  const inRange = [...fit.inRange(askIndex.fits.nodes())];
  const spots = allowedSpots(fit.requirements, allowanceToHold(walk, group, task), (asked) =>
    spotsToHold(task, asked, inRange),
  );
  return spots.length === task.pending ? { kind: 'hold', task, spots } : park(walk, group, askIndex.atShare);
}

/** Where the placement policy puts a gang, unless the limits forbid the cards that it chooses. */
function spotsByPolicy(walk: Walk, group: AskGroup, task: Task, firstFit: Spot[]): Spot[] {
  const spots = walk.askIndex.fits.spotsFor(group.fit, task, firstFit);
  return !task.shape.most || allowanceToGrant(walk, group, task)(takenAt(task.shape, spots))
    ? spots
    : firstFit;
}
