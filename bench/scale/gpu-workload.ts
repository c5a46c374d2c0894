import type { Workload } from '../workloads';

const [teams, gpusPerNode] = [20, 8];

/** Jobs as a GPU cluster has them, in the proportions in which they are submitted: how many members, of how many GPUs each. */
const jobs = [
  ...[0.25, 0.25, 0.5, 0.5, 1, 1, 1, 2, 4].map((gpu) => ({ count: 1, gpu, gang: false })),
  { count: 4, gpu: 1, gang: true },
  { count: 2, gpu: 8, gang: true },
];

interface Wave {
  name: string;
  /** The teams that submit it, as numbers from the first up to the last. */
  firstTeam: number;
  lastTeam: number;
  /** What it asks for, as a part of the cluster's GPUs. */
  part: number;
  priority: number;
}

function appsOf(nodes: number, { name, firstTeam, lastTeam, part, priority }: Wave): Workload['apps'] {
  const apps: Workload['apps'] = [];
  for (let left = part * nodes * gpusPerNode; left > 0;) {
    const { count, gpu, gang } = jobs[apps.length % jobs.length]!;
    const team = firstTeam + (apps.length % (lastTeam - firstTeam + 1));
    const resources = { memory: 32_768 * gpu, vcores: 8 * gpu, gpu };
    apps.push({
      user: `user-${team}-${apps.length % 3}`,
      spec: {
        id: `${name}-${apps.length}`,
        queue: `root.team${team}`,
        priority,
        tasks: [{ count, resources, gang }],
      },
    });
    left -= count * gpu;
  }
  return apps;
}

/** In `apps`, half of the teams ask for more than the whole cluster. */
export interface GpuWorkload extends Workload {
  files: { name: string; text: string }[];
  /** The other teams want some of their guarantees back, and the borrowers have urgent jobs of their own. */
  claimants: Workload['apps'];
}

/** The teams are the same at every size, and the jobs grow with the nodes. */
export function gpuWorkload(nodes: number): GpuWorkload {
  const queues = Object.fromEntries(Array.from({ length: teams }, (_, team) => [`team${team}`, {}]));
  const config = { nodeExpiry: '1h', maxPriority: 10, preemption: { withinQueue: 'priority' }, queues };
  const heartbeat = {
    resources: { memory: 49_152 * gpusPerNode, vcores: 12 * gpusPerNode, gpu: gpusPerNode },
  };
  const [first, second] = [
    { firstTeam: 0, lastTeam: teams / 2 - 1 },
    { firstTeam: teams / 2, lastTeam: teams - 1 },
  ];
  return {
    name: 'GPUs',
    sharing: { parents: 1, leaves: teams, partitions: [] },
    containers: 0,
    files: [{ name: 'allot.yaml', text: JSON.stringify(config) }],
    nodes: Array.from({ length: nodes }, (_, index) => ({ id: `node-${index}`, heartbeat })),
    apps: appsOf(nodes, { name: 'borrower', ...first, part: 1.1, priority: 0 }),
    claimants: [
      ...appsOf(nodes, { name: 'owner', ...second, part: 0.15, priority: 0 }),
      ...appsOf(nodes, { name: 'urgent', ...first, part: 0.05, priority: 5 }),
    ],
  };
}
