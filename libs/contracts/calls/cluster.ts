import { z } from 'zod';
import { limits } from '#contracts/wire';
import { duration } from '../duration';
import { type Amounts, deviceInstances, name, paging, partition } from '../fields';
import type { NodeSums } from '../node-replies';
import type { NodeView, QueueView } from '../replies';
import { time } from '../time';
import { type CallDeclarations, type Page, replyOf } from './declaration';

export const clusterCalls = {
  'queue.list': {
    service: 'scheduler',
    summary: 'Lists queues with their guarantees, use and demand.',
    body: z.strictObject(paging),
    reply: replyOf<Page & { queues: QueueView[] }>(),
  },
  'node.list': {
    service: 'scheduler',
    summary: 'Lists nodes, and the heartbeats that were refused lately.',
    body: z.strictObject({
      id: name.optional(),
      state: z.enum(['running', 'silent', 'unhealthy', 'draining', 'drained', 'lost']).optional(),
      accepting: z.boolean().optional(),
      problem: z.boolean().optional(),
      maintenance: z.boolean().optional(),
      search: z.string().max(limits.nameLength).optional(),
      /** A resource sorts by the amount in use. */
      sort: z.enum(['id', 'state', 'partition', 'containers', 'gpu', 'vcores', 'memory']).optional(),
      descending: z.boolean().optional(),
      /** Each of these three adds the field of its name. */
      gpus: z.boolean().optional(),
      users: z.boolean().optional(),
      sums: z.boolean().optional(),
      ...paging,
    }),
    reply: replyOf<
      Page & { nodes: NodeView[]; sums?: NodeSums; refused: { node: string; message: string }[] }
    >(),
  },
  'node.update': {
    service: 'node-registry',
    summary:
      'Drains or revives a node or some of its devices, now or at a time, or moves it to another partition.',
    body: z.strictObject({
      id: name,
      /** Null hands the choice back to the node's heartbeat. */
      partition: partition.nullable().optional(),
      drain: z.boolean().optional(),
      /** Counted from the start of the drain. */
      timeout: duration(0, limits.durationSeconds).optional(),
      /** When the drain starts. With `drain: false`, only the window that starts then is cancelled. */
      at: time.optional(),
      until: time.optional(),
      reason: z.string().max(limits.maintenanceReason).optional(),
      /** Only these instances, such as `{gpu: [3]}`. */
      devices: deviceInstances.optional(),
    }),
    reply: replyOf<{ node: NodeView }>(),
    urgent: true,
  },
  'node.remove': {
    service: 'node-registry',
    summary: 'Forgets a node, and ends what runs on it.',
    body: z.strictObject({ id: name }),
    reply: replyOf<object>(),
    urgent: true,
  },
  'cluster.get': {
    service: 'scheduler',
    summary: "Gives the cluster's size and use.",
    body: z.strictObject({ settled: z.boolean().optional(), digest: z.boolean().optional() }),
    reply: replyOf<{
      total: Amounts;
      used: Amounts;
      minimumAllocation: Amounts;
      maximumAllocation: Amounts;
      digest?: string;
    }>(),
  },
} satisfies CallDeclarations;
