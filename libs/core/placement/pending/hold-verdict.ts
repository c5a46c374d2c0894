import type { Node, Task } from '#core/cluster/entities';
import { type ReadonlyVector, unitsAt } from '#core/resources/vector';
import { isWorthHolding } from '../holds/limit-holds';
import { bestToHold } from '../holds/node-to-hold';
import { hasRoom, isLargeEnough } from '../requirements';
import { onAllowedCards } from '../rules/card-limit';
import { isBelowShare, isStrict } from '../rules/holding';
import { overMax } from '../rules/queue-max';
import type { SchedulingStep } from '../step';
import { allowanceToHold, minus, verdictAtMax } from './limit-checks';
import type { AskGroup } from './queue-asks';
import type { Verdict, Walk } from './walk';

export function evaluateHold(
  walk: Walk,
  group: AskGroup,
  task: Task,
  nearest: Node | undefined,
  reach: ReadonlyVector | undefined,
): Verdict {
  const { state, fits } = walk.askIndex;
  const { belowShareOnly, counted } = state.config.holds;
  if (belowShareOnly && !isBelowShare(state, task.app, group.queueAsks.account)) return 'pass';
  // A hold that would count past the partition's total is placed uncounted, once its ask is strict.
  const takes = counted && !isStrict(state, task, walk.nowMs);
  const blocked = verdictAtMax(walk, group, task, 1, reach, takes);
  if (blocked) return blocked;
  // `verdictAtMax` ignores the task's own claims, which a grant replaces. A new hold would add to them, and be
  // ended at once.
  const allows = allowanceToHold(walk, group, task);
  const asked = allows(task.shape.vector) && onAllowedCards(group.fit.requirements, 1, allows);
  if (!asked) return 'pass';
  // The cards that it may have can all be taken though others are free. Then there is no `nearest` node to hold.
  const suits = (one: Node): boolean =>
    one.holds.length === 0 &&
    isLargeEnough(asked, one) &&
    !hasRoom(asked, one) &&
    group.fit.isWithinRange(one);
  const near = nearest ? group.fit.nodesToHold(fits.nodes(), nearest) : [];
  const node = task.shape.most
    ? (bestToHold(task, asked, [...near].filter(suits)) ??
      bestToHold(task, asked, fits.nodes().nodes.filter(suits)))
    : bestToHold(task, asked, near);
  return node
    ? { kind: 'hold', task, spots: [{ node, binding: node.room.bindWhenFree(asked.shape) }] }
    : 'pass';
}

/**
 * Withholding lasts only while an ask is first, and the asks behind it move up as their work ends. So one that has
 * waited long enough takes a hold as well.
 */
export function holdWhileWithholding(
  walk: Walk,
  group: AskGroup,
  task: Task,
  node: Node | undefined,
): SchedulingStep | undefined {
  const { state, fits, root } = walk.askIndex;
  if (!root.overdue.has(group)) return undefined;
  const over = overMax(state, group.queueAsks.account, task.shape.vector);
  if (!over) {
    const verdict =
      node && !hasRoom(group.fit.requirements, node) && evaluateHold(walk, group, task, node, undefined);
    return typeof verdict === 'object' ? verdict : undefined;
  }
  const isHeld = task.limitHolds?.some(({ account, limit }) => account === over.account && limit === 'max');
  const isContested = (): boolean =>
    [...fits.inUse()].some(
      ({ requirements }) => unitsAt(requirements.shape.vector, over.kind) < task.shape.vector[over.kind]!,
    );
  const limited = { task, account: over.account, limit: 'max' } as const;
  return !isHeld && task.holds.length === 0 && isContested() && isWorthHolding(walk.askIndex, limited)
    ? { kind: 'hold-limit', ...limited, resource: over.kind }
    : undefined;
}

/**
 * A leaf's unused room. A strict ask keeps only what it is short of, so that waiting for a GPU idles no memory, and
 * only until it may hold room, which unlike this gives way to a guarantee.
 * While its holds are paused it keeps nothing.
 */
export function withheldFor(walk: Walk, group: AskGroup, reach: ReadonlyVector): ReadonlyVector {
  const { state, partition, root } = walk.askIndex;
  if (root.overdue.has(group)) return [];
  const { task } = group.asks.first!;
  const left = minus(reach, group.queueAsks.account.used);
  const unused = state.calculator.greater(left, [], partition.total);
  if (!isStrict(state, task, walk.nowMs)) return unused;
  if (walk.nowMs < (task.noHoldUntilMs ?? 0)) return [];
  return unused.map((units, kind) => (unitsAt(task.shape.vector, kind) > left[kind]! ? units : 0));
}
