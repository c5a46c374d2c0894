import type { MaintenanceEvent, NodeDescription } from '#contracts';

/** One device instance, or a whole node, that is to be out of use for a time. */
export interface Outage {
  window: number;
  /** Undefined for the whole node. */
  part?: { device: string; instance: number };
  fromMs: number;
  toMs: number;
  begun: boolean;
}

export function outagesAfter(
  outages: Outage[],
  event: MaintenanceEvent & { seq: number; atMs: number },
): Outage[] {
  if (event.type === 'maintenance.started')
    return outages.map((one) => (one.window === event.cause ? { ...one, begun: true } : one));
  const { devices } = event;
  if (event.type === 'maintenance.ended')
    return outages.filter(
      ({ window, part }) =>
        window !== event.window || (part && !devices?.[part.device]?.includes(part.instance)),
    );
  const outage = {
    window: event.seq,
    fromMs: event.startMs ?? event.atMs,
    toMs: event.untilMs ?? Infinity,
    begun: false,
  };
  if (!devices) return [...outages, outage];
  const parts = Object.entries(devices).flatMap(([device, all]) =>
    all.map((instance) => ({ device, instance })),
  );
  return [...outages, ...parts.map((part) => ({ ...outage, part }))];
}

/** To every other rule, an instance that is drained is one that its node has taken out. */
export function withoutDrained(description: NodeDescription, outages: Outage[]): NodeDescription {
  const drained = outages.flatMap(({ part, begun }) => (begun && part) || []);
  if (drained.length === 0) return description;
  const devicesOut = { ...description.devicesOut };
  for (const { device, instance } of drained) devicesOut[device] = [...(devicesOut[device] ?? []), instance];
  const left = Object.entries(description.capacity).filter(
    ([key]) => !drained.some(({ device, instance }) => key.startsWith(`${device}[${instance}]`)),
  );
  return { ...description, devicesOut, capacity: Object.fromEntries(left) };
}
