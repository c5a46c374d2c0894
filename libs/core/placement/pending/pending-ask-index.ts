import { limits } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, Queue, QueueAccount, Task } from '#core/cluster/entities';
import type { ReadonlyVector } from '#core/resources/vector';
import { HeldNodes } from '../holds/held-nodes';
import { taskRank } from '../rules/app-order';
import { overMax } from '../rules/queue-max';
import { queueRank } from '../rules/queue-order';
import { hasQuotas, quotaAgainst } from '../rules/quota';
import { baseUserLimit, overUserLimit, weighted } from '../rules/user-limit';
import type { AskPhase, FitClass } from './fit-class';
import { FitClasses } from './fit-classes';
import { type AskGroup, type PendingAsk, QueueAsks, newGroup } from './queue-asks';

/**
 * The pending asks that one partition may serve, in the order of service: its own or, if `borrowing`, those for the
 * default partition. A blocked group is parked in a set for its cause, so that walks skip it until an event that
 * can lift that cause.
 */
export class PendingAskIndex {
  readonly fits: FitClasses;
  readonly asks = new Map<Task, PendingAsk>();
  /** Parked groups that wait for fair shares to change, or for room to be freed anywhere in the partition. */
  readonly atShare = new Set<AskGroup>();
  /** Parked gangs that wait for the nodes to change. */
  readonly oversized = new Set<AskGroup>();
  /** By user, the parked groups that a quota stops. */
  private readonly atQuota = new Map<string, Set<AskGroup>>();
  private top: QueueAsks | undefined;
  private held: HeldNodes | undefined;
  private readonly queues = new Map<QueueAccount, QueueAsks>();
  private readonly dirtyQueues: QueueAsks[] = [];
  private readonly dirtyAsks = new Set<PendingAsk>();
  private totalChanged = true;
  private rankedAtMs = 0;
  private sharesVersion = 0;

  constructor(
    readonly state: Cluster,
    readonly partition: Partition,
    readonly borrowing: boolean,
    readonly isEligible: (node: Node) => boolean,
  ) {
    this.fits = new FitClasses(state, partition, isEligible);
  }

  get root(): QueueAsks {
    return (this.top ??= this.queueAsksOf(accountOf(this.partition, this.state.root)));
  }

  add(task: Task, phase: AskPhase): void {
    const queueAsks = this.queueAsksOf(accountOf(this.partition, task.app.queue!));
    const fit = this.fits.fitOf(task, phase);
    const suffix = (phase.mayHoldLimit ? '#' : phase.isStrict ? '' : '-') + this.groupKeySuffixOf(task);
    const key = suffix ? `${fit.key}|${suffix}` : fit.key;
    let group = queueAsks.groupsByKey.get(key);
    if (!group) {
      queueAsks.groupsByKey.set(key, (group = newGroup(key, queueAsks, fit)));
      this.fits.join(group);
      for (let above = phase.mayHoldLimit ? queueAsks : undefined; above; above = above.parent)
        above.overdue.add(group);
    }
    const ask = {
      task,
      group,
      rank: taskRank(this.state, task, queueAsks.account, this.rankedAtMs),
      heapIndex: -1,
    };
    this.asks.set(task, ask);
    group.asks.put(ask);
    if (group.active) queueAsks.groups.move(group);
    else if (!group.parkedIn) this.activate(group);
  }

  remove(task: Task): void {
    const ask = this.asks.get(task)!;
    const { group } = ask;
    this.asks.delete(task);
    if (this.dirtyAsks.size > 0) this.dirtyAsks.delete(ask);
    if (group.asks.size > 1) {
      group.asks.remove(ask);
      if (group.active) group.queueAsks.groups.move(group);
      return;
    }
    if (group.active) this.deactivate(group);
    group.parkedIn?.delete(group);
    if (group.parkedIn?.size === 0 && this.atQuota.get(task.app.user) === group.parkedIn)
      this.atQuota.delete(task.app.user);
    group.queueAsks.groupsByKey.delete(group.key);
    for (let above: QueueAsks | undefined = group.queueAsks; above?.overdue.delete(group);)
      above = above.parent;
    this.fits.leave(group);
  }

  holdsChanged(): void {
    this.held = undefined;
  }

  heldNodes(): Node[] {
    return (this.held ??= new HeldNodes(this.state, this.partition)).nodes.filter(this.isEligible);
  }

  /** Whether a gang's holds would leave its user within `limits.userHolds`. */
  mayHoldGang(task: Task): boolean {
    if (this.state.holds.size + task.pending <= limits.userHolds) return true;
    return (this.held ??= new HeldNodes(this.state, this.partition)).allowsGang(task);
  }

