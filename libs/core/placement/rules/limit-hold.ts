import type { Cluster } from '#core/cluster/cluster';
import type { Container, LimitHold, QueueAccount, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { type ReadonlyVector, sumOf, unitsAt } from '#core/resources/vector';
import { copiesOf } from '../gangs';
import type { AskOrder } from '../order';
import { isOverdrawn } from './budget';
import { isStrict } from './holding';
import { bindingMaxOf, maxBelowAsk } from './queue-max';
import { quotaAgainst } from './quota';
import { allButLast, userLimitPassedWith } from './user-limit';
import { type Measure, capsOf, userMaxBelowAsk } from './user-max';

// Small asks could keep a queue at its maximum, or a user at their limit, for ever. A hold under that limit lets the
// asks behind a large one start only if they leave it enough.

/** One limit on one task. */
export type TaskLimit = Pick<LimitHold, 'task' | 'account' | 'limit'>;

export function wholeAskOf(task: Task): ReadonlyVector {
  return task.shape.vector.map((units) => units * copiesOf(task));
}

function boundOf({ account, limit }: TaskLimit): ReadonlyVector {
  if (limit === 'max') return bindingMaxOf(account);
  return entitlementOf(account).guaranteed.map((units) => units || Infinity);
}

/** Whether a limit would forbid the task once `more` has been granted under it: the kind at fault, or -1. */
export function kindLackedWith(state: Cluster, limited: TaskLimit, more: ReadonlyVector): number {
  const { task, account, limit } = limited;
  const { calculator } = state;
  // Room that a claim or a counted hold keeps for it is under the limit already.
  if (task.holds.some(({ claim, counted }) => claim ?? counted)) return -1;
  if (limit === 'user-limit') {
    const added = sumOf([more, allButLast(task)]);
    if (!userLimitPassedWith(state, account, task.app.queueUser!, added)) return -1;
    const kind = calculator.dominantKind(sumOf([task.account!.used, added]), account.partition.total);
    return unitsAt(more, kind) > 0 ? kind : -1;
  }
  const contested = wholeAskOf(task).map((units, kind) => (unitsAt(more, kind) > 0 ? units : 0));
  return calculator.shortKind(contested, sumOf([account.used, account.claimed, more]), boundOf(limited));
}

/** The stuck containers in or under a queue, oldest first. */
export function stuckUnder({ stuck }: Cluster, { queue, partition }: QueueAccount): Container[] {
  return [...stuck]
    .filter(
      ({ account }) =>
        account!.leaf.partition === partition && `${account!.leaf.queue.path}.`.startsWith(`${queue.path}.`),
    )
    .sort((a, b) => a.seq - b.seq);
}

/** Whether the task would pass its `userMax` once all its user's work had ended that is not stuck. */
function couldEverPassUserMax(state: Cluster, { task, account }: TaskLimit): boolean {
  const stuckIn: Measure = (user, kind) =>
    [...state.stuck].reduce(
      (sum, one) => sum + (one.account === user ? unitsAt(one.shape.vector, kind) : 0),
      0,
    );
  return (
    capsOf(task.app).some(({ path }) => path === account.queue.path) &&
    !userMaxBelowAsk(state, task, wholeAskOf(task), stuckIn)
  );
}

/**
 * Whether the task would pass the limit, and every maximum, once all work under them had ended that is not stuck. One
 * that a quota stops keeps nothing from other users.
 */
export function couldEverPass(state: Cluster, limited: TaskLimit): boolean {
  const { task, account, limit } = limited;
  const { leaf, used } = task.account!;
  if (maxBelowAsk(state, leaf, task.shape.vector, copiesOf(task))) return false;
  const quota = quotaAgainst(state, task);
  if (limit === 'user-max') return quota?.code !== 'budget' && couldEverPassUserMax(state, limited);
  if (quota || (limit === 'guarantee' && isOverdrawn(task))) return false;
  const stuck = sumOf(
    stuckUnder(state, account).flatMap((one) =>
      limit !== 'user-limit' || one.account === task.account ? [one.shape.vector] : [],
    ),
  );
  if (limit !== 'user-limit')
    return state.calculator.shortKind(wholeAskOf(task), stuck, boundOf(limited)) < 0;
  const instead = sumOf([allButLast(task), stuck, used.map((units) => -units)]);
  return (
    leaf.queue.settings.userLimit !== undefined &&
    !userLimitPassedWith(state, account, task.app.queueUser!, instead)
  );
}

/** The position at which a task took its turn, by a hold of either kind. */
function turnOf({ holds, limitHolds }: Task): number {
  return Math.min(holds[0]?.seq ?? Infinity, limitHolds?.[0]!.seq ?? Infinity);
}

/** Whether one task's turn comes before another's. A turn that was taken stands, unless it may be passed. */
export function hasEarlierTurn(order: AskOrder, task: Task, other: Task): boolean {
  const [turn, otherTurn] = [turnOf(task), turnOf(other)];
  if (turn === otherTurn) return order.comesBefore(task, other);
  return turn < otherTurn ? !order.mayPass(other, task) : order.outranks(task, other);
}

/** Between two tasks that hold under limits only age counts, so that they cannot wait for each other. */
export function holdsLonger(hold: LimitHold, { limitHolds }: Task): boolean {
  return !limitHolds || hold.task.limitHolds![0]!.seq < limitHolds[0]!.seq;
}

/** The hold whose task would be left too little under a limit of the task's partition, if this one were granted. */
export function limitHoldAgainst(order: AskOrder, task: Task): LimitHold | undefined {
  for (let account: QueueAccount | undefined = task.account!.leaf; account; account = account.parent) {
    const found = account.limitHolds.find(
      (hold) =>
        hold.task !== task &&
        hold.limit !== 'user-max' &&
        (hold.limit !== 'user-limit' || hold.task.account === task.account) &&
        holdsLonger(hold, task) &&
        hasEarlierTurn(order, hold.task, task) &&
        kindLackedWith(order.state, hold, wholeAskOf(task)) >= 0,
    );
    if (found) return found;
  }
  return undefined;
}

/**
 * The guarantee to hold for a task that has lost its room to another queue. Otherwise the asks behind it would keep
 * their queue's use up, and so its place in the order down, and it would lose its room again and again.
 */
export function guaranteeToHold(
  state: Cluster,
  task: Task,
  nowMs: number,
): (TaskLimit & { resource: number }) | undefined {
  const limited = { task, account: task.account!.leaf, limit: 'guarantee' } as const;
  if (!isStrict(state, task, nowMs) || task.limitHolds?.some(({ limit }) => limit === 'guarantee'))
    return undefined;
  const [ask, bound] = [wholeAskOf(task), boundOf(limited)];
  const resource = state.calculator.dominantKind(ask, bound);
  const hasOthers = limited.account.queue.runnable.size > 1 || task.app.tasks.length > 1;
  return hasOthers && unitsAt(ask, resource) / bound[resource]! > 0 && couldEverPass(state, limited)
    ? { ...limited, resource }
    : undefined;
}
