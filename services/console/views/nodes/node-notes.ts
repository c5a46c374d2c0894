import type { DeviceInstances, MaintenanceView, NodeView } from '#contracts';
import { counted, time } from '../../parts/format';

/** Such as `GPU 1, 3`, or `fpga 0`. */
export const devicesText = (devices: DeviceInstances): string =>
  Object.entries(devices)
    .map(([device, all]) => `${device === 'gpu' ? 'GPU' : device} ${all.join(', ')}`)
    .join('; ');

/** What is wrong with a node, beyond what its state says. */
export function problemsOf({ problem, devicesOut, stuck }: NodeView): string[] {
  return [
    problem,
    devicesOut && `${devicesText(devicesOut)} taken out by the node`,
    stuck && counted(stuck.length, 'stuck container'),
  ].filter((text) => text !== undefined);
}

export function maintenanceText({ state, at, until, reason, devices }: MaintenanceView): string {
  const when = `${state === 'started' ? 'drained since' : 'drains'} ${time(at)}${until ? `, until ${time(until)}` : ''}`;
  // The reason comes first, since a narrow cell cuts off the end.
  return `${reason ? `${reason}: ` : ''}${devices ? `${devicesText(devices)} ` : ''}${when}`;
}
