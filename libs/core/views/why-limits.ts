import type { Amounts } from '#contracts';
import { quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { LimitHold, Queue, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import type { BlockingLimit } from '#core/placement/diagnosis';
import { copiesOf } from '#core/placement/gangs';
import { gangCouldEverFit } from '#core/placement/rules/card-limit';
import { wholeAskOf } from '#core/placement/rules/limit-hold';
import { masterPercentOf } from '#core/placement/rules/master-limit';
import { parallelLimitOfUser } from '#core/placement/rules/parallel-limit';
import { maxBelowAsk } from '#core/placement/rules/queue-max';
import { allButLast, userCeilingOf } from '#core/placement/rules/user-limit';
import { formatSums } from '#core/resources/amounts/format-amounts';
import { type ReadonlyVector, sumOf, unitsAt } from '#core/resources/vector';
import { userMaxMessage } from './why-quotas';

/** Formats a vector for a message, with only the kinds that the task asks for, or only `onlyKind`. */
export function formatAskedKinds(
  state: Cluster,
  task: Task,
  vector: ReadonlyVector,
  onlyKind?: number,
): string {
  const asked = task.shape.most ?? task.shape.vector;
  const shown = (units: number, kind: number): boolean => units > 0 && (onlyKind ?? kind) === kind;
  const only = (of: ReadonlyVector): Amounts =>
    state.kinds.toAmounts(asked.map((units, kind) => (shown(units, kind) ? unitsAt(of, kind) : 0)));
  const amounts = only(vector);
  // `toAmounts` leaves out zeros, but a zero is often the very reason why the task waits.
  const shownKeys = Object.keys(only(asked));
  const parts = shownKeys.map((key) =>
    amounts[key] ? formatSums({ [key]: amounts[key] }) : `0 ${key === 'memory' ? 'MiB' : key}`,
  );
  return parts.join(', ') || 'nothing';
}

const percentOf = (part: number): number => Number((part * 100).toFixed(2));

function heldUnderLimit({ limitHolds }: Task): string {
  return limitHolds ? ' What comes free under that limit is kept for it.' : '';
}

function limitHeld({ task, account: { queue }, limit, resource }: LimitHold): string {
  const whose = {
    max: `the max of ${queue.path}`,
    guarantee: `the guarantee of ${queue.path}`,
    'user-limit': `the limit of user ${quote(task.app.user)} in ${queue.path}`,
    'user-max': `the userMax of ${queue.path} for user ${quote(task.app.user)}`,
  }[limit];
  return `The ${resource} under ${whose} is kept for app ${quote(task.app.id)}, which comes before it and does not fit yet.`;
}

function queueMax(state: Cluster, task: Task, over: BlockingLimit & { code: 'queue-max' }): string {
  const { account, kind } = maxBelowAsk(state, task.account!.leaf, task.shape.vector, copiesOf(task)) ?? over;
  const [ask, max] = [over.onFreeCards ?? wholeAskOf(task), entitlementOf(account).max];
  const show = (vector: ReadonlyVector): string => formatAskedKinds(state, task, vector, kind);
  const percent = percentOf(unitsAt(max, kind) / account.partition.total[kind]!);
  const claimed =
    unitsAt(account.claimed, kind) > 0
      ? `, ${show(account.claimed)} is claimed for preemptions or reservations`
      : '';
  const isNeverWithin =
    over.onFreeCards && task.record.gang && !gangCouldEverFit(state, task, [...account.partition.nodes]);
  const outlook = isNeverWithin
    ? ' On no choice of devices would it fit even an empty queue, and it holds up no other ask.'
    : over.onFreeCards
      ? ' That is what it would take of the devices that are free. On one of another size it would count for less.'
      : ask[kind]! > unitsAt(max, kind)
        ? ' It would not fit even in an empty queue, and holds up no other ask.'
        : heldUnderLimit(task);
  return `Queue ${account.queue.path} uses ${show(account.used)}${claimed}, and ${show(ask)} more would pass its max of ${show(max)} (${percent}% of the partition).${outlook}`;
}

function userLimit(
  state: Cluster,
  task: Task,
  { leaf, limit }: BlockingLimit & { code: 'user-limit' },
): string {
  const { queue, partition } = leaf;
  const { guaranteed } = entitlementOf(leaf);
  const { user } = task.app;
  const { used } = leaf.users.get(user)!;
  const grown = sumOf([used, allButLast(task)]);
  const usedKind = state.calculator.dominantKind(grown, partition.total);
  // Use and limit are compared by their largest shares of the partition, which may be of different kinds.
  const isUnnamed = unitsAt(limit, usedKind) === 0 && limit.some((units) => units > 0);
  const kind = isUnnamed ? state.calculator.dominantKind(limit, partition.total) : usedKind;
  const showUse = (vector: ReadonlyVector): string => formatAskedKinds(state, task, vector, usedKind);
  const show = (vector: ReadonlyVector): string =>
    isUnnamed
      ? formatSums(state.kinds.toAmounts(vector.map((units, at) => (at === kind ? units : 0))))
      : showUse(vector);
  const partOf = (vector: ReadonlyVector, of: number): number =>
    percentOf(unitsAt(vector, of) / partition.total[of]!);
  const compared = isUnnamed
    ? ` They are compared as parts of the partition: ${partOf(grown, usedKind)}% against ${partOf(limit, kind)}%.`
    : '';
  const rule = queue.settings.userLimit!;
  const weight = queue.settings.userWeights.get(user) ?? 1;
  const ceiling = userCeilingOf(state, leaf, rule);
  const byFactor =
    rule.factor !== undefined &&
    unitsAt(limit, kind) >= state.calculator.stepDown(unitsAt(ceiling, kind) * weight, kind);
  const setting = byFactor
    ? `its userLimit.factor of ${rule.factor} times its guarantee of ${show(guaranteed)}`
    : `its share among ${queue.activeUsers} active user(s), and no less than its userLimit.minimum of ${rule.minimum.percent}%`;
  const withGang =
    copiesOf(task) > 1 ? `, and would use ${showUse(grown)} before the gang's last member` : '';
  const weighted = weight === 1 ? '' : `, times the user's weight of ${weight}`;
  return `User ${quote(user)} uses ${showUse(used)} in ${queue.path}${withGang}, past the limit of ${show(limit)}: ${setting}${weighted}.${compared}${heldUnderLimit(task)}`;
}

function masterLimit(state: Cluster, task: Task, { over }: BlockingLimit & { code: 'master-limit' }): string {
  if (!over) return 'The app is about to be admitted.';
  const { of, leaf, used, limit } = over;
  const kind = state.calculator.shortKind(task.shape.vector, used, limit);
  const [taken, allowed, more] = [used, limit, task.shape.vector].map((vector) =>
    formatAskedKinds(state, task, vector, kind),
  );
  const whose = of === 'user' ? `The masters of ${quote(task.app.user)}` : 'The masters';
  const base =
    of === 'user'
      ? "its guarantee, times the user's part under its userLimit"
      : state.config.masterLimitOf === 'reach'
        ? 'what it can reach'
        : 'its fair share';
  return `${whose} in ${leaf.queue.path} take ${taken}, and ${more} more would pass ${allowed}: its masterLimit of ${masterPercentOf(leaf)}% of ${base}.`;
}

export function appLimit(state: Cluster, { app }: Task, queue: Queue | undefined): string {
  if (queue)
    return `Queue ${queue.path} runs ${queue.runnableApps} app(s), and its maxParallelApps is ${queue.settings.written.maxParallelApps}.`;
  const allowed = parallelLimitOfUser(state.config, app.user);
  return `User ${quote(app.user)} runs ${app.owner.runnableApps} app(s), and maxParallelAppsByUser allows ${allowed}.`;
}

export function limitMessage(
  state: Cluster,
  task: Task,
  limit: Exclude<BlockingLimit, { code: 'budget' }>,
): string {
  if (limit.code === 'limit-held') return limitHeld(limit.hold);
  if (limit.code === 'user-max') return userMaxMessage(state, task, limit);
  if (limit.code === 'queue-max') return queueMax(state, task, limit);
  return limit.code === 'user-limit' ? userLimit(state, task, limit) : masterLimit(state, task, limit);
}
