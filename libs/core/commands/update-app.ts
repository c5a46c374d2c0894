import type { Body } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { countBlocked } from '#core/cluster/dependencies';
import type { Draft } from '#core/cluster/draft';
import type { App, Queue } from '#core/cluster/entities';
import { isAdmin } from '#core/cluster/people';
import { hasEnded } from '#core/cluster/tasks';
import { queueAtParallelLimit } from '#core/placement/rules/parallel-limit';
import type { QueueSettings } from '#core/queues/tree';
import { checkMaximum } from '#core/resources/amounts/check-maximum';
import { administers } from './access';
import { requirePartition, requireQueueAccepts } from './app-limits';
import { changesRuntime, checkRuntimeChange } from './change-runtime';
import { checkImplied } from './check-implied';
import { chooseQueue } from './mappings';
import { choosePriority, requirePriority } from './priority';
import { createMissingQueues, requireQueueTarget } from './queue-target';
import { runtimeProblemIn } from './runtime-limits';
import { maximumSettingOf } from './task-record';
import { requireMoveWithinUserMax, requireWithinUserMax } from './user-max';

export function cannotUpdate(app: { id: string; state: string }): Refusal {
  return new Refusal('conflict', `App ${quote(app.id)} has ended as ${app.state}, and can no longer change.`);
}

/** An app may move only if the new queue would have accepted the tasks that it still runs or asks for. */
function requireAsksAllowed(state: Cluster, app: App, leaf: QueueSettings): void {
  for (const task of app.tasks) {
    const { record, running } = task;
    const pending = task.pending + countBlocked(task);
    const field = `task ${quote(record.name)}`;
    if (pending + running > 0) requirePartition(leaf, record, field);
    if (pending === 0) continue;
    const setting = maximumSettingOf(state.config, leaf);
    checkMaximum(record.resources, leaf.maxAllocation, field, setting);
    checkImplied(state, record, leaf.maxAllocation, field, setting);
    requireWithinUserMax(state, leaf, [{ field, record }], app.master?.record);
  }
}

/**
 * An app that is past the limits on parallel apps cannot wait at them again, so each queue that gains it must be
 * below its limit.
 */
function requireParallelSlot(app: App, nearest: Queue): void {
  if (app.gate === 'app-limit' || app.gate === 'dependency') return;
  const full = queueAtParallelLimit(nearest);
  if (!full || `${app.queuePath}.`.startsWith(`${full.path}.`)) return;
  const message = `queue: ${full.path} runs ${full.runnableApps} app(s), and its maxParallelApps is ${full.settings.written.maxParallelApps}; move the app when one has ended.`;
  throw new Refusal('conflict', message);
}

/** Where mappings overrule what a user asks for, only the new queue's administrators can move an app against them. */
function requireMapped(
  state: Cluster,
  app: App,
  askedQueue: string,
  leaf: QueueSettings,
  user: string,
): void {
  if (!state.config.mappingsOverride || administers(state, user, leaf)) return;
  const { path } = chooseQueue(state, { user: app.user, appName: app.submission.name, askedQueue }).settings;
  if (path === leaf.path) return;
  const message = `queue: the mappings put this app in ${path} (mappingsOverride); ask an administrator of ${leaf.path} to move it.`;
  throw new Refusal('forbidden', message);
}

function requireFewContainers({ running }: App): void {
  if (running <= limits.movedContainers) return;
  const message = `queue: the app has ${running} live containers, and at most ${limits.movedContainers} can move; move it when fewer run.`;
  throw new Refusal('conflict', message);
}

/** A move shortens nothing unasked, since running work could be lost by that. Returns warnings. */
function checkRuntimesKept(state: Cluster, app: App, leaf: QueueSettings, user: string): string[] {
  const problem = runtimeProblemIn(leaf, app);
  if (!problem) return [];
  if (isAdmin(state, user)) return [`queue: ${problem}.`];
  throw new Refusal('invalid', `queue: ${problem}; give a maxRuntime (--max-runtime) with the move.`);
}

/** Moves an app with its containers, or changes its priority or its `maxRuntime`. Returns warnings. */
export function updateApp(draft: Draft, app: App, asked: Body<'app.update'>, user: string): string[] {
  const { state } = draft;
  if (hasEnded(app)) throw cannotUpdate(app);
  const target = requireQueueTarget(state, asked.queue ?? app.queuePath, user);
  const leaf = target.settings;
  const moves = leaf.path !== app.queuePath;
  if (moves) {
    requireQueueAccepts(state, target, app.user, user, app.queue);
    requireMapped(state, app, asked.queue!, leaf, user);
    requireFewContainers(app);
    requireParallelSlot(app, target.nearest);
    requireAsksAllowed(state, app, leaf);
    requireMoveWithinUserMax(state, app, leaf);
  }
  const chosen =
    asked.priority === undefined ? undefined : choosePriority(state, leaf, { user, asked: asked.priority });
  const priority = chosen?.priority ?? app.priority;
  if (moves && !chosen) requirePriority(state, leaf, user, priority);
  const { maxRuntime } = asked;
  const retimes = maxRuntime !== undefined && (moves || changesRuntime(app, maxRuntime));
  const warnings = retimes ? checkRuntimeChange(draft, app, leaf, maxRuntime, user) : [];
  if (moves && !retimes) warnings.push(...checkRuntimesKept(state, app, leaf, user));

  if (moves || retimes || priority !== app.priority) {
    createMissingQueues(draft, target, user);
    draft.emit({
      type: 'app.updated',
      by: user,
      app: app.id,
      askedQueue: asked.queue,
      queue: leaf.path,
      askedPriority: asked.priority,
      priority,
      configVersion: state.configVersion,
      maxRuntime: retimes ? maxRuntime : undefined,
    });
  }
  if (chosen?.rule.capped)
    warnings.push(`priority: lowered to the configuration's maxPriority, ${priority}.`);
  return warnings;
}
