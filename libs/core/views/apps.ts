import type { Answers, AppView, Body, TaskView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { countBlocked } from '#core/cluster/dependencies';
import type { App, Task } from '#core/cluster/entities';
import { requireQueue } from '#core/cluster/lookup';
import { countDelayed, expiresAtMs, hasEnded, isBlocked } from '#core/cluster/tasks';
import { sumOf } from '#core/resources/vector';
import { type AppFilter, matcherOf, rowOfApp } from './app-order';
import { page, rankAfter, timeIfAny, timeOf } from './page';

function blockedOf(app: App): number | undefined {
  const waits = app.awaits ?? (app.ordersTasks && !hasEnded(app) && app.tasks.some(isBlocked));
  return waits ? app.tasks.reduce((sum, task) => sum + countBlocked(task), 0) : undefined;
}

export function appView(state: Cluster, app: App): AppView {
  const { submission } = app;
  return {
    id: app.id,
    name: submission.name ?? app.id,
    user: app.user,
    queue: app.queuePath,
    tags: submission.tags ?? [],
    workflow: submission.workflow,
    reservation: app.reservation?.id,
    priority: app.priority,
    askedPriority: submission.askedPriority,
    state: app.state,
    message: app.message,
    reason: app.failure?.reason,
    exitCode: app.failure?.exitCode,
    submittedAt: timeOf(app.submittedAtMs),
    startedAt: timeIfAny(app.startedAtMs),
    endedAt: timeIfAny(app.endedAtMs),
    after: submission.after,
    expiresAt: timeIfAny(expiresAtMs(app)),
    used: state.kinds.toAmounts(app.used),
    held:
      app.holds > 0
        ? state.kinds.toAmounts(
            sumOf(app.tasks.flatMap(({ holds }) => holds.map(({ shape }) => shape.vector))),
          )
        : {},
    running: app.running,
    pending: app.pending,
    blocked: blockedOf(app),
    delayed: app.tasks.reduce((sum, task) => sum + countDelayed(task), 0) || undefined,
    seq: app.changed,
  };
}

export function taskView(task: Task): TaskView {
  const { name, count, resources } = task.record;
  const { pending, running, done, failed } = task;
  const delayed = countDelayed(task) || undefined;
  return {
    name,
    master: task === task.app.master,
    count,
    listed: task.record.indexes?.length,
    resources,
    maxRuntime: task.record.maxRuntime,
    pending,
    after: task.record.after,
    blocked: countBlocked(task) || undefined,
    delayed,
    running,
    done,
    failed,
  };
}

/** Tests whether an app is in a queue, or under it. */
export function inQueue(state: Cluster, name: string | undefined): (app: App) => boolean {
  if (name === undefined) return () => true;
  const { path } = requireQueue(state, name);
  const prefix = `${path}.`;
  return ({ queuePath }) => queuePath === path || queuePath.startsWith(prefix);
}

/** As the log last had it, which costs no search of the nodes. */
function waitsFor(app: App): string | undefined {
  const { pending, gate, tasks } = app;
  if (pending > 0) return gate ?? tasks.find((task) => task.waitingReason)?.waitingReason;
  return blockedOf(app) === undefined ? undefined : 'dependency';
}

export function listedView(state: Cluster, app: App, { reasons }: Body<'app.list'>): AppView {
  return reasons ? { ...appView(state, app), waitsFor: waitsFor(app) } : appView(state, app);
}

/** In the archive, a full path may be that of a queue that has since been removed. */
export function filterOf(state: Cluster, body: Body<'app.list'>): AppFilter {
  const { queue, archived, withArchived } = body;
  const isPath = queue === undefined || ((archived || withArchived) && queue.startsWith('root.'));
  return { ...body, queue: isPath ? queue : requireQueue(state, queue).path };
}

export function listApps(state: Cluster, body: Body<'app.list'>): Answers['app.list'] {
  const matches = matcherOf(filterOf(state, body));
  const descending = body.order === 'newest';
  const { views, next } = page(body, {
    items: descending
      ? state.appsByAge.before(rankAfter(body) || Infinity)
      : state.appsByAge.after(rankAfter(body)),
    descending,
    rank: (app) => app.seq,
    matches: (app) => matches(rowOfApp(app)),
    view: (app) => listedView(state, app, body),
  });
  return { apps: views, next };
}
