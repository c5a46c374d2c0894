import type { DeviceInstances } from '#contracts';
import { readKey } from './read-key';

/** Validates the instances that a node has taken out, and sorts them, so that equal sets give equal JSON. */
export function readDevicesOut(
  written: DeviceInstances = {},
  devices: readonly string[],
  field = 'devicesOut',
): DeviceInstances | undefined {
  const keys = Object.entries(written).flatMap(([device, instances]) =>
    instances.map((instance) => readKey(`${device}[${instance}]`, devices, field)),
  );
  const names = [...new Set(keys.map(({ name }) => name))].sort();
  const instancesOf = (device: string): number[] =>
    [...new Set(keys.flatMap(({ name, instance }) => (name === device ? instance! : [])))].sort(
      (a, b) => a - b,
    );
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, instancesOf(name)])) : undefined;
}

export function isOut(out: DeviceInstances | undefined, device: string, instance: number): boolean {
  return out !== undefined && Object.hasOwn(out, device) && out[device]!.includes(instance);
}
