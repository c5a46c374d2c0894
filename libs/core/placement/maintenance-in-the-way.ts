import type { Cluster } from '#core/cluster/cluster';
import type { Node, Task } from '#core/cluster/entities';
import { type MaintenanceWindow, hasStarted, startMsOf } from '#core/cluster/maintenance';
import type { Room } from '#core/resources/room';
import { copiesOf } from './gangs';
import { type Requirements, requirementsAtAnyTime, requirementsOf } from './requirements';
import { nodeFiltersOf, rangeOf } from './rules/locality';
import { countOn } from './spots';

export interface MaintenanceObstacle {
  code: 'maintenance';
  node: Node;
  window: MaintenanceWindow;
  /** False if the task could also run elsewhere, once there is room. */
  isOnlyPlace: boolean;
}

/** A copy of a node as it would be with no maintenance, planned or under way. */
function unmaintained({ kinds }: Cluster, node: Node): Node {
  if (!node.maintenance) return node;
  const { description, drain, state } = node;
  const room = node.room.copy();
  room.resize(description.capacity, kinds);
  const runs = drain?.planned && state !== 'lost' && description.healthy;
  return { ...node, room, state: runs ? 'running' : state, maintenance: undefined };
}

function firstWindowFor(
  { outlastsMs = -Infinity, shape }: Requirements,
  node: Node,
): MaintenanceWindow | undefined {
  return node.maintenance
    ?.filter((window) => hasStarted(window) || startMsOf(window) <= outlastsMs)
    .filter(({ devices }) => !devices || shape.devices.some(({ device }) => Object.hasOwn(devices, device)))
    .sort((a, b) => Number(!!a.devices) - Number(!!b.devices) || startMsOf(a) - startMsOf(b))[0];
}

/**
 * The window that keeps a task waiting: one without which it could run at all, or a planned one without which it would
 * have room now. One that has started is not blamed for a lack of room, or a broken GPU would explain every wait.
 */
export function maintenanceInTheWay(
  state: Cluster,
  task: Task,
  nowMs: number,
): MaintenanceObstacle | undefined {
  const [requirements, unhindered] = [requirementsOf(state, task, nowMs), requirementsAtAnyTime(state, task)];
  const filters = nodeFiltersOf(
    task,
    rangeOf(state.config, task, Number.MAX_VALUE).range,
    state.nodes.values(),
  );
  const nodes = [...task.account!.leaf.partition.nodes].filter((node) =>
    filters.some((isInRange) => isInRange(node)),
  );
  const copies = copiesOf(task);
  const blame = (isOnlyPlace: boolean, without: Node[]): MaintenanceObstacle | undefined => {
    const roomOf = ({ room }: Node): Room => (isOnlyPlace ? room.emptied() : room);
    const count = (asked: Requirements, among: Node[]): number => countOn(asked, among, copies, roomOf);
    if (count(requirements, nodes) === copies || count(unhindered, without) < copies) return undefined;
    const lost = nodes.filter(
      (node, at) => node.maintenance && count(unhindered, [without[at]!]) > count(requirements, [node]),
    );
    const blamed = lost
      .sort((a, b) => a.seq - b.seq)
      .flatMap((node): MaintenanceObstacle[] => {
        const window = firstWindowFor(requirements, node);
        return window ? [{ code: 'maintenance', node, window, isOnlyPlace }] : [];
      });
    // A planned window is one that the user can get around, with a shorter maxRuntime.
    return blamed.find(({ window }) => !hasStarted(window)) ?? blamed[0];
  };
  return (
    blame(
      true,
      nodes.map((node) => unmaintained(state, node)),
    ) ?? blame(false, nodes)
  );
}
