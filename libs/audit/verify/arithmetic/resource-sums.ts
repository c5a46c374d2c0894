import type { Amounts, ContainerGranted, DeviceInstances, TaskRecord } from '#contracts';

/** Thousandths by bound key, such as `memory` or `gpu[1].memory`. */
export type ResourceSums = Map<string, number>;

export function sumsOf(amounts: Amounts): ResourceSums {
  return new Map(Object.entries(amounts).map(([key, amount]) => [key, Math.round(amount * 1000)]));
}

export function sum(sums: ResourceSums[], keyOf = (key: string): string => key): ResourceSums {
  const total: ResourceSums = new Map();
  for (const amounts of sums) {
    for (const [key, amount] of amounts) total.set(keyOf(key), (total.get(keyOf(key)) ?? 0) + amount);
  }
  return total;
}

/** `gpu[1].memory` counts toward `gpu[].memory`. */
export function acrossInstances(sums: ResourceSums[]): ResourceSums {
  return sum(sums, (key) => key.replace(/\[\d+\]/, '[]'));
}

/** The part of `taken` that lies on these instances. */
export function onInstances(taken: ResourceSums, instances: DeviceInstances = {}): ResourceSums {
  const prefixes = Object.entries(instances).flatMap(([device, all]) =>
    all.map((one) => `${device}[${one}]`),
  );
  return new Map([...taken].filter(([key]) => prefixes.some((prefix) => key.startsWith(prefix))));
}

/** What a grant or a hold takes of its node. */
export function takenBy(
  { resources, devices = [] }: Pick<TaskRecord, 'resources' | 'devices'>,
  grant: Pick<ContainerGranted, 'devices'>,
): ResourceSums {
  const asked = sumsOf(resources);
  const taken: ResourceSums = new Map();
  for (const [key, amount] of asked) {
    const device = devices.find((name) => key === name || key.startsWith(`${name}.`));
    if (device === undefined) {
      taken.set(key, amount);
      continue;
    }
    // A share is spread over the instances, one whole at most on each; any other kind is on every one.
    let shareLeft = amount;
    for (const instance of grant.devices?.[device] ?? []) {
      const bound = `${device}[${instance}]${key.slice(device.length)}`;
      if (asked.has(bound)) continue;
      const here = key === device ? Math.min(1000, shareLeft) : amount;
      shareLeft -= here;
      if (here > 0) taken.set(bound, here);
    }
  }
  return taken;
}

/** Under the names that the configuration uses: `gpu[1].memory` and `gpu[].memory` count toward `gpu.memory`. */
export function byName(sums: ResourceSums[]): ResourceSums {
  return sum(sums, (key) => key.replace(/\[\d*\]/, ''));
}
