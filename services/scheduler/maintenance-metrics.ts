import { Gauge, Registry } from 'prom-client';
import type { Cluster } from '#core/cluster/cluster';
import { hasStarted } from '#core/cluster/maintenance';
import { listInstances } from '#core/resources/instances';

/** Counts the nodes and device instances that have a maintenance window. One may count in both states. */
export function maintenanceMetrics({ maintenance }: Cluster): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string): Gauge =>
    new Gauge({ name, help, labelNames: ['state'], registers: [registry] });
  const nodes = gauge('allot_maintenance_nodes', 'Nodes whose maintenance is planned, or has started.');
  const devices = gauge(
    'allot_maintenance_devices',
    'Device instances whose own maintenance is planned, or has started.',
  );
  for (const state of ['planned', 'started']) {
    let [nodeCount, deviceCount] = [0, 0];
    for (const node of maintenance.nodes) {
      const windows = node.maintenance!.filter((window) => hasStarted(window) === (state === 'started'));
      const instances = windows.flatMap((window) => listInstances(window.devices));
      if (windows.some((window) => !window.devices)) nodeCount++;
      deviceCount += new Set(instances.map(({ device, instance }) => `${device} ${instance}`)).size;
    }
    nodes.set({ state }, nodeCount);
    devices.set({ state }, deviceCount);
  }
  return registry;
}
