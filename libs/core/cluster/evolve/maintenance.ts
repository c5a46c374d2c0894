import type { MaintenanceEnded, MaintenancePlanned, MaintenanceStarted } from '#contracts';
import { instancesWithout } from '#core/resources/instances';
import type { Cluster } from '../cluster';
import type { MaintenanceWindow } from '../maintenance';
import { impossible } from './impossible';
import { change, knownNode } from './nodes';

/** Puts what `next` gives in place of a window, or else drops the window. */
function changeWindow(
  state: Cluster,
  id: string,
  seq: number,
  next: (window: MaintenanceWindow) => MaintenanceWindow | undefined,
): void {
  const node = knownNode(state, id);
  if (!node.maintenance?.some((window) => window.seq === seq))
    impossible(state, `node ${id} has no maintenance window ${seq}`);
  const windows = node.maintenance.flatMap((window) => (window.seq === seq ? (next(window) ?? []) : window));
  change(state, node, { maintenance: windows.length > 0 ? windows : undefined });
}

export function maintenancePlanned(state: Cluster, event: MaintenancePlanned): void {
  const { by, startMs, untilMs, reason, devices, timeout } = event;
  const node = knownNode(state, event.node);
  const window = { seq: state.seq, by, startMs, untilMs, reason, devices, timeout };
  if (node.drain && !node.drain.removedBy && startMs === undefined && !devices) node.drain.planned = true;
  change(state, node, { maintenance: [...(node.maintenance ?? []), window] });
}

export function maintenanceStarted(state: Cluster, { node, cause }: MaintenanceStarted): void {
  changeWindow(state, node, cause, (window) => ({ ...window, startedAtMs: state.atMs }));
}

export function maintenanceEnded(state: Cluster, { node, window: seq, devices }: MaintenanceEnded): void {
  changeWindow(state, node, seq, (window) => {
    const left = devices && window.devices && instancesWithout(window.devices, devices);
    return left && { ...window, devices: left };
  });
}
