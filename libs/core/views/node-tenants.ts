import type { GpuView, NodeUser } from '#contracts';
import { isWarned } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Container, Node } from '#core/cluster/entities';
import { isDrained } from '#core/cluster/maintenance';
import { boundAmounts } from '#core/resources/shape';
import { sumOf } from '#core/resources/vector';

/** These keep one node's entry within the size of a message. Its GPUs have equal parts of the first. */
const maxTenantsShown = 256;
const maxUsersShown = 50;

/** Every GPU that the node offers, reports as out, or still has work on. */
export function gpuViews({ kinds }: Cluster, node: Node): GpuView[] {
  const { capacity, devicesOut } = node.description;
  const offered = Object.keys(capacity).flatMap((key) => /^gpu\[(\d+)\]$/.exec(key)?.[1] ?? []);
  const out = devicesOut?.gpu ?? [];
  const tenants = new Map([...offered.map(Number), ...out].map((index) => [index, [] as Container[]]));
  for (const container of node.containers) {
    for (const index of container.binding?.gpu ?? []) {
      if (!tenants.has(index)) tenants.set(index, []);
      tenants.get(index)!.push(container);
    }
  }
  const shown = Math.ceil(maxTenantsShown / tenants.size);
  return [...tenants]
    .sort(([a], [b]) => a - b)
    .map(([index, containers]) => ({
      index,
      drained: isDrained(node, 'gpu', index) || undefined,
      out: out.includes(index) || undefined,
      tenants: containers.slice(0, shown).map((container) => {
        const amounts = boundAmounts(container.shape, container.binding, kinds);
        return {
          app: container.task.app.id,
          user: container.task.app.user,
          share: amounts[`gpu[${index}]`] ?? 0,
          memory: amounts[`gpu[${index}].memory`],
          leaving: container.state === 'stopping' || isWarned(container) || undefined,
        };
      }),
      tenantsLeftOut: containers.length > shown ? containers.length - shown : undefined,
    }));
}

/** What each user has on the node through each queue, the most containers first. */
export function userViews({ kinds }: Cluster, node: Node): NodeUser[] {
  const groups = new Map<string, Container[]>();
  for (const container of node.containers) {
    const key = `${container.task.app.user} ${container.task.app.queuePath}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(container);
  }
  return [...groups.values()]
    .sort((a, b) => b.length - a.length)
    .slice(0, maxUsersShown)
    .map((containers) => ({
      user: containers[0]!.task.app.user,
      queue: containers[0]!.task.app.queuePath,
      containers: containers.length,
      used: kinds.toAmounts(sumOf(containers.map(({ shape }) => shape.vector))),
    }));
}
