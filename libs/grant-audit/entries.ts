import type { NodeDescription, TaskRecord } from '#lib/contracts';
import type { Tally } from '#lib/grant-arithmetic';

export interface NodeEntry {
  description: NodeDescription;
  capacity: Tally;
  lost: boolean;
  removed: boolean;
  assigned?: string;
  drain?: 'draining' | 'drained';
  used: Tally;
  containers: Set<ContainerEntry>;
}

export interface Size {
  /** By device instance, as a node counts. */
  taken: Tally;
  /** Across instances, as a queue counts. */
  across: Tally;
}

export interface TaskEntry {
  record: TaskRecord;
  /** Shared by its containers, unless they get devices. */
  size?: Size;
}

export interface AppEntry {
  id: string;
  /** From the root down to its leaf. */
  queues: string[];
  master?: string;
  tasks: Map<string, TaskEntry>;
  ended: boolean;
  containers: Set<ContainerEntry>;
}

export interface ContainerEntry {
  app: AppEntry;
  node: NodeEntry;
  size: Size;
}

export const partitionOf = (node: NodeEntry): string => node.assigned ?? node.description.partition ?? '';
export const isRunning = (node: NodeEntry): boolean => !node.lost && node.description.healthy && !node.drain;

export function add(total: Tally, amounts: Tally, sign: 1 | -1): void {
  for (const [key, amount] of amounts) total.set(key, (total.get(key) ?? 0) + sign * amount);
}
