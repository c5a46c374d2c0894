import type { DeviceInstances } from '#contracts';
import { quote } from '#contracts/wire';
import { endsAtMs } from '#core/cluster/claims';
import type { Draft } from '#core/cluster/draft';
import type { Node } from '#core/cluster/entities';
import { type MaintenanceWindow, covers, hasStarted, startMsOf } from '#core/cluster/maintenance';
import { shortBetween } from '#core/reservations/shortfalls';
import { formatInstances, instancesInBoth } from '#core/resources/instances';
import { type WindowRequest, isRepeated, sharesTarget, windowsReplacedBy } from './maintenance-request';
import { endWindow, startWindow } from './maintenance-steps';

const isoOf = (atMs: number): string => new Date(atMs).toISOString();

function runningOnWarnings(node: Node, window: MaintenanceWindow): string[] {
  if (hasStarted(window) && !window.devices) return [];
  const late = [...node.containers].filter(
    (container) =>
      covers(window, container.binding) && (hasStarted(window) || endsAtMs(container) > startMsOf(window)),
  );
  if (late.length === 0) return [];
  const fate =
    window.timeout === undefined ? 'They go on until they end' : `They are stopped ${window.timeout} s later`;
  const when = hasStarted(window) ? 'still run there' : `may still run there at ${isoOf(startMsOf(window))}`;
  return [`${late.length} container(s) ${when}, first one of app ${quote(late[0]!.task.app.id)}. ${fate}.`];
}

function reservationWarnings(
  { state, nowMs }: Draft,
  node: Node,
  { startMs, untilMs }: WindowRequest,
): string[] {
  if (node.partition.name !== '') return [];
  return [...shortBetween(state, startMs ?? nowMs, untilMs ?? Infinity)].map(
    ([{ id, user }, fromMs]) =>
      `Reservation ${quote(id)} of ${user} lacks room from ${isoOf(fromMs)}. It is moved or cancelled if that is still so when it is due.`,
  );
}

/** Takes a request that `readWindowRequest` has checked. Returns warnings. */
export function planMaintenance(draft: Draft, node: Node, request: WindowRequest, by: string): string[] {
  if (!isRepeated(node, request)) {
    const replaced = windowsReplacedBy(node, request);
    draft.emit({ type: 'maintenance.planned', by, node: node.id, ...request });
    if (request.startMs === undefined) startWindow(draft, node, node.maintenance!.at(-1)!);
    for (const window of replaced)
      endWindow(draft, node, window, { reason: 'replaced', by, devices: partOf(window, request.devices) });
  }
  const window = windowsReplacedBy(node, request).at(-1)!;
  return [...runningOnWarnings(node, window), ...reservationWarnings(draft, node, request)];
}

function partOf(
  window: MaintenanceWindow,
  devices: DeviceInstances | undefined,
): DeviceInstances | undefined {
  return window.devices && instancesInBoth(window.devices, devices);
}

/** Ends the windows of the whole node, or else those of some devices, that pass a test. Returns them. */
export function cancelWindows(
  draft: Draft,
  node: Node,
  devices: DeviceInstances | undefined,
  by: string,
  isMeant: (window: MaintenanceWindow) => boolean,
): MaintenanceWindow[] {
  const windows = (node.maintenance ?? []).filter(
    (window) => sharesTarget(window, devices) && isMeant(window),
  );
  for (const window of windows)
    endWindow(draft, node, window, { reason: 'cancelled', by, devices: partOf(window, devices) });
  return windows;
}

/** A broken GPU must not come back because its node does, so only a request that names devices revives them. Returns warnings. */
export function revive(draft: Draft, node: Node, { startMs, devices }: WindowRequest, by: string): string[] {
  const wasDraining = node.drain !== undefined;
  const ended = cancelWindows(
    draft,
    node,
    devices,
    by,
    (one) => startMs === undefined || Math.floor(startMsOf(one)) === startMs,
  );
  if (startMs !== undefined) return [];
  if (!devices && node.drain) draft.emit({ type: 'node.revived', by, node: node.id });
  const plans =
    ended.length > 1 || (wasDraining && !devices) ? ended.filter((window) => !hasStarted(window)) : [];
  const kept = devices ? [] : (node.maintenance ?? []);
  return [
    ...plans.map(
      (window) => `The maintenance that was planned for ${isoOf(startMsOf(window))} is cancelled too.`,
    ),
    ...kept.map(
      (window) => `The drain of ${formatInstances(window.devices!)} stands. Name the devices to revive them.`,
    ),
  ];
}
