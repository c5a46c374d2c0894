import type { NodeState, NodeView } from '#contracts';
import { resourceShape } from './resource-shape';

export const yarnNodeStates = [
  'NEW',
  'RUNNING',
  'UNHEALTHY',
  'DECOMMISSIONING',
  'DECOMMISSIONED',
  'LOST',
  'REBOOTED',
  'SHUTDOWN',
] as const;

export const nodeStates: Record<NodeState, (typeof yarnNodeStates)[number]> = {
  running: 'RUNNING',
  // YARN keeps a node running until it expires.
  silent: 'RUNNING',
  unhealthy: 'UNHEALTHY',
  draining: 'DECOMMISSIONING',
  drained: 'DECOMMISSIONED',
  lost: 'LOST',
};

function healthReportOf({ problem, maintenance = [] }: NodeView): string {
  const windows = maintenance.map(({ at, until, reason, devices = {} }) => {
    const instances = Object.entries(devices).map(([device, all]) => ` of ${device}[${all.join(',')}]`);
    return `Maintenance${instances.join(' and')} from ${at}${until ? ` until ${until}` : ''}${reason ? `: ${reason}` : ''}`;
  });
  return [...(problem ? [problem] : []), ...windows].join('; ');
}

export function nodeShape(node: NodeView): object {
  const [used, free] = [resourceShape(node.used), resourceShape(node.free, Math.floor)];
  return {
    id: node.id,
    rack: node.rack ?? '/default-rack',
    state: nodeStates[node.state],
    nodeHostName: (node.address ?? node.id).replace(/^([^:]+):\d+$/, '$1'),
    nodeHTTPAddress: '',
    healthReport: healthReportOf(node),
    numContainers: node.containers,
    usedMemoryMB: used.memory,
    availMemoryMB: free.memory,
    usedVirtualCores: used.vCores,
    availableVirtualCores: free.vCores,
    nodeLabels: node.partition === '' ? [] : [node.partition],
    usedResource: used,
    availableResource: free,
    totalResource: resourceShape(node.total),
  };
}
