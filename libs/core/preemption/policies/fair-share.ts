import type { QueueAccount, App, Container } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { runsOverdrawn } from '#core/placement/rules/budget';
import {
  type Resources,
  isScarce,
  judgedKindsOf,
  partUsedOfScarce,
  resourceOf,
} from '#core/placement/rules/guarantee';
import { type ReadonlyVector, memoryKind, unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from '../ask';
import { lackingOn } from '../lacking';
import type { PolicyFactory, PreemptionContext, PreemptionPolicy } from './policy';

// The policies of `entitlement: fair-share`. `StarvationTimer` keeps how long each shortfall has lasted.

function isBelow(
  { state }: PreemptionContext,
  leaf: QueueAccount,
  used: ReadonlyVector,
  due: ReadonlyVector,
): boolean {
  if (leaf.queue.settings.order !== 'fair') return unitsAt(used, memoryKind) < unitsAt(due, memoryKind);
  return state.calculator.compare(used, due, leaf.partition.total) < 0;
}

/** The scarce kinds of a container, each with how much of it the leaf uses beyond its `min`. */
function beyondMinimum(
  { state, projection }: PreemptionContext,
  { account, shape }: Container,
): [number, number][] {
  const { min } = entitlementOf(account!.leaf);
  return judgedKindsOf(state, shape.vector, min)
    .filter(isScarce)
    .map((kind) => [kind, unitsAt(projection.usedBy(account!.leaf), kind) - unitsAt(min, kind)]);
}

/** A policy that never takes an app below its own fair share, or a leaf below its `min` of GPUs. */
function fromAppsAboveShare(
  context: PreemptionContext,
  reason: PreemptionPolicy['reason'],
  starved: PreemptionPolicy['starved'],
): PreemptionPolicy {
  const shareOf = ({ task, account }: Container): ReadonlyVector => context.shareOf(task.app, account!.leaf);
  const dropsBelowShare = (container: Container): boolean =>
    !runsOverdrawn(container) &&
    (isBelow(
      context,
      container.account!.leaf,
      context.projection.usedBy(container.task.app),
      shareOf(container),
    ) ||
      beyondMinimum(context, container).some(([, units]) => units < 0));
  return {
    reason,
    key: '',
    judgesApps: true,
    starved,
    mayTake: (container) => !dropsBelowShare(container),
    dropsBelowShare,
    mayDropBelowShare: false,
    donor: (container) =>
      context.shareSummaryOf(container.account!.leaf, container.task.app, shareOf(container)),
  };
}

export function lacksMinimum(context: PreemptionContext, leaf: QueueAccount, used: ReadonlyVector): boolean {
  const { min } = entitlementOf(leaf);
  return (
    leaf.queue.settings.minShareTimeout !== undefined &&
    (isBelow(context, leaf, used, min) || partUsedOfScarce(context.state, leaf, used, min) < 1)
  );
}

function thresholdOf(context: PreemptionContext, app: App, leaf: QueueAccount): ReadonlyVector {
  const part = leaf.queue.settings.fairShareThreshold.percent / 100;
  return context.shareOf(app, leaf).map((units) => Math.floor(units * part));
}

export function lacksFairShare(
  context: PreemptionContext,
  app: App,
  leaf: QueueAccount,
  used: ReadonlyVector,
): boolean {
  return (
    leaf.queue.settings.fairShareTimeout !== undefined &&
    isBelow(context, leaf, used, thresholdOf(context, app, leaf))
  );
}

const applies = ({ state }: PreemptionContext): boolean =>
  state.config.preemption.entitlement === 'fair-share';

/** Whether, in the projection, the container's app could itself preempt for the reason `fair-share`. */
export function isOwedFairShare(context: PreemptionContext, container: Container): boolean {
  const [{ app }, { account }] = [container.task, container];
  return (
    applies(context) &&
    !runsOverdrawn(container) &&
    lacksFairShare(context, app, account!.leaf, context.projection.usedBy(app))
  );
}

/** Whether `fair-share` or `min-share` could take the next container of an ask from its app. */
export function wouldPassShare(context: PreemptionContext, { leaf, task }: StarvedAsk): boolean {
  const { app } = task!;
  return (
    applies(context) && !isBelow(context, leaf, context.projection.usedBy(app), context.shareOf(app, leaf))
  );
}

/**
 * Asked after a container of another queue is removed: whether it could win its room back. A `min` of GPUs does from
 * any app, and the other shares from one that passes its own.
 */
export function winsBack(context: PreemptionContext, container: Container, passesShare: boolean): boolean {
  if (!applies(context) || runsOverdrawn(container)) return false;
  const { leaf } = container.account!;
  const claimsMinimum = leaf.queue.settings.minShareTimeout !== undefined;
  if (claimsMinimum && beyondMinimum(context, container).some(([, units]) => units < 0)) return true;
  const isBelowMinimum =
    claimsMinimum && isBelow(context, leaf, context.projection.usedBy(leaf), entitlementOf(leaf).min);
  return passesShare && (isBelowMinimum || isOwedFairShare(context, container));
}

/** A `min` of GPUs is won from any leaf that keeps its own, whatever the two use of memory. */
export const minShare: PolicyFactory = (context, ask) => {
  const { state, projection } = context;
  const { leaf } = ask;
  const [{ min }, used] = [entitlementOf(leaf), projection.usedBy(leaf)];
  if (!applies(context) || !lacksMinimum(context, leaf, used)) return undefined;
  const { vector } = ask.requirements.shape;
  const owed = judgedKindsOf(state, vector, min)
    .filter(
      (kind) => isScarce(kind) && unitsAt(used, kind) + ask.copies * vector[kind]! <= unitsAt(min, kind),
    )
    .map((kind) => resourceOf(state, kind));
  const isBelowOverall = isBelow(context, leaf, used, min);
  if (!isBelowOverall && owed.length === 0) return undefined;
  const givesOwed = (container: Container, lacking: Resources = owed): boolean => {
    const beyond = beyondMinimum(context, container);
    const given = beyond.map(([kind]) => resourceOf(state, kind));
    return (
      beyond.every(([, units]) => units >= 0) &&
      given.some((one) => owed.includes(one) && lacking.includes(one))
    );
  };
  const policy = fromAppsAboveShare(context, 'min-share', context.shareSummaryOf(leaf, leaf, min));
  const dropsBelowShare = (container: Container, lacking?: Resources): boolean =>
    !(owed.length > 0 && givesOwed(container, lacking)) &&
    (!isBelowOverall || policy.dropsBelowShare(container));
  return {
    ...policy,
    key: `${isBelowOverall} ${owed.join()}`,
    lackingOn: (nodes) => lackingOn(projection, ask, nodes),
    // Taking from the leaf's own apps would not bring it nearer to its minimum.
    mayTake: (container, lacking) => container.account!.leaf !== leaf && !dropsBelowShare(container, lacking),
    dropsBelowShare,
  };
};

export const fairShare: PolicyFactory = (context, { leaf, task }) => {
  const { app } = task!;
  if (!applies(context) || !lacksFairShare(context, app, leaf, context.projection.usedBy(app)))
    return undefined;
  return fromAppsAboveShare(
    context,
    'fair-share',
    context.shareSummaryOf(leaf, app, thresholdOf(context, app, leaf)),
  );
};
