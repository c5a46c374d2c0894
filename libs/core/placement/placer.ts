import { accountOf } from '#core/cluster/accounts';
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
import { Heap, type HeapItem } from '#core/collections/heap';
import { isAsking } from './diagnosis';
import { copiesOf } from './gangs';
import { HoldTracker } from './holds/hold-tracker';
import { nextLapsedUnderLimits, stallsAtMs } from './holds/limit-holds';
import { ReservedRoomTracker } from './holds/reserved-room-tracker';
import { AskOrder } from './order';
import { PendingAskIndex } from './pending/pending-ask-index';
import { QueueWalk } from './pending/queue-walk';
import { SparePools } from './pending/spare-pools';
import { holdsFromMs, mayHoldMore, mayHoldUnderLimits, strictFromMs } from './rules/holding';
import { rangeOf } from './rules/locality';
import { outlastsMoreAtMs } from './rules/maintenance';
import { closesNodes } from './rules/one-per-node';
import { isRankedByDemand } from './rules/queue-order';
import type { SchedulingStep } from './step';
import { type PlacementIndexes, StepChooser } from './step-chooser';

/** The indexes that a task is in, and the values by which to tell that it must be indexed again. */
interface Entry extends HeapItem {
  task: Task;
  /** When its locality range widens, it may begin to hold, or it could outlast one more maintenance window. */
  changesAtMs: number;
  askIndexes: PendingAskIndex[];
  setAt: number;
  maxRuntime: number | undefined;
  account: UserAccount;
  priority: number;
  copies: number;
  hadLimitHolds: boolean;
  closesNodes: boolean;
}

/** Ties are left unbroken, so that a burst of submissions costs no sifting. All that are due are taken together. */
const changesSooner = (a: Entry, b: Entry): boolean => a.changesAtMs < b.changesAtMs;

/**
 * Chooses which ask goes next, and on which node. It is only an index: the answer follows from the state and the
 * time alone, so a new placer gives the same. Add it to the state's watchers.
 */
export class Placer implements Watcher, PlacementIndexes {
  nowMs: number;
  /**
   * One for each partition's own asks, by partition name, and then one for the borrowers in each shared partition.
   */
  walks: QueueWalk[] = [];
  readonly own = new Map<Partition, PendingAskIndex>();
  private readonly lending = new Map<Partition, PendingAskIndex>();
  private readonly entries = new Map<Task, Entry>();
  private phaseChanges = new Heap(changesSooner);
  holdTracker: HoldTracker;
  private readonly sparePools = new SparePools();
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
  /** The starts of maintenance windows by which the tasks were indexed. */
  private windowsMs: readonly number[] = [];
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
    this.holdTracker = new HoldTracker(state, isEligible, this.orderIn);
    this.roomTracker = new ReservedRoomTracker(state, isEligible);
    this.chooser = new StepChooser(state, this);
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

  configured(): void {
    this.stale = true;
  }

  /** It changes who is stopped, and the order. That is rare, so everything is indexed anew. */
  budgetChanged(): void {
    this.stale = true;
  }

  nodeChanged(node: Node, partition: Partition): void {
    this.nodesChanged = true;
    for (const { askIndex } of this.walks) askIndex.racksChanged();
    this.holdTracker.limitsChanged();
    this.roomTracker.wake();
    this.sparePools.nodeChanged(node, partition);
    this.own.get(partition)?.nodeChanged(node);
    const lending = this.lending.get(partition);
    if (lending) lending.nodeChanged(node);
    else if (this.state.config.sharedPartitions.includes(partition.name)) this.stale = true;
  }

  charged(app: App, node: Node, { leaf }: UserAccount, sign: 1 | -1): void {
    if (this.stale) return this.roomChangedWhileStale(node);
    this.roomChanged(node, leaf, sign);
    const { order, userLimit, userCaps } = leaf.queue.settings;
    if (sign < 0 && userCaps.length > 0) for (const { askIndex } of this.walks) askIndex.userFreed(app.user);
    if (userLimit) this.holdTracker.limitsChanged();
    if (order !== 'fifo') this.reranked.add(app);
  }

