import type { QueueUsage, QueueView } from '#contracts';
import type { LeafWork, MetricFamily, WorkloadReport } from '#runtime/metrics/report';
import { type MetricSample, family } from './family';

const amounts = [
  ['allot_queue_guaranteed', 'guaranteed', 'What the queue is guaranteed'],
  ['allot_queue_max', 'max', 'The most that the queue may use'],
  ['allot_queue_fair_share', 'fairShare', "The queue's share among the queues that have apps"],
  ['allot_queue_used', 'used', "What the queue's containers use"],
  ['allot_queue_pending', 'pending', "What the queue's apps still ask for"],
  ['allot_queue_held', 'held', 'Room that is kept on nodes for the queue'],
] as const;

const leafMetrics = [
  ['allot_queue_pending_apps', 'pending', 'Apps that have had no container yet.'],
  ['allot_queue_running_apps', 'running', 'Apps that have had a container, and have not ended.'],
  [
    'allot_queue_longest_wait_seconds',
    'longestWait',
    'Age of the oldest app that waits for its first container.',
  ],
  ['allot_queue_started_apps_total', 'started', 'Apps that got their first container.'],
  ['allot_queue_wait_seconds_total', 'waited', 'How long those apps waited for it.'],
  ['allot_queue_preempted_containers_total', 'preempted', 'Containers that the queue lost to preemption.'],
  [
    'allot_queue_out_of_memory_containers_total',
    'outOfMemory',
    'Containers that passed the memory that their task stated.',
  ],
  ['allot_queue_gpu_held_seconds_total', 'gpuHeld', "GPU-seconds that the queue's containers have held."],
  [
    'allot_queue_gpu_measured_seconds_total',
    'gpuMeasured',
    'Those of them whose use the nodes have measured.',
  ],
  ['allot_queue_gpu_used_seconds_total', 'gpuUsed', 'Those of the measured ones that were used.'],
] satisfies [string, keyof LeafWork, string][];

const partitionsOf = (queue: QueueView): [string, QueueUsage][] => [
  ['', queue],
  ...Object.entries(queue.partitions),
];

/** Replies leave out zeros. A series must not, or a comparison of two would have no result. */
export function amountMetrics(queues: QueueView[]): MetricFamily[] {
  const root = queues.find(({ path }) => path === 'root')!;
  const resources = new Map(
    partitionsOf(root).map(([name, { max, used, pending }]) => [
      name,
      Object.keys({ ...max, ...used, ...pending }),
    ]),
  );
  return amounts.map(([name, field, help]) => {
    const samples = queues.flatMap((queue) =>
      partitionsOf(queue).flatMap(([partition, report]) =>
        (resources.get(partition) ?? []).map((resource): MetricSample => [
          { queue: queue.path, partition, resource },
          // A resource may be called `constructor`.
          Object.hasOwn(report[field], resource) ? report[field][resource]! : 0,
        ]),
      ),
    );
    return family(name, `${help}; memory is in MiB.`, samples);
  });
}

export function workMetrics(
  queues: QueueView[],
  { leaves, nodes, nodesNotAccepting, metrics }: WorkloadReport,
): MetricFamily[] {
  const paths = queues.filter(({ leaf }) => leaf).map(({ path }) => path);
  const byState = Object.entries(nodes).map(([state, count]): MetricSample => [{ state }, count]);
  return [
    ...leafMetrics.map(([name, field, help]) =>
      family(
        name,
        help,
        paths.map((queue): MetricSample => [{ queue }, leaves[queue]?.[field] ?? 0]),
      ),
    ),
    family('allot_nodes', 'Nodes in each state.', byState),
    family('allot_nodes_not_accepting', 'Running nodes that say that they take no new work.', [
      [{}, nodesNotAccepting],
    ]),
    ...metrics,
  ];
}
