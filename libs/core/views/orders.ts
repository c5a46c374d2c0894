import type { ContainerView, Report, ReportAnswer, StartOrder } from '#contracts';
import { limits } from '#contracts/wire';
import { isWarned } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Container, Task } from '#core/cluster/entities';
import { containerId, findContainer } from '#core/cluster/lookup';
import { isStranded } from '#core/cluster/nodes';
import { stopsWithGrace } from '#core/cluster/stop-times';
import { mustStop } from '#core/cluster/tasks';
import { containerView } from './containers';
import { type Membership, membershipOf } from './gang-variables';
import { timeOf } from './page';

/** A container that a node is told of, before its payload has been fetched. */
export interface Order {
  container: ContainerView;
  payload: string | undefined;
}

export interface Orders {
  start: (Order &
    Pick<StartOrder, 'env' | 'grace' | 'maxRuntime' | 'memoryLimit' | 'uid'> & { member?: Membership })[];
  leases: Order[];
  warn: ReportAnswer['warn'];
  stop: string[];
  stray: string[];
  watchGpus?: true;
  timedOut: string[];
  graces: NonNullable<ReportAnswer['graces']>;
  runtimes: NonNullable<ReportAnswer['runtimes']>;
}

/** More than fit into one answer, since no container's view is as short as 128 bytes. */
const maxOrders = limits.pageBytes / 128;

/** The addresses of a gang's present attempt, by index. A node that gave none is known by its id. */
function peersOf(state: Cluster, { task, seq, index }: Container): string {
  // A gang is granted by consecutive events, in the order of its indexes.
  const members = Array.from({ length: task.record.count }, (_, place) =>
    state.containersByAge.at(seq - index + place),
  ).filter((member): member is Container => member?.task === task);
  return members.map(({ nodeId }) => state.nodes.get(nodeId)?.description.address ?? nodeId).join();
}

/** A task with no memory stated, by itself or by a default, was given the minimum allocation, which it never agreed to be held to. */
function memoryLimitOf({ task: { record }, shape }: Container): number | undefined {
  return (record.asked ?? record.resources).memory ? shape.amounts.memory : undefined;
}

function variablesOf(
  container: Container,
  view: ContainerView,
  peers: string | undefined,
): Record<string, string> {
  return {
    ...(peers !== undefined && { ALLOT_PEERS: peers }),
    ALLOT_APP: view.app,
    ALLOT_TASK: view.task,
    ALLOT_CONTAINER: view.id,
    ALLOT_INDEX: String(view.index),
    ALLOT_COUNT: String(container.task.record.count),
    ALLOT_ATTEMPT: String(view.attempt),
    ALLOT_RESOURCES: JSON.stringify(view.resources),
    CUDA_VISIBLE_DEVICES: container.binding?.gpu?.join() ?? '',
  };
}

/**
 * What a node should start, warn and stop. It follows from the state and the report alone, so the next answer makes
 * up for a lost one.
 */
export function ordersFor(state: Cluster, nodeId: string, report: Report): Orders {
  const node = state.nodes.get(nodeId);
  const [named, unknown] = [new Set<Container>(), new Set<string>()];
  for (const id of report.running) {
    const container = findContainer(state, id);
    if (node && container?.node === node && !isStranded(container)) named.add(container);
    else unknown.add(id);
  }
  const orders: Orders = {
    start: [],
    leases: [],
    warn: [],
    stop: [],
    stray: [],
    timedOut: [],
    graces: [],
    runtimes: [],
  };
  const { grace } = state.config.preemption;
  const peers = new Map<Task, string>();
  const reportedLeases: Order[] = [];
  for (const live of node?.containers ?? []) {
    if (isStranded(live)) continue;
    const reported = named.has(live);
    const { command, payload, gang } = live.task.record;
    if (isWarned(live))
      orders.warn.push({ id: containerId(live), deadline: timeOf(live.warning!.deadlineMs) });
    if (live.gpuUse?.warning && live.state === 'running') orders.watchGpus = true;
    if (stopsWithGrace(live.reason)) orders.graces.push({ id: containerId(live), grace });
    if (live.reason === 'timeout') orders.timedOut.push(containerId(live));
    else if (live.retimed && reported && command)
      orders.runtimes.push({ id: containerId(live), maxRuntime: live.maxRuntime! });
    if (live.state === 'stopping') orders.stop.push(containerId(live));
    else if (!command) {
      const leases = reported ? reportedLeases : orders.leases;
      if (!report.skipsLeases && leases.length < maxOrders)
        leases.push({ container: containerView(state, live), payload });
    } else if (!reported && orders.start.length < maxOrders && !mustStop(live.task)) {
      const container = containerView(state, live);
      if (gang && !peers.has(live.task)) peers.set(live.task, peersOf(state, live));
      orders.start.push({
        container,
        payload,
        env: variablesOf(live, container, peers.get(live.task)),
        member: gang && membershipOf(state, live, peers.get(live.task)!),
        maxRuntime: live.maxRuntime,
        grace,
        memoryLimit: memoryLimitOf(live),
        uid: state.uids.of(container.user),
      });
    }
  }
  // Leases that the node has not named come first, in case not all of them fit into the answer.
  return {
    start: orders.start,
    leases: orders.leases.concat(reportedLeases),
    warn: orders.warn,
    stop: orders.stop.concat([...unknown]),
    stray: [...unknown],
    watchGpus: orders.watchGpus,
    timedOut: orders.timedOut,
    graces: orders.graces,
    runtimes: orders.runtimes,
  };
}