  overdueUnder(account: QueueAccount): Set<AskGroup> {
    return this.queueAsksOf(account).overdue;
  }

  /** Whether `taskOrder` makes a task wait for an earlier one of its app. */
  isBehindOwnTask({ app, ordinal }: Task): boolean {
    const { state, asks, fits } = this;
    const { taskOrder } = state.config;
    if (taskOrder === 'any' || ordinal === 0) return false;
    return app.tasks.slice(0, ordinal).some((earlier) => {
      const group = asks.get(earlier)?.group;
      if (!group || taskOrder === 'strict') return group !== undefined;
      if (quotaAgainst(state, earlier)) return false;
      return fits.isPossible(group.fit) && !overMax(state, group.queueAsks.account, earlier.shape.vector);
    });
  }

  /** Call when what the task's app uses or wants has changed. */
  rerank(task: Task): void {
    const ask = this.asks.get(task);
    if (ask) this.dirtyAsks.add(ask);
  }

  /** Call when what a leaf uses or wants, or who is active in it, has changed. */
  touch(leaf: QueueAccount): void {
    for (
      let queueAsks: QueueAsks | undefined = this.queueAsksOf(leaf);
      queueAsks && !queueAsks.dirty;
      queueAsks = queueAsks.parent
    ) {
      queueAsks.dirty = true;
      this.dirtyQueues.push(queueAsks);
    }
  }

  nodeChanged(node: Node): void {
    this.fits.nodeChanged(node);
    this.totalChanged = true;
  }

  /** Limits are compared by shares of the whole cluster, so a node in another partition can change them. */
  clusterChanged(): void {
    this.totalChanged = true;
  }

  /** Any queue's rank or limits may have changed. A queue that is gone had no asks. */
  configured(): void {
    const { queues, dirtyQueues, partition } = this;
    for (const account of queues.keys())
      if (partition.accounts.get(account.queue) !== account) queues.delete(account);
    for (const queueAsks of dirtyQueues.splice(0))
      if (queues.has(queueAsks.account)) dirtyQueues.push(queueAsks);
    this.wake(this.atShare);
    this.totalChanged = true;
  }

  /** A budget of a queue has become spent, or is so no longer: that of one user, or of all. */
  budgetChanged({ path }: Queue, user: string | undefined): void {
    const isElsewhere = ({ queueAsks }: AskGroup): boolean =>
      !`${queueAsks.account.queue.path}.`.startsWith(`${path}.`);
    for (const whose of user === undefined ? this.atQuota.keys() : [user])
      this.wakeAtQuota(whose, isElsewhere);
  }

  /** A task also looks in the racks of its `nodes`, which may be in another partition. */
  racksChanged(): void {
    if (this.fits.racksChanged()) this.totalChanged = true;
  }

  charged(node: Node, leaf: QueueAccount, sign: 1 | -1): void {
    this.fits.roomChanged(node, sign < 0);
    this.touch(leaf);
    if (sign > 0) return;
    let queueAsks: QueueAsks | undefined = this.queueAsksOf(leaf);
    this.wake(queueAsks.atUserLimit);
    this.wake(this.atShare);
    for (; queueAsks; queueAsks = queueAsks.parent) this.wake(queueAsks.atMax);
  }

  park(group: AskGroup, place: Set<AskGroup>): void {
    this.deactivate(group);
    group.parkedIn = place.add(group);
  }

  /** Parks a group if a quota stops it. */
  parkAtQuota(group: AskGroup, task: Task): boolean {
    if (!quotaAgainst(this.state, task)) return false;
    const { user } = task.app;
    if (!this.atQuota.has(user)) this.atQuota.set(user, new Set());
    this.park(group, this.atQuota.get(user)!);
    return true;
  }

  /** Call when a user has given back room under a `userMax`, in any partition. */
  userFreed(user: string): void {
    this.wake(this.atShare);
    this.wakeAtQuota(user);
  }

  /** The limit of a user of weight 1 in a leaf that has one. */
  userLimitIn(queueAsks: QueueAsks): ReadonlyVector {
    const { account } = queueAsks;
    return (queueAsks.userLimit ??= baseUserLimit(
      this.state,
      account,
      account.queue.settings.userLimit!,
      this.borrowing,
    ));
  }

  /** Brings every rank up to date, and unparks the groups that may no longer be blocked. Call it before a walk. */
  refresh(nowMs: number): void {
    const { state } = this;
    if (this.totalChanged) {
      this.fits.nodesChanged();
      this.wake(this.oversized);
    }
    if (this.totalChanged || (state.tracksPastUsage && nowMs !== this.rankedAtMs)) this.touchAll();
    this.rankedAtMs = nowMs;
    if (this.sharesVersion !== state.sharesVersion) this.wake(this.atShare);
    this.sharesVersion = state.sharesVersion;
    while (this.dirtyQueues.length > 0) this.refreshQueue(this.dirtyQueues.pop()!);
    if (this.dirtyAsks.size > 0) this.rerankAsks();
    this.fits.refresh(this.reopen);
  }

