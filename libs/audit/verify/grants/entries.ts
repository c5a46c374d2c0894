import type { DeviceInstances, EndReason, NodeDescription, TaskRecord } from '#contracts';
import type { ResourceSums } from '../arithmetic/resource-sums';
import type { Windows } from '../arithmetic/windows';

export interface AuditedNode {
  id: string;
  description: NodeDescription;
  capacity: ResourceSums;
  mostOffered: ResourceSums;
  lost: boolean;
  silent: boolean;
  removed: boolean;
  assigned?: string;
  drain?: 'draining' | 'drained';
  windows?: Windows;
  /** The instances that are drained, or that it has taken out itself. */
  out: DeviceInstances | undefined;
  used: ResourceSums;
  containers: AuditedContainer[];
}

export interface GrantSize {
  /** By device instance, as a node counts. */
  taken: ResourceSums;
  /** Across instances, as a queue counts. */
  across: ResourceSums;
}

export interface AuditedTask {
  record: TaskRecord;
  /** Shared by its containers, unless they get devices. */
  size?: GrantSize;
}

export interface TaskTally {
  /** The lowest `count` that it has had. */
  leastCount: number;
  /** Indexes that will not run again, and those of them that are out of retries. */
  settled: number;
  failed: number;
  /** Each reason and exit code with which an index ran out of retries. */
  exits?: Set<string>;
  /** The position of the last end without success since the last grant, which stops a gang. */
  lossAt: number;
}

export interface AuditedApp {
  /** The position of its submission. */
  seq: number;
  id: string;
  user: string;
  /** From the root down to its leaf. */
  queues: string[];
  priority: number;
  submittedAtMs: number;
  lifetime: number | undefined;
  reservation: string | undefined;
  open: boolean;
  /** By task. The audit of ends keeps them. */
  tallies?: Map<string, TaskTally>;
  master?: string;
  tasks: Map<string, AuditedTask>;
  ended: boolean;
  containers: AuditedContainer[];
}

export interface AuditedContainer {
  /** The position of its grant. */
  seq: number;
  /** As it was at the grant, but for a later `maxRuntime`. */
  task: TaskRecord;
  startedAtMs: number;
  /** The reason for which it was told to stop. */
  stoppedAs: EndReason | undefined;
  app: AuditedApp;
  node: AuditedNode;
  size: GrantSize;
  /** What it asked of its instances, if more is implied by that. */
  asked: ResourceSums | undefined;
  /** In the lists of its app and its node. Sets would hash every container four times. */
  placeInApp: number;
  placeOnNode: number;
}

/** Removes an entry in constant time, by moving the list's last entry into its place. */
export function unlist(
  list: AuditedContainer[],
  container: AuditedContainer,
  place: 'placeInApp' | 'placeOnNode',
): void {
  const last = list.pop()!;
  if (last === container) return;
  last[place] = container[place];
  list[last[place]] = last;
}

export const partitionOf = (node: AuditedNode): string => node.assigned ?? node.description.partition ?? '';
export const isRunning = (node: AuditedNode): boolean =>
  !node.lost && node.description.healthy && !node.drain;

export function add(total: ResourceSums, amounts: ResourceSums, sign: 1 | -1): void {
  for (const [key, amount] of amounts) total.set(key, (total.get(key) ?? 0) + sign * amount);
}
