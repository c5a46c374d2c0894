import { entitlementOf } from '#core/cluster/entitlement';
import { type ReadonlyVector, type Vector, addTo } from '#core/resources/vector';
import { isQueueExhausted } from '../rules/hold-swap';
import { reachUnder } from '../rules/reach';
import type { SchedulingStep } from '../step';
import { evaluate } from './ask-verdict';
import { withheldFor } from './hold-verdict';
import { minus } from './limit-checks';
import type { PendingAskIndex } from './pending-ask-index';
import type { QueueAsks } from './queue-asks';
import type { Walk } from './walk';

/**
 * Walks the tree of queues depth first, in the order of queues and then of tasks, to the first ask that gets a
 * grant or a hold.
 */
export class QueueWalk {
  private readonly root: QueueAsks;
  /** Reused, since there is a walk for each grant. */
  private readonly walk: Walk;

  constructor(readonly askIndex: PendingAskIndex) {
    this.root = askIndex.root;
    this.walk = {
      askIndex,
      nowMs: 0,
      order: undefined,
      gangBounds: undefined,
      gangsTried: 0,
      overdrawn: 'none met',
    };
  }

  next(nowMs: number): SchedulingStep | undefined {
    const { askIndex, root, walk } = this;
    if (askIndex.fits.empty) return undefined;
    walk.nowMs = nowMs;
    walk.order = walk.gangBounds = undefined;
    walk.gangsTried = 0;
    askIndex.refresh(nowMs);
    const reach = askIndex.borrowing ? askIndex.partition.total : entitlementOf(root.account).max;
    const waitsWithin = askIndex.state.config.atLimit === 'wait' ? reach : undefined;
    walk.overdrawn = 'none met';
    const found = visit(walk, root, waitsWithin, []) ?? visitOverdrawn(walk, root, waitsWithin);
    return found === 'stop' ? undefined : found;
  }
}

/** An ask needs a node for any step, except that under `atLimit: wait` an overdue one may hold room under a maximum. */
function mayFindStep({ askIndex }: Walk, reach: ReadonlyVector | undefined): boolean {
  return askIndex.fits.placeableGroups > 0 || (reach !== undefined && askIndex.root.overdue.size > 0);
}

function visitOverdrawn(
  walk: Walk,
  root: QueueAsks,
  reach: ReadonlyVector | undefined,
): SchedulingStep | 'stop' | undefined {
  if (walk.overdrawn !== 'met') return undefined;
  walk.overdrawn = 'served';
  return visit(walk, root, reach, []);
}

/**
 * `reach` is what the queue could grow to, and is set only under `atLimit: wait`. Room that it withholds is added
 * to `kept`.
 */
function visit(
  walk: Walk,
  queueAsks: QueueAsks,
  reach: ReadonlyVector | undefined,
  kept: Vector,
): SchedulingStep | 'stop' | undefined {
  const { state, borrowing } = walk.askIndex;
  const { account } = queueAsks;
  if (reach && isQueueExhausted(state, account, reach)) return undefined;
  if (account.queue.settings.leaf) return visitLeaf(walk, queueAsks, reach, kept);
  const children = queueAsks.children.items;
  const keptHere: Vector = reach ? [] : kept;
  for (let place = 0; place < children.length && mayFindStep(walk, reach);) {
    const child = children[place]!;
    const left = reach && !borrowing ? reachUnder(state, minus(reach, keptHere), child.account) : reach;
    const found = visit(walk, child, left, keptHere);
    if (found) return found;
    if (children[place] === child) place++;
  }
  if (reach) addTo(kept, keptHere);
  return undefined;
}

function visitLeaf(
  walk: Walk,
  queueAsks: QueueAsks,
  reach: ReadonlyVector | undefined,
  kept: Vector,
): SchedulingStep | 'stop' | undefined {
  const groups = queueAsks.groups.items;
  for (let place = 0; place < groups.length && mayFindStep(walk, reach);) {
    const group = groups[place]!;
    const verdict = evaluate(walk, group, reach);
    if (verdict === 'withhold') addTo(kept, withheldFor(walk, group, reach!));
    if (verdict === 'withhold' || verdict === 'leave') return undefined;
    if (verdict !== 'pass') return verdict;
    if (groups[place] === group) place++;
  }
  return undefined;
}
