import type { DeviceInstances, MaintenanceEvent } from '#contracts';

export interface AuditedWindow {
  by: string;
  startMs: number | undefined;
  untilMs: number | undefined;
  timeout: number | undefined;
  /** Keys such as `gpu[3]`. Undefined for the whole node. */
  instances: string[] | undefined;
  started: boolean;
}

/** A node's maintenance windows, by the position of their plan. */
export type Windows = Map<number, AuditedWindow>;

export const instanceKeys = (devices: DeviceInstances = {}): string[] =>
  Object.entries(devices).flatMap(([device, all]) => all.map((one) => `${device}[${one}]`));

export function foldWindow(windows: Windows, event: MaintenanceEvent, seq: number): void {
  if (event.type === 'maintenance.planned') {
    const { by, startMs, untilMs, timeout, devices } = event;
    windows.set(seq, {
      by,
      startMs,
      untilMs,
      timeout,
      instances: devices && instanceKeys(devices),
      started: false,
    });
    return;
  }
  const window = windows.get(event.type === 'maintenance.started' ? event.cause : event.window);
  if (!window) return;
  if (event.type === 'maintenance.started') {
    window.started = true;
    return;
  }
  const back = instanceKeys(event.devices);
  window.instances = window.instances?.filter((key) => !back.includes(key));
  if (!event.devices || !window.instances?.length) windows.delete(event.window);
}

/** The instances that are drained, and those that the node itself has taken out. */
export function instancesOut(
  windows: Windows | undefined,
  own: DeviceInstances | undefined,
): DeviceInstances | undefined {
  if (!windows?.size) return own;
  const out = new Map(Object.entries(own ?? {}));
  for (const { started, instances = [] } of windows.values()) {
    for (const key of started ? instances : []) {
      const [device, instance] = key.slice(0, -1).split('[') as [string, string];
      out.set(device, [...(out.get(device) ?? []), Number(instance)]);
    }
  }
  return out.size > 0 ? Object.fromEntries(out) : undefined;
}
