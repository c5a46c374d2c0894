import type { MaintenanceSpan, MaintenanceView } from '#contracts';
import { quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Task } from '#core/cluster/entities';
import { type MaintenanceWindow, hasStarted, startMsOf } from '#core/cluster/maintenance';
import type { MaintenanceObstacle } from '#core/placement/maintenance-in-the-way';
import { longestStayMsOf } from '#core/placement/rules/maintenance';
import { formatInstances } from '#core/resources/instances';
import { timeIfAny, timeOf } from './page';

const maxSpansShown = 50;

export function maintenanceViews({ maintenance }: Node): MaintenanceView[] | undefined {
  return maintenance
    ?.toSorted((a, b) => startMsOf(a) - startMsOf(b))
    .map((window) => ({
      state: hasStarted(window) ? 'started' : 'planned',
      at: timeOf(startMsOf(window)),
      until: timeIfAny(window.untilMs),
      reason: window.reason,
      devices: window.devices,
      by: window.by,
    }));
}

/** The earliest windows of the default partition, which is where reservations are booked. Undefined if it has none. */
export function maintenanceSpans({ maintenance }: Cluster): MaintenanceSpan[] | undefined {
  const spans = new Map<string, { window: MaintenanceWindow; nodes: Set<Node>; first: Node }>();
  for (const node of [...maintenance.nodes].sort((a, b) => a.seq - b.seq)) {
    if (node.partition.name !== '') continue;
    for (const window of node.maintenance!) {
      const key = `${startMsOf(window)} ${window.untilMs} ${window.reason}`;
      if (!spans.has(key)) spans.set(key, { window, nodes: new Set(), first: node });
      spans.get(key)!.nodes.add(node);
    }
  }
  if (spans.size === 0) return undefined;
  return [...spans.values()]
    .sort((a, b) => startMsOf(a.window) - startMsOf(b.window))
    .slice(0, maxSpansShown)
    .map(({ window, nodes, first }) => ({
      at: timeOf(startMsOf(window)),
      until: timeIfAny(window.untilMs),
      reason: window.reason,
      nodes: nodes.size,
      node: first.id,
    }));
}

/** A sentence without its full stop. The reason is quoted, so that it cannot pass for our words. */
function describeWindow({ id }: Node, window: MaintenanceWindow): string {
  const { devices, untilMs, reason } = window;
  const state = hasStarted(window) ? 'has been drained since' : 'is to be drained at';
  const what = devices ? `On node ${quote(id)}, ${formatInstances(devices)}` : `Node ${quote(id)}`;
  const until = untilMs === undefined ? '' : `, until ${timeOf(untilMs)}`;
  return `${what} ${state} ${timeOf(startMsOf(window))}${until}${reason ? ` (${JSON.stringify(reason)})` : ''}`;
}

export function maintenanceMessage(
  state: Cluster,
  task: Task,
  { node, window, isOnlyPlace }: MaintenanceObstacle,
): string {
  const others = isOnlyPlace
    ? 'The rest of the partition cannot run it.'
    : 'The rest of the partition has too little room.';
  if (hasStarted(window)) return `${describeWindow(node, window)}. ${others}`;
  const { maxRuntime } = task.record;
  const grace = maxRuntime === undefined ? 0 : Math.round(longestStayMsOf(state, task) / 1000 - maxRuntime);
  const own =
    maxRuntime === undefined
      ? 'the task has no maxRuntime'
      : `its maxRuntime of ${maxRuntime} s${grace > 0 ? `, with ${grace} s to stop,` : ''} is too long`;
  return `${describeWindow(node, window)}. Only work that ends by then starts there, and ${own}. ${others}`;
}

/** Names a drained device that the task could otherwise use, after a space. Empty if there is none. */
export function drainedDevicesFor({ shape, account }: Task): string {
  const { partition } = account!.leaf;
  const isWanted = (window: MaintenanceWindow): boolean =>
    hasStarted(window) && shape.devices.some(({ device }) => Object.hasOwn(window.devices ?? {}, device));
  const [first, ...others] = [...partition.cluster.maintenance.nodes]
    .filter((node) => node.partition === partition && node.maintenance!.some(isWanted))
    .sort((a, b) => a.seq - b.seq);
  if (!first) return '';
  const more = others.length > 0 ? `, and ${others.length} more node(s) have such devices` : '';
  return ` ${describeWindow(first, first.maintenance!.find(isWanted)!)}${more}.`;
}