  private readonly reopen = ({ parked }: FitClass): void => this.wake(parked);

  /**
   * Whatever can block a task besides its leaf and its fit class. Tasks that differ in this must not share a group.
   */
  private groupKeySuffixOf({ app, ordinal, record, limitHolds, pending }: Task): string {
    const { config } = this.state;
    const behindOthers = config.taskOrder !== 'any' && ordinal > Number(app.master !== undefined);
    if (behindOthers || app.holds > 0 || limitHolds) return ` ${app.seq}.${ordinal}`;
    const kind = `${ordinal === 0 && app.master ? '!' : ''}${record.gang ? `x${pending}` : (record.maxRuntime ?? '')}`;
    return app.queue!.settings.userLimit || record.gang || hasQuotas(app.queue!)
      ? `${kind}:${app.user}`
      : kind;
  }

  private touchAll(): void {
    for (const queueAsks of this.queues.values()) {
      const { order, written } = queueAsks.account.queue.settings;
      this.touch(queueAsks.account);
      if (this.totalChanged) for (const parked of [queueAsks.atMax, queueAsks.atUserLimit]) this.wake(parked);
      if (!written.halfLife && !(this.totalChanged && order === 'fair')) continue;
      for (const { asks } of queueAsks.groupsByKey.values())
        for (const ask of asks.values()) this.dirtyAsks.add(ask);
    }
    // What an ask implies changes with the sizes of the cards.
    if (this.totalChanged) for (const user of this.atQuota.keys()) this.userFreed(user);
    this.totalChanged = false;
  }

  private refreshQueue(queueAsks: QueueAsks): void {
    queueAsks.dirty = false;
    const { account } = queueAsks;
    queueRank(this.state, account, this.rankedAtMs, account.used, queueAsks.rank);
    queueAsks.reposition();
    const before = queueAsks.userLimit;
    queueAsks.userLimit = undefined;
    if (account.queue.settings.userLimit && queueAsks.atUserLimit.size > 0)
      this.followUserLimit(queueAsks, before);
  }

  /** The limit moves with most grants in a leaf, but seldom past a parked user. Only the groups that it frees wake. */
  private followUserLimit(queueAsks: QueueAsks, before: ReadonlyVector | undefined): void {
    const { state } = this;
    const { account, atUserLimit } = queueAsks;
    const base = this.userLimitIn(queueAsks);
    if (base.every((units, kind) => units === before?.[kind])) return;
    if (state.config.atLimit === 'wait') return this.wake(atUserLimit);
    this.wake(atUserLimit, ({ asks }) => {
      const { app, holds } = asks.first!.task;
      const queueUser = app.queueUser!;
      return holds.length === 0 && overUserLimit(state, account, queueUser, weighted(state, base, queueUser));
    });
  }

  private rerankAsks(): void {
    for (const ask of this.dirtyAsks) {
      const { task, group } = ask;
      ask.rank = taskRank(this.state, task, group.queueAsks.account, this.rankedAtMs);
      group.asks.put(ask);
      if (group.active) group.queueAsks.groups.move(group);
    }
    this.dirtyAsks.clear();
  }

  private activate(group: AskGroup): void {
    group.active = true;
    this.fits.countActive(group.fit, 1);
    group.queueAsks.add(group);
  }

  private deactivate(group: AskGroup): void {
    group.active = false;
    this.fits.countActive(group.fit, -1);
    group.queueAsks.remove(group);
  }

  private wake(parked: Set<AskGroup>, stays?: (group: AskGroup) => boolean): void {
    if (parked.size === 0) return;
    for (const group of parked) {
      if (stays?.(group)) continue;
      parked.delete(group);
      group.parkedIn = undefined;
      this.activate(group);
    }
  }

  private wakeAtQuota(user: string, stays?: (group: AskGroup) => boolean): void {
    const parked = this.atQuota.get(user);
    if (parked) this.wake(parked, stays);
    if (parked?.size === 0) this.atQuota.delete(user);
  }

  private queueAsksOf(account: QueueAccount): QueueAsks {
    let queueAsks = this.queues.get(account);
    if (!queueAsks) {
      queueAsks = new QueueAsks(account, account.parent && this.queueAsksOf(account.parent));
      this.queues.set(account, queueAsks);
      queueAsks.rank = queueRank(this.state, account, this.rankedAtMs);
      this.touch(account);
    }
    return queueAsks;
  }
}
