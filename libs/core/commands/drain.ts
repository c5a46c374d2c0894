import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Container, Drain, Node } from '#core/cluster/entities';
import type { Watcher } from '#core/cluster/watcher';
import { DeadlineQueue } from '#core/collections/deadline-queue';
import { endAppsIfDone } from './end-app';
import { stopContainer } from './end-container';
import { containersPerStep } from './leftovers';
import { MaintenanceDeadlines } from './maintenance-steps';
import { endContainersOn, endStranded } from './manage-node';
import { firstOf } from './steps';

/**
 * Starts and ends maintenance, ends each drain once its node is empty, and stops what still runs when its time is up.
 * Add it to the state's watchers.
 */
export class Drains implements Watcher {
  private readonly due = new DeadlineQueue<Node>();
  /** Of drains whose time is up: the containers that are yet to be told to stop, newest first. */
  private readonly toStop = new WeakMap<Drain, Container[]>();
  private readonly maintenance: MaintenanceDeadlines;

  constructor(private readonly state: Cluster) {
    this.maintenance = new MaintenanceDeadlines(state);
    for (const node of state.nodes.values()) this.nodeChanged(node);
  }

  get nextAtMs(): number {
    return Math.min(this.due.nextAtMs, this.maintenance.nextAtMs);
  }

  nodeChanged(node: Node): void {
    this.maintenance.nodeChanged(node);
    const atMs = this.dueAtMs(node);
    if (atMs === undefined) this.due.remove(node);
    else this.due.set(node, atMs, [node.seq, 0]);
  }

  /** False if nothing is due. */
  takeStep(draft: Draft): boolean {
    if (this.maintenance.takeStep(draft)) return true;
    const node = this.due.takeDue(draft.nowMs);
    if (!node) return false;
    const drain = node.drain!;
    if (drain.removedBy !== undefined) {
      endContainersOn(draft, node, { cause: drain.seq }, containersPerStep);
      if (node.containers.size === 0)
        draft.emit({ type: 'node.removed', by: drain.removedBy, node: node.id });
    } else if (this.stopsProcesses(node, drain)) {
      // Processes keep their room, and their next attempts wait, until the node confirms that they are gone.
      const some = this.toStop.get(drain)!.splice(-containersPerStep).reverse();
      for (const container of some)
        stopContainer(draft, container, { reason: 'node-lost' }, { cause: drain.seq });
      endAppsIfDone(draft, some);
    } else {
      draft.emit({ type: 'node.drained', cause: drain.seq, node: node.id });
      endStranded(draft, node);
    }
    this.nodeChanged(node);
    return true;
  }

  private dueAtMs(node: Node): number | undefined {
    const { drain, state, containers, id } = node;
    if (!drain || this.state.nodes.get(id) !== node) return undefined;
    if (drain.removedBy !== undefined) return 0;
    if (state !== 'draining') return undefined;
    if (containers.size === 0) return 0;
    return this.toStop.get(drain)?.length === 0 ? undefined : drain.untilMs;
  }

  private stopsProcesses({ containers }: Node, drain: Drain): boolean {
    if (this.toStop.has(drain)) return containers.size > 0;
    if (firstOf(containers, 1, ({ task }) => task.record.command === true).length === 0) return false;
    this.toStop.set(drain, [...containers].reverse());
    return true;
  }
}
