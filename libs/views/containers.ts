import { type Cluster, type Container, containerId, containersOf } from '#lib/cluster';
import type { Answers, Body, ContainerView } from '#lib/contracts';
import { boundAmounts } from '#lib/resources';
import { inQueue } from './apps';
import { page, rankAfter, timeIfAny, timeOf } from './page';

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
    startedAt: timeOf(container.startedAtMs),
    endedAt: timeIfAny(container.endedAtMs),
    reason: container.reason,
    exitCode: container.exitCode,
    error: container.error,
    seq: container.changed,
  };
}

function candidates(state: Cluster, body: Body<'container.list'>): Iterable<Container> {
  if (body.app === undefined) return state.containersByAge.after(rankAfter(body));
  const app = state.apps.get(body.app);
  return app ? containersOf(app) : [];
}

export function listContainers(state: Cluster, body: Body<'container.list'>): Answers['container.list'] {
  const isInQueue = inQueue(state, body.queue);
  const { views, next } = page(body, {
    items: candidates(state, body),
    rank: (container) => container.seq,
    matches: (container) =>
      (body.state ?? container.state) === container.state &&
      (body.node ?? container.nodeId) === container.nodeId &&
      isInQueue(container.task.app),
    view: (container) => containerView(state, container),
  });
  return { containers: views, next };
}
