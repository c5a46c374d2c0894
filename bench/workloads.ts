import type { AppSpec, Heartbeat } from '#lib/contracts';

export interface Workload {
  name: string;
  /** Native configuration. */
  config: object;
  nodes: { id: string; heartbeat: Heartbeat }[];
  apps: { user: string; spec: AppSpec & { id: string } }[];
  /** The grants that the submissions must lead to. */
  containers: number;
}

function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Ten parents of ten leaves. 1,000 apps of 200 containers fill 5,000 nodes exactly. */
export function fill(): Workload {
  const level = (prefix: string, queue: object): object =>
    Object.fromEntries(times(10, (index) => [prefix + index, queue]));
  const task = { count: 200, resources: { memory: 2048, vcores: 1 } };
  return {
    name: 'fill',
    config: { nodeExpiry: '1h', queues: level('p', { queues: level('q', {}) }) },
    nodes: times(5000, (index) => ({
      id: `node-${index}`,
      heartbeat: { resources: { memory: 81_920, vcores: 40 } },
    })),
    apps: times(1000, (index) => ({
      user: `user-${index % 250}`,
      spec: {
        id: `app-${index}`,
        queue: `root.p${index % 10}.q${Math.floor(index / 10) % 10}`,
        tasks: [task],
      },
    })),
    containers: 200_000,
  };
}

export function configFiles({ config }: Workload): { name: string; text: string }[] {
  return [{ name: 'allot.yaml', text: JSON.stringify(config) }];
}

/** Allocations a second. A run that did not make every grant has no rate. */
export function rateOf(workload: Workload, granted: number, elapsedMs: number): number {
  if (granted !== workload.containers)
    throw new Error(`${workload.name} made ${granted} grants, not ${workload.containers}`);
  return granted / (elapsedMs / 1000);
}