  reserved({ node, leaf }: ReservedRoom, sign: 1 | -1): void {
    if (this.stale) this.roomChangedWhileStale(node);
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
    this.touch(leaf);
    this.holdTracker.limitsChanged();
  }

  appChanged(_app: App, from: Queue): void {
    if (!this.stale && isRankedByDemand(this.state, from)) this.touch(from);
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
    if (!this.stale) this.reindex(task);
  }

  taskChanged(task: Task): void {
    if (this.stale) return;
    const { app } = task;
    const settings = app.queue?.settings;
    if (app.reservation) this.roomTracker.wake();
    if (app.queue && isRankedByDemand(this.state, app.queue)) this.touch(app.queue);
    if (settings?.sizeBasedWeight) this.reranked.add(app);
    const entry = this.entries.get(task);
    const same =
      entry?.setAt === task.setAt &&
      entry.maxRuntime === task.record.maxRuntime &&
      entry.account === task.account &&
      entry.priority === app.priority &&
      entry.copies === copiesOf(task) &&
      entry.closesNodes === closesNodes(task) &&
      !entry.hadLimitHolds;
    if (!same || task.holds.length > 0 || !isAsking(task)) this.reindex(task);
  }

  private roomChanged(node: Node, leaf: QueueAccount, sign: 1 | -1): void {
    this.sparePools.roomChanged(node);
    this.own.get(leaf.partition)?.charged(node, leaf, sign);
    if (this.lending.size > 0) this.lending.get(leaf.partition)?.charged(node, leaf, sign);
    if (sign > 0) return;
    this.holdTracker.roomGained(node);
    this.holdTracker.limitsChanged();
    this.roomTracker.wake();
  }

  /** The pools of nodes outlast a rebuild, so they must miss no change. */
  private roomChangedWhileStale(node: Node): void {
    this.sparePools.roomChanged(node);
    for (const askIndexes of [this.own, this.lending])
      askIndexes.get(node.partition)?.fits.roomChanged(node, false);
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
      nextLapsedUnderLimits(state, ({ account }) => this.askIndexOf(account!.leaf.partition), nowMs) ??
      (state.holds.size + state.reservedRooms.size > 0
        ? (holdTracker.nextLapsed(nowMs) ?? this.chooser.onKeptRoom())
        : undefined);
    if (step) return step;
    let untilMs = Math.min(this.nextPhaseChangeMs, this.roomTracker.nextAtMs, holdTracker.nextStallMs);
    for (const hold of state.limitHolds.values()) untilMs = Math.min(untilMs, stallsAtMs(state, hold));
    this.settled = { seq: state.seq, untilMs };
    return undefined;
  }

  private get nextPhaseChangeMs(): number {
    return this.phaseChanges.first?.changesAtMs ?? Infinity;
  }

  private changePhases(): void {
    const due: Entry[] = [];
    for (
      let entry = this.phaseChanges.first;
      entry && entry.changesAtMs <= this.nowMs;
      entry = this.phaseChanges.first
    ) {
      this.phaseChanges.remove(entry);
      due.push(entry);
    }
    due.sort(
      (a, b) =>
        a.changesAtMs - b.changesAtMs || a.task.app.seq - b.task.app.seq || a.task.ordinal - b.task.ordinal,
    );
    for (const { task } of due) this.reindex(task);
    this.roomTracker.wake();
  }

  private catchUp(): void {
    const { state } = this;
    if (this.stale || (this.nodesChanged && this.windowsMs !== state.maintenance.startsMs)) this.rebuild();
    if (this.holders.size > 0) {
      for (const { tasks } of this.holders) for (const task of tasks) this.reindex(task);
      this.holders.clear();
    }
    if (this.reranked.size > 0) this.rerank();
    if (this.nextPhaseChangeMs <= this.nowMs) this.changePhases();
    if (!this.nodesChanged) return;
    this.nodesChanged = false;
    for (const { askIndex } of this.walks) askIndex.clusterChanged();
    // With `holds.perApp` as a percent, the number of nodes decides how many an app may hold.
    if (typeof state.config.holds.perApp !== 'number')
      for (const task of [...this.entries.keys()]) this.reindex(task);
  }

