import type { DeviceInstances, MaintenanceEnded } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Node } from '#core/cluster/entities';
import { type MaintenanceWindow, hasStarted, startMsOf } from '#core/cluster/maintenance';
import { DeadlineQueue } from '#core/collections/deadline-queue';

/** A planned window may bring the timeout of an earlier drain forward. One that starts at once sets it, as a drain does. */
function drainFor(draft: Draft, { id, drain }: Node, { seq, by, startMs, timeout }: MaintenanceWindow): void {
  const order = { type: 'node.draining', by, node: id, window: seq } as const;
  if (!drain) return void draft.emit({ ...order, timeout });
  if (drain.done || drain.removedBy !== undefined || timeout === undefined) return;
  const seconds = startMs === undefined ? timeout : timeout + Math.ceil((draft.nowMs - drain.sinceMs) / 1000);
  const [untilMs, beforeMs] = [drain.sinceMs + seconds * 1000, drain.untilMs ?? Infinity];
  if (startMs === undefined ? untilMs !== beforeMs : untilMs < beforeMs)
    draft.emit({ ...order, timeout: seconds });
}

export function startWindow(draft: Draft, node: Node, window: MaintenanceWindow): void {
  draft.emit({ type: 'maintenance.started', cause: window.seq, node: node.id });
  if (!window.devices) drainFor(draft, node, window);
}

/** Ends a window, or its part on some `devices`. The node comes back unless another window or an admin keeps it drained. */
export function endWindow(
  draft: Draft,
  node: Node,
  window: MaintenanceWindow,
  {
    reason,
    by,
    devices = window.devices,
  }: { reason: MaintenanceEnded['reason']; by?: string; devices?: DeviceInstances },
): void {
  const { seq, startMs } = window;
  const origin = by === undefined ? { cause: seq } : { by };
  draft.emit({ type: 'maintenance.ended', ...origin, node: node.id, window: seq, reason, startMs, devices });
  if (devices || !node.drain?.planned) return;
  if (!node.maintenance?.some((other) => hasStarted(other) && !other.devices))
    draft.emit({ type: 'node.revived', by: by ?? window.by, node: node.id, window: seq });
}

const dueAtMs = (window: MaintenanceWindow): number =>
  hasStarted(window) ? (window.untilMs ?? Infinity) : startMsOf(window);

/** Starts and ends maintenance windows on time. */
export class MaintenanceDeadlines {
  private readonly due = new DeadlineQueue<Node>();

  constructor(private readonly state: Cluster) {}

  get nextAtMs(): number {
    return this.due.nextAtMs;
  }

  nodeChanged(node: Node): void {
    const windows = this.state.nodes.get(node.id) === node ? node.maintenance : undefined;
    const atMs = windows ? Math.min(...windows.map(dueAtMs)) : Infinity;
    if (atMs === Infinity) this.due.remove(node);
    else this.due.set(node, atMs, [node.seq, 0]);
  }

  /** False if nothing is due. */
  takeStep(draft: Draft): boolean {
    const { nowMs } = draft;
    const node = this.due.takeDue(nowMs);
    if (!node) return false;
    const due = node.maintenance!.filter((window) => dueAtMs(window) <= nowMs);
    // Starts go first, so that a node does not come back between two windows that touch. One that passed while the
    // services were down never starts.
    const starting = due.find((window) => !hasStarted(window) && nowMs < (window.untilMs ?? Infinity));
    if (starting) startWindow(draft, node, starting);
    else endWindow(draft, node, due[0]!, { reason: 'over' });
    this.nodeChanged(node);
    return true;
  }
}
