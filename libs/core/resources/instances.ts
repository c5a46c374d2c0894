import type { DeviceInstances } from '#contracts';
import { isOut } from './amounts/devices-out';

export interface Instance {
  device: string;
  instance: number;
}

export function listInstances(instances: DeviceInstances = {}): Instance[] {
  return Object.entries(instances).flatMap(([device, all]) => all.map((instance) => ({ device, instance })));
}

function keepInstances(
  instances: DeviceInstances,
  keeps: (device: string, instance: number) => boolean,
): DeviceInstances | undefined {
  const kept = Object.entries(instances)
    .map(([device, all]) => [device, all.filter((instance) => keeps(device, instance))] as const)
    .filter(([, all]) => all.length > 0);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Undefined if there are none. */
export function instancesInBoth(
  some: DeviceInstances,
  others?: DeviceInstances,
): DeviceInstances | undefined {
  return keepInstances(some, (device, instance) => isOut(others, device, instance));
}

/** Undefined if none are left. */
export function instancesWithout(
  some: DeviceInstances,
  others?: DeviceInstances,
): DeviceInstances | undefined {
  return keepInstances(some, (device, instance) => !isOut(others, device, instance));
}

/** Such as `gpu[1], gpu[3]`. A long list is cut short. */
export function formatInstances(instances: DeviceInstances): string {
  const names = listInstances(instances).map(({ device, instance }) => `${device}[${instance}]`);
  return names.slice(0, 8).join(', ') + (names.length > 8 ? ` and ${names.length - 8} more` : '');
}
