import type { PreemptionClaim } from '#core/cluster/claims';
import type { Hold, Node, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { type Run, nodesOf, runsOf } from '#core/cluster/runs';
import { leftOf } from '#core/resources/vector';
import { deviceNodesLast } from '../choice/device-nodes';
import { blockingLimitOf } from '../diagnosis';
import { copiesOf, grantsOn, withHoldSets } from '../gangs';
import type { AskOrder } from '../order';
import type { PendingAskIndex } from '../pending/pending-ask-index';
import type { AskGroup } from '../pending/queue-asks';
import { hasRoom } from '../requirements';
import { allowanceOf, allowedSpots, takenAt } from '../rules/card-limit';
import { fitsGuarantee, hasScarce } from '../rules/guarantee';
import { isBelowShare } from '../rules/holding';
import { wholeAskOf } from '../rules/limit-hold';
import { overTotal } from '../rules/queue-max';
import { untriedFirst } from '../rules/retry-node';
import { type Spot, spotsOn, withoutHeldRoom } from '../spots';
import type { GrantingStep } from '../step';
import { contendersFor, contestedNodesOf } from './contested-nodes';
import { withoutCountedHolds } from './counted-hold';
import { inTheWay } from './in-the-way';
import { lastHoldersOf } from './last-holders';

/** A claim's room is not there yet while it has victims, and was won for its own leaf alone. */
function mayTake(order: AskOrder, task: Task, { claim, task: holder }: Hold): boolean {
  if (!claim) return order.mayPass(task, holder);
  return (
    claim.victims.size === 0 &&
    task.app.queue === holder.app.queue &&
    task.app.priority > holder.app.priority &&
    order.outranks(task, holder) &&
    (claim.reason === 'priority' || claim.reason === 'user-limit' || keepsWonRoom(order, task, holder, claim))
  );
}

/**
 * An ask that would be preempted in turn must not take the room, or the two would go in a circle. That is one whose app
 * has its fair share, where apps can win theirs, or one that borrows what the claimant would not have.
 */
function keepsWonRoom(order: AskOrder, task: Task, holder: Task, { reason }: PreemptionClaim): boolean {
  const leaf = order.leafOf(task);
  const goesByApps = order.state.config.preemption.entitlement === 'fair-share' && reason !== 'min-share';
  if (goesByApps && !isBelowShare(order.state, task.app, leaf)) return false;
  const isAlike = task.shape.key === holder.shape.key && copiesOf(task) <= copiesOf(holder);
  if (isAlike) return true;
  const [{ state }, ask] = [order, wholeAskOf(task)];
  if (hasScarce(state, ask) && !hasScarce(state, entitlementOf(leaf).guaranteed)) return false;
  return fitsGuarantee(state, leaf, leftOf(leaf.used, leaf.countedHolds), ask);
}

/** The holds that must end for a task to start on these spots. Those that are last in the order go first. */
function holdsInTheWay(
  order: AskOrder,
  { fit, asks }: AskGroup,
  spots: Spot[],
  passable: Run<Hold>[],
): Hold[] {
  const { task } = asks.first!;
  const nodes = new Set(spots.map(({ node }) => node));
  const there = [...new Set(passable.map(({ node }) => node))]
    .flatMap((node) => (nodes.has(node) ? node.holds : []))
    .filter((hold) => hold.task !== task && mayTake(order, task, hold));
  const inOrder = there.toSorted((a, b) =>
    a.task === b.task ? a.seq - b.seq : order.compare(a.task, b.task),
  );
  const needed = new Set(inTheWay(fit.requirements, spots, inOrder));
  return withHoldSets(there.filter((hold) => needed.has(hold)));
}

function passFor(
  askIndex: PendingAskIndex,
  order: AskOrder,
  group: AskGroup,
  held: Node[],
): GrantingStep | undefined {
  const { state, fits } = askIndex;
  const { fit, queueAsks } = group;
  const { task } = group.asks.first!;
  const passable = held.flatMap(({ holds }) =>
    runsOf(holds).filter(({ first }) => first.task !== task && mayTake(order, task, first)),
  );
  if (passable.length === 0) return undefined;
  const givenUp = [...passable, ...runsOf(task.holds)];
  // A counted hold is never a gang's or a claim's, but one task may have several on a node.
  const counted = givenUp.flatMap(({ first, count }) =>
    first.counted ? Array<Hold>(count).fill(first) : [],
  );
  if (counted.length === 0 && blockingLimitOf(order, task, queueAsks.account)) return undefined;
  const free = task.record.gang ? [...nodesOf(task.holds), ...fit.nodesWithRoom(fits.nodes())] : [];
  // The holders that are last in the order lose their room first.
  const contested = passable.toSorted(({ first: a }, { first: b }) =>
    a.task === b.task ? a.seq - b.seq : order.compare(b.task, a.task),
  );
  const contestedNodes = contested.map(({ node }) => node);
  const nodes = [...free, ...deviceNodesLast(contestedNodes, task.shape)].filter(
    (node) => node.partition === askIndex.partition,
  );
  const allows = allowanceOf(state, task, queueAsks.account);
  const spots = allowedSpots(
    fit.requirements,
    (more) => withoutCountedHolds(counted, () => allows(more)),
    (asked) => withoutHeldRoom(givenUp, () => spotsOn(asked, untriedFirst(task, nodes), copiesOf(task))),
  );
  if (spots.length < copiesOf(task)) return undefined;
  const yielding = withoutHeldRoom(runsOf(task.holds), () => holdsInTheWay(order, group, spots, passable));
  // The last containers that a task wants each end one of its holds, wherever that is.
  const own =
    task.record.gang || task.holds.length >= task.pending
      ? task.holds
      : task.holds.filter(({ node }) => node === spots[0]!.node);
  const step = grantsOn(task, spots, own);
  const met = step.kind === 'grant' ? own.filter((hold) => hold === step.hold) : own;
  const isBlocked = (): boolean =>
    blockingLimitOf(order, task, queueAsks.account) !== undefined ||
    (task.shape.most !== undefined && !allows(takenAt(task.shape, spots))) ||
    overTotal(state, askIndex.root.account, task.shape.vector, spots.length);
  if (yielding.length === 0 || withoutCountedHolds([...yielding, ...met], isBlocked)) return undefined;
  return { ...step, yielding };
}

/** A grant for the first ask in the order that can start now on room that is held for asks that it may pass. */
export function nextPassing(askIndex: PendingAskIndex, order: AskOrder): GrantingStep | undefined {
  const { fits } = askIndex;
  const candidates: { group: AskGroup; task: Task; held: Node[] }[] = [];
  let all: { nodes: Node[]; holders: Task[]; contends: (task: Task) => boolean } | undefined;
  const passesAny = (holders: Task[], { asks }: AskGroup): boolean =>
    holders.some((holder) => order.mayPass(asks.first!.task, holder));
  for (const fit of fits.satisfiable()) {
    if (!fit.fitsInHeldRoom(fits.nodes())) continue;
    if (!all) {
      const nodes = contestedNodesOf(askIndex);
      if (nodes.length === 0) return undefined;
      all = { nodes, holders: lastHoldersOf(order, nodes), contends: contendersFor(nodes) };
    }
    let held: Node[] | undefined;
    let holders: Task[] | undefined;
    for (const group of fit.groups) {
      const { task } = group.asks.first!;
      if (!all.contends(task) || !passesAny(all.holders, group) || fits.isOversized(fit, task)) continue;
      held ??= all.nodes.filter(
        (node) =>
          withoutHeldRoom(runsOf(node.holds), () => hasRoom(fit.requirements, node)) &&
          fit.isWithinRange(node),
      );
      holders ??= held.length === all.nodes.length ? all.holders : lastHoldersOf(order, held);
      if (passesAny(holders, group) && !askIndex.isBehindOwnTask(task))
        candidates.push({ group, task, held });
    }
  }
  for (const { group, held } of candidates.sort((a, b) => order.compare(a.task, b.task))) {
    const step = passFor(askIndex, order, group, held);
    if (step) return step;
  }
  return undefined;
}
