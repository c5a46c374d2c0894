import type { PreemptionClaim } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type {
  App,
  Hold,
  Node,
  Partition,
  Queue,
  QueueAccount,
  Task,
  UserAccount,
} from '#core/cluster/entities';
import type { ReservedRoom } from '#core/cluster/reservations';
import { runsOf } from '#core/cluster/runs';
import type { Watcher } from '#core/cluster/watcher';
import { HoldTracker } from './holds/hold-tracker';
import { nextLapsedUnderLimits, stallsAtMs } from './holds/limit-holds';
import { ReservedRoomTracker } from './holds/reserved-room-tracker';
import { AskOrder } from './order';
import { AskIndexes } from './pending/ask-indexes';
import { IndexedSettings } from './pending/indexed-settings';
import { IndexedTasks } from './pending/indexed-tasks';
import type { PendingAskIndex } from './pending/pending-ask-index';
import type { QueueWalk } from './pending/queue-walk';
import { holdsGoByNodes } from './rules/holding';
import { isRankedByDemand } from './rules/queue-order';
import type { SchedulingStep } from './step';
import { type PlacementIndexes, StepChooser } from './step-chooser';

/**
 * Chooses which ask goes next, and on which node. It is only an index: the answer follows from the state and the
 * time alone, so a new placer gives the same. Add it to the state's watchers.
 */
export class Placer implements Watcher, PlacementIndexes {
  nowMs: number;
  holdTracker: HoldTracker;
  private readonly indexes: AskIndexes;
  private tasks: IndexedTasks;
  private settings: IndexedSettings | undefined;
  private readonly roomTracker: ReservedRoomTracker;
  private readonly chooser: StepChooser;
  /** For the present step alone. */
  private readonly orders = new Map<Partition, AskOrder>();
  /** Apps whose holds have changed. Their tasks are indexed again once, however many holds a step has placed. */
  private readonly holders = new Set<App>();
  /** Likewise, apps whose use or demand has changed. */
  private readonly reranked = new Set<App>();
  private stale = true;
  private nodesChanged = false;
  /** Set when a search found nothing. That stays true until the next event, or until `untilMs`. */
  private settled: { seq: number; untilMs: number } | undefined;

  /**
   * Only the nodes that pass `isEligible` are given anything. The YARN oracle uses this to offer one node at a
   * time.
   */
  constructor(
    private readonly state: Cluster,
    private readonly isEligible: (node: Node) => boolean = () => true,
  ) {
    this.nowMs = state.atMs;
    this.indexes = new AskIndexes(state, isEligible);
    this.tasks = new IndexedTasks(state, this.indexes);
    this.holdTracker = new HoldTracker(state, isEligible, this.orderIn);
    this.roomTracker = new ReservedRoomTracker(state, isEligible);
    this.chooser = new StepChooser(state, this);
  }

  get walks(): readonly QueueWalk[] {
    return this.indexes.walks;
  }

  get own(): ReadonlyMap<Partition, PendingAskIndex> {
    return this.indexes.own;
  }

  /** When the answer may next change without an event. Valid once `next` has returned nothing. */
  get nextAtMs(): number {
    return this.settled?.untilMs ?? 0;
  }

  next(nowMs = this.nowMs): SchedulingStep | undefined {
    const { state, settled } = this;
    this.nowMs = Math.max(nowMs, state.atMs);
    if (settled?.seq === state.seq && this.nowMs < settled.untilMs) return undefined;
    this.settled = undefined;
    this.catchUp();
    if (this.orders.size > 0) this.orders.clear();
    const reserved = this.roomTracker.next(this.nowMs);
    if (reserved) return reserved;
    const step = this.chooser.inOrder() ?? this.stepOnHeldRoom();
    return step && (this.chooser.holdBefore(step) ?? step);
  }

  /** The hold under a limit that an ask must get before room is claimed for a task behind it. */
  limitHoldAheadOf(task: Task, nowMs: number): SchedulingStep | undefined {
    this.nowMs = Math.max(nowMs, this.state.atMs);
    this.catchUp();
    this.orders.clear();
    return this.chooser.holdBeforeClaim(task);
  }

  configured(change: 'settings' | 'shapes'): void {
    if (change === 'shapes' || this.indexes.anyOrphaned) this.stale = true;
    if (this.stale) return;
    const settings = new IndexedSettings(this.state);
    const leaves = settings.leavesChangedSince(this.settings!);
    this.settings = settings;
    this.stale = !leaves;
    if (!leaves) return;
    for (const { askIndex } of this.walks) askIndex.configured();
    if (leaves.size > 0) this.tasks.reindexApps(({ queue }) => leaves.has(queue!), this.nowMs);
    this.checkKeptRoomAgain();
  }

  budgetChanged(queue: Queue, user: string | undefined): void {
    if (this.stale) return;
    for (const { askIndex } of this.walks) askIndex.budgetChanged(queue, user);
    this.holdTracker.limitsChanged();
    this.roomTracker.wake();
  }

  nodeChanged(node: Node, partition: Partition): void {
    this.nodesChanged = true;
    this.holdTracker.limitsChanged();
    this.roomTracker.wake();
    if (!this.indexes.nodeChanged(node, partition)) this.stale = true;
  }

