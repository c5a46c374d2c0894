import type { Sharing, Workload } from './workloads';

type Settings = Record<string, string | number | boolean>;

export interface YarnFile {
  name: string;
  text: string;
}

const unlimited = 100_000_000;

function propertyFile(name: string, prefix: string, settings: Settings): YarnFile {
  const properties = Object.entries(settings).map(
    ([key, value]) => `<property><name>${prefix}${key}</name><value>${value}</value></property>`,
  );
  return { name, text: `<configuration>${properties.join('\n')}</configuration>` };
}

function names(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => prefix + index);
}

function capacityQueues({ parents, leaves, partitions, userLimit }: Sharing): Settings {
  const settings: Settings = { 'root.queues': names('p', parents).join() };
  const give = (queue: string, percent: number): void => {
    settings[`${queue}.capacity`] = percent;
    for (const label of partitions) settings[`${queue}.accessible-node-labels.${label}.capacity`] = percent;
  };
  give('root', 100);
  for (const parent of names('root.p', parents)) {
    give(parent, 100 / parents);
    settings[`${parent}.queues`] = names('q', leaves).join();
    for (const leaf of names(`${parent}.q`, leaves)) give(leaf, 100 / leaves);
  }
  return {
    ...settings,
    'minimum-user-limit-percent': userLimit?.minimumPercent ?? 100,
    'user-limit-factor': userLimit?.factor ?? -1,
  };
}

export function capacityFiles({ sharing, apps }: Workload, asynchronous: boolean): YarnFile[] {
  // With one size of container, counting memory alone gives the same grants at less cost.
  const sizes = new Set(apps.map(({ spec }) => JSON.stringify(spec.tasks![0]!.resources)));
  const calculator = sizes.size > 1 ? 'Dominant' : 'Default';
  return [
    // The scheduling threads pass over a node that has missed its heartbeats.
    propertyFile('yarn-site.xml', 'yarn.resourcemanager.', {
      'nodemanagers.heartbeat-interval-ms': 3_600_000,
    }),
    propertyFile('capacity-scheduler.xml', 'yarn.scheduler.capacity.', {
      ...capacityQueues(sharing),
      'resource-calculator': `org.apache.hadoop.yarn.util.resource.${calculator}ResourceCalculator`,
      'maximum-applications': unlimited,
      'maximum-am-resource-percent': 1,
      'per-node-heartbeat.maximum-container-assignments': -1,
      'per-node-heartbeat.maximum-offswitch-assignments': unlimited,
      'schedule-asynchronously.enable': asynchronous,
      'schedule-asynchronously.scheduling-interval-ms': 0,
    }),
  ];
}

/** FairScheduler has no partitions and no user limits. */
export function fairFiles({ sharing }: Workload): YarnFile[] {
  const level = (prefix: string, count: number, inside: string): string =>
    names(prefix, count)
      .map((name) => `<queue name="${name}">${inside}</queue>`)
      .join('\n');
  const leaves = level('q', sharing.leaves, '<schedulingPolicy>fifo</schedulingPolicy>');
  const queues = level('p', sharing.parents, leaves);
  return [
    propertyFile('yarn-site.xml', 'yarn.scheduler.fair.', {
      assignmultiple: true,
      'dynamic.max.assign': false,
    }),
    {
      name: 'fair-scheduler.xml',
      text: `<allocations><queueMaxAMShareDefault>-1</queueMaxAMShareDefault>${queues}</allocations>`,
    },
  ];
}
