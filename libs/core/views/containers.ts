import type { Answers, Body, ContainerView } from '#contracts';
import { isWarned } from '#core/cluster/claims';
import { timeAsLogged } from '#core/cluster/clock';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container } from '#core/cluster/entities';
import { containerId, containersOf } from '#core/cluster/lookup';
import { boundAmounts } from '#core/resources/shape';
import { sumOf } from '#core/resources/vector';
import { inQueue } from './apps';
import { idleViewOf } from './idle-gpus';
import { page, rankAfter, timeIfAny, timeOf } from './page';

/** As many as fit in a reply beside a full page. Every warned container also shows its own `preemptAt`. */
const maxWarningsShown = 3000;

/** A larger app's containers are picked from the cluster's, which are in order already. */
const maxSorted = 10_000;

export function containerView(state: Cluster, container: Container): ContainerView {
  const { app, record } = container.task;
  return {
    id: containerId(container),
    app: app.id,
    user: app.user,
    task: record.name,
    index: container.index,
    attempt: container.attempt,
    node: container.nodeId,
    resources: boundAmounts(container.shape, container.binding, state.kinds),
    state: container.state,
    // Agents name a container's files by this, so it never changes.
    startedAt: timeOf(timeAsLogged(state, container.seq, container.startedAtMs)),
    preemptAt: container.node && isWarned(container) ? timeOf(container.warning!.deadlineMs) : undefined,
    idle: container.gpuUse && idleViewOf(container),
    stuckSince: container.node && timeIfAny(container.stuckAtMs),
    endedAt: timeIfAny(container.endedAtMs && timeAsLogged(state, container.changed, container.endedAtMs)),
    reason: container.reason,
    exitCode: container.exitCode,
    error: container.error,
    usage: container.usage,
    seq: container.changed,
  };
}

function candidates(state: Cluster, body: Body<'container.list'>): Iterable<Container> {
  const node = body.node === undefined ? undefined : state.nodes.get(body.node);
  if (node && (body.state === 'running' || body.state === 'stopping'))
    return [...node.containers].sort((a, b) => a.seq - b.seq);
  if (body.app === undefined) return state.containersByAge.after(rankAfter(body));
  const app = state.apps.get(body.app);
  if (!app) return [];
  if (app.containers.length <= maxSorted) return containersOf(app);
  return state.containersByAge.after(Math.max(app.seq, rankAfter(body)));
}

export function listContainers(state: Cluster, body: Body<'container.list'>): Answers['container.list'] {
  const isInQueue = inQueue(state, body.queue);
  const { views, next } = page(body, {
    items: candidates(state, body),
    rank: (container) => container.seq,
    matches: (container) =>
      (body.app ?? container.task.app.id) === container.task.app.id &&
      (body.state ?? container.state) === container.state &&
      (body.node ?? container.nodeId) === container.nodeId &&
      isInQueue(container.task.app),
    view: (container) => containerView(state, container),
  });
  return { containers: views, next };
}

/** The warnings that an app's running containers are under, the soonest first. */
export function warningsOf(
  state: Cluster,
  app: App | undefined,
): Pick<Answers['app.allocate'], 'preempt' | 'preemptTotal'> {
  const warned = [...state.warned]
    .filter(({ task, state: now }) => task.app === app && now === 'running')
    .sort((a, b) => a.warning!.deadlineMs - b.warning!.deadlineMs || a.seq - b.seq);
  return {
    preempt: warned
      .slice(0, maxWarningsShown)
      .map((one) => ({ container: containerId(one), deadline: timeOf(one.warning!.deadlineMs) })),
    preemptTotal: state.kinds.toAmounts(sumOf(warned.map(({ shape }) => shape.vector))),
  };
}