  charged(app: App, node: Node, { leaf }: UserAccount, sign: 1 | -1): void {
    if (this.stale) return this.indexes.updatePools(node);
    this.roomChanged(node, leaf, sign);
    const { order, userLimit, userCaps } = leaf.queue.settings;
    if (sign < 0 && userCaps.length > 0) for (const { askIndex } of this.walks) askIndex.userFreed(app.user);
    if (userLimit) this.holdTracker.limitsChanged();
    if (order !== 'fifo') this.reranked.add(app);
  }

  reserved({ node, leaf }: ReservedRoom, sign: 1 | -1): void {
    if (this.stale) this.indexes.updatePools(node);
    else this.roomChanged(node, leaf, sign);
  }

  reservationChanged(): void {
    this.roomTracker.wake();
  }

  /** Once a claim's victims have ended or been spared, its holds may pass the others on their nodes. */
  claimChanged({ holds }: PreemptionClaim): void {
    if (!this.stale) for (const { node } of runsOf(holds)) this.holdTracker.roomGained(node);
  }

  activityChanged(leaf: Queue): void {
    if (this.stale || !leaf.settings.userLimit) return;
    this.indexes.touch(leaf);
    this.holdTracker.limitsChanged();
  }

  appChanged(_app: App, from: Queue): void {
    if (!this.stale && isRankedByDemand(this.state, from)) this.indexes.touch(from);
  }

  holdChanged(hold: Hold, sign: 1 | -1): void {
    if (this.stale) return;
    if (sign > 0) {
      this.holdTracker.roomGained(hold.node);
      this.own.get(hold.node.partition)?.fits.roomChanged(hold.node, true);
    }
    for (const { askIndex } of this.walks) askIndex.holdsChanged();
    this.holders.add(hold.task.app);
  }

  limitHoldChanged(task: Task): void {
    if (!this.stale) this.tasks.reindex(task, this.nowMs);
  }

  taskChanged(task: Task): void {
    if (this.stale) return;
    const { app } = task;
    const settings = app.queue?.settings;
    if (app.reservation) this.roomTracker.wake();
    if (app.queue && isRankedByDemand(this.state, app.queue)) this.indexes.touch(app.queue);
    if (settings?.sizeBasedWeight) this.reranked.add(app);
    if (!this.tasks.isUpToDate(task)) this.tasks.reindex(task, this.nowMs);
  }

  private roomChanged(node: Node, leaf: QueueAccount, sign: 1 | -1): void {
    this.indexes.charged(node, leaf, sign);
    if (sign > 0) return;
    this.holdTracker.roomGained(node);
    this.holdTracker.limitsChanged();
    this.roomTracker.wake();
  }

  readonly orderIn = (partition: Partition): AskOrder => {
    let order = this.orders.get(partition);
    if (!order) this.orders.set(partition, (order = new AskOrder(this.state, partition, this.nowMs)));
    return order;
  };

  /**
   * Ends lapsed holds, places second ones, or backfills. These searches are costly, so they run only when nothing else
   * can be placed.
   */
  private stepOnHeldRoom(): SchedulingStep | undefined {
    const { state, holdTracker, nowMs } = this;
    const step =
      nextLapsedUnderLimits(state, ({ account }) => this.indexes.ownIn(account!.leaf.partition), nowMs) ??
      (state.holds.size + state.reservedRooms.size > 0
        ? (holdTracker.lapses.nextLapsed(nowMs) ?? this.chooser.onKeptRoom())
        : undefined);
    if (step) return step;
    let untilMs = Math.min(
      this.tasks.nextPhaseChangeMs,
      this.roomTracker.nextAtMs,
      holdTracker.lapses.nextStallMs,
    );
    for (const hold of state.limitHolds.values()) untilMs = Math.min(untilMs, stallsAtMs(state, hold));
    this.settled = { seq: state.seq, untilMs };
    return undefined;
  }

  private catchUp(): void {
    if (this.stale) this.rebuild();
    const { state, tasks, holders, reranked, nowMs } = this;
    if (this.nodesChanged) tasks.followWindows(nowMs);
    if (holders.size > 0) {
      for (const app of holders) for (const task of app.tasks) tasks.reindex(task, nowMs);
      holders.clear();
    }
    if (reranked.size > 0) {
      for (const app of reranked) tasks.rerank(app);
      reranked.clear();
    }
    if (tasks.nextPhaseChangeMs <= nowMs) {
      tasks.changePhases(nowMs);
      this.roomTracker.wake();
    }
    if (!this.nodesChanged) return;
    this.nodesChanged = false;
    for (const { askIndex } of this.walks) askIndex.clusterChanged();
    if (holdsGoByNodes(state)) tasks.reindexAll(nowMs);
  }

  private rebuild(): void {
    const { state } = this;
    this.stale = this.nodesChanged = false;
    this.holders.clear();
    this.reranked.clear();
    this.checkKeptRoomAgain();
    this.settings = new IndexedSettings(state);
    this.indexes.clear();
    this.tasks = new IndexedTasks(state, this.indexes);
    this.tasks.reindexApps(() => true, this.nowMs);
  }

  private checkKeptRoomAgain(): void {
    this.holdTracker = new HoldTracker(this.state, this.isEligible, this.orderIn);
    this.roomTracker.wake();
  }
}