  /** Removes a task from its indexes, and adds it to those of the partitions where it now asks. */
  private reindex(task: Task): void {
    const { state, nowMs } = this;
    const entry = this.entries.get(task);
    if (entry) {
      for (const askIndex of entry.askIndexes) askIndex.remove(task);
      this.entries.delete(task);
      this.phaseChanges.remove(entry);
    }
    if (!isAsking(task)) return;
    const { app, setAt } = task;
    const account = task.account!;
    const askIndexes = [this.askIndexOf(account.leaf.partition)];
    if (account.leaf.partition.name === '' && task !== app.master && this.lending.size > 0)
      askIndexes.push(...this.lending.values());
    const { range, untilMs } = rangeOf(state.config, task, nowMs);
    const mayHoldAtMs = holdsFromMs(state, task);
    const strictAtMs = strictFromMs(state, task);
    const hasWaited = mayHoldAtMs <= nowMs;
    const isStrict = strictAtMs <= nowMs;
    for (const askIndex of askIndexes) {
      const { partition, borrowing } = askIndex;
      askIndex.add(task, {
        range,
        atMs: nowMs,
        isStrict,
        mayHold: hasWaited && mayHoldMore(state, task, partition),
        mayHoldLimit: hasWaited && isStrict && !borrowing && mayHoldUnderLimits(state, task, partition),
      });
    }
    const added: Entry = {
      task,
      changesAtMs: Math.min(
        untilMs,
        hasWaited ? Infinity : mayHoldAtMs,
        isStrict ? Infinity : strictAtMs,
        outlastsMoreAtMs(state, task, nowMs),
      ),
      heapIndex: -1,
      askIndexes,
      setAt,
      maxRuntime: task.record.maxRuntime,
      account,
      priority: app.priority,
      copies: copiesOf(task),
      hadLimitHolds: task.limitHolds !== undefined,
      closesNodes: closesNodes(task),
    };
    this.entries.set(task, added);
    if (added.changesAtMs < Infinity) this.phaseChanges.put(added);
  }

  private rerank(): void {
    for (const { tasks } of this.reranked)
      for (const task of tasks)
        for (const askIndex of this.entries.get(task)?.askIndexes ?? []) askIndex.rerank(task);
    this.reranked.clear();
  }

  private touch(leaf: Queue): void {
    for (const { askIndex } of this.walks) askIndex.touch(accountOf(askIndex.partition, leaf));
  }

  private rebuild(): void {
    const { state } = this;
    for (const { askIndex } of this.walks) this.sparePools.put(askIndex.partition, askIndex.fits.pool);
    this.stale = this.nodesChanged = false;
    for (const index of [this.own, this.lending, this.entries, this.holders, this.reranked]) index.clear();
    this.windowsMs = state.maintenance.startsMs;
    this.walks = [];
    this.phaseChanges = new Heap(changesSooner);
    this.holdTracker = new HoldTracker(state, this.isEligible, this.orderIn);
    this.roomTracker.wake();
    for (const name of state.config.sharedPartitions) {
      const partition = state.partitions.get(name);
      if (partition && name !== '') this.open(this.lending, partition);
    }
    for (const app of state.apps.values())
      if (app.pending > 0) for (const task of app.tasks) this.reindex(task);
  }

  private askIndexOf(partition: Partition): PendingAskIndex {
    return this.own.get(partition) ?? this.open(this.own, partition);
  }

  private open(askIndexes: Map<Partition, PendingAskIndex>, partition: Partition): PendingAskIndex {
    const askIndex = new PendingAskIndex(this.state, partition, askIndexes === this.lending, this.isEligible);
    askIndex.fits.pool = this.sparePools.take(partition);
    askIndexes.set(partition, askIndex);
    for (const known of this.own.keys()) if (known.references === 0) this.own.delete(known);
    const keyOf = ({
      askIndex: {
        borrowing,
        partition: { name },
      },
    }: QueueWalk): string => `${Number(borrowing)}${name}`;
    this.walks = [...this.walks, new QueueWalk(askIndex)]
      .filter((walk) => walk.askIndex.partition.references > 0)
      .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
    return askIndex;
  }
}
