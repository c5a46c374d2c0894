import { subjects } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Container } from '#core/cluster/entities';
import { dueForRetirement } from '#core/cluster/evolve/retirement';
import type { Watcher } from '#core/cluster/watcher';
import { SchedulingCycle } from '#core/commands/cycle';
import { raiseEpoch } from '#core/commands/raise-epoch';
import { retirementDueAtMs, retirementThrough } from '#core/commands/retention';
import { appView } from '#core/views/apps';
import { containerView } from '#core/views/containers';
import type { BackgroundTask } from '#runtime/replica/background-task';
import { heapBytes } from '#runtime/replica/heap';
import type { Bus } from '#runtime/replica/ports';
import type { Replica } from '#runtime/replica/replica';
import type { Transaction } from '#runtime/replica/transaction';

const maxOverdueContainers = 1_000_000;
const maxArchivedBytes = 1024 * 1024;

/** Lowers a position until the texts of the apps that retire with it are few enough for one commit. */
function withinBytes(state: Cluster, through: number): number {
  let bytes = 0;
  for (const { submission, message = '', changed } of dueForRetirement(state, through).apps) {
    bytes += message.length + (submission.name?.length ?? 0) + (submission.tags?.join().length ?? 0);
    bytes += submission.after?.join().length ?? 0;
    if (bytes > maxArchivedBytes) return changed;
  }
  return through;
}

/** Moves apps and containers that ended long enough ago from memory to the archive. */
function retire(transaction: Transaction): void {
  const { state } = transaction;
  const due = retirementThrough(state, transaction.nowMs, heapBytes);
  if (due === undefined) return;
  // What has changed stays in memory until the observers of its commit have seen it.
  const through = withinBytes(state, Math.min(due, transaction.observedSeq));
  const { apps, containers } = dueForRetirement(state, through);
  if (apps.length + containers.length === 0) return;
  transaction.archive(
    apps.map((app) => ({ app: appView(state, app), fingerprint: app.submission.fingerprint })),
    containers.map((container) => containerView(state, container)),
  );
  transaction.emit({ type: 'history.retired', cause: through });
}

/** The scheduler's work inside the commit loop, over one loaded state. */
export class SchedulingTask implements BackgroundTask, Watcher {
  readonly watchers: Watcher[];
  readonly cycle: SchedulingCycle;
  private readonly toWake = new Set<string>();

  constructor(
    private readonly state: Cluster,
    private readonly replica: Replica,
    private readonly bus: Bus,
    private readonly reporters: ReadonlySet<string>,
  ) {
    this.cycle = new SchedulingCycle(state);
    this.watchers = [...this.cycle.watchers, this];
    // The copy that served before may have died between a commit and its wake-up calls.
    for (const node of state.nodes.values()) if (node.description.agent) this.toWake.add(node.id);
  }

  dueAtMs(): number {
    if (this.replica.lostThrough !== undefined) return 0;
    return Math.min(this.cycle.dueAtMs(), retirementDueAtMs(this.state, heapBytes));
  }

  work(transaction: Transaction): void {
    const { lostThrough } = this.replica;
    // Before any grant, which might else get the id of a lost one that still runs.
    if (lostThrough !== undefined) raiseEpoch(transaction, { cause: this.state.seq, lostThrough });
    this.cycle.work(transaction, () => transaction.full);
    if (this.putsOffRetiring()) return;
    // Last, so that no command of this batch looks for an app that is neither in memory nor archived yet.
    retire(transaction);
  }

  containerChanged({ node, nodeId, reason, state }: Container): void {
    if (state === 'ended' && reason === 'exited') return;
    if (node?.description.agent || this.reporters.has(nodeId)) this.toWake.add(nodeId);
  }

  betweenCommits(): void {
    for (const node of this.toWake) this.bus.publish(subjects.wake(node), '{}');
    this.toWake.clear();
  }

  /** Archiving a container costs more than ending it, and others are waiting for the room of those left to end. */
  private putsOffRetiring(): boolean {
    const { endedContainers, config } = this.state;
    const overdue = endedContainers.length - config.retention.containers;
    return this.cycle.leftovers.nextAtMs === 0 && overdue < maxOverdueContainers;
  }
}
