import type { Gate } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Node, Queue, Task, UserAccount } from '#core/cluster/entities';
import type { Watcher } from '#core/cluster/watcher';
import { type Rank, precedes } from '#core/collections/rank';
import { RankedList } from '#core/collections/ranked-list';
import { hasBudgets } from './rules/budget';
import { masterLimitOnAdmission } from './rules/master-limit';
import { queueAtParallelLimit, userAtParallelLimit } from './rules/parallel-limit';
import { quotaAtGate } from './rules/quota';

type LimitGate = Exclude<Gate, 'dependency'>;

interface Waiter {
  app: App;
  gate: LimitGate;
  leaf: Queue;
  rank: Rank;
}

/** The apps that wait at one gate, by leaf. */
class AdmissionGate {
  private readonly waitersByLeaf = new Map<Queue, RankedList<Waiter>>();
  /**
   * The leaves to check. A leaf is dropped when none of its apps may pass, and added again when that may have
   * changed.
   */
  private readonly open = new Set<Queue>();
  private reopenAll = false;

  constructor(private readonly firstAdmissible: (leaf: Queue, waiters: Waiter[]) => Waiter | undefined) {}

  add(waiter: Waiter): void {
    const waiting = this.waitersByLeaf.get(waiter.leaf) ?? new RankedList<Waiter>(({ rank }) => rank);
    this.waitersByLeaf.set(waiter.leaf, waiting);
    waiting.add(waiter);
    this.open.add(waiter.leaf);
  }

  remove(waiter: Waiter): void {
    const waiting = this.waitersByLeaf.get(waiter.leaf)!;
    waiting.remove(waiter);
    if (waiting.items.length > 0) return;
    this.waitersByLeaf.delete(waiter.leaf);
    this.open.delete(waiter.leaf);
  }

  reopen(leaf?: Queue): void {
    if (!leaf) this.reopenAll = true;
    else if (this.waitersByLeaf.has(leaf)) this.open.add(leaf);
  }

  next(): App | undefined {
    if (this.waitersByLeaf.size === 0) return undefined;
    if (this.reopenAll) for (const leaf of this.waitersByLeaf.keys()) this.open.add(leaf);
    this.reopenAll = false;
    let first: Waiter | undefined;
    for (const leaf of this.open) {
      const waiter = this.firstAdmissible(leaf, this.waitersByLeaf.get(leaf)!.items);
      if (!waiter) this.open.delete(leaf);
      else if (!first || precedes(waiter.rank, first.rank)) first = waiter;
    }
    return first?.app;
  }
}

/**
 * Chooses the next app to admit: the oldest at the limits on parallel apps, and the one of highest priority at the
 * master limit. An app that may not pass does not block those behind it.
 */
export class Admission implements Watcher {
  private readonly waiters = new Map<App, Waiter>();
  private readonly gates: Record<LimitGate, AdmissionGate>;

  constructor(private readonly state: Cluster) {
    this.gates = {
      'app-limit': new AdmissionGate((leaf, waiters) =>
        queueAtParallelLimit(leaf)
          ? undefined
          : waiters.find(({ app }) => !userAtParallelLimit(state, app) && !quotaAtGate(state, app)),
      ),
      'master-limit': new AdmissionGate((_, waiters) => this.firstMaster(waiters)),
    };
    for (const app of state.apps.values()) if (app.gate && app.queue) this.appChanged(app, app.queue);
  }

  next(): App | undefined {
    if (this.waiters.size === 0) return undefined;
    return this.gates['app-limit'].next() ?? this.gates['master-limit'].next();
  }

  appChanged(app: App, from: Queue): void {
    const before = this.waiters.get(app);
    if (before) this.gates[before.gate].remove(before);
    this.waiters.delete(app);
    const { gate, queue: leaf } = app;
    if (gate && gate !== 'dependency' && leaf && app.endedAtMs === undefined) {
      const waiter = { app, gate, leaf, rank: [gate === 'master-limit' ? -app.priority : 0, app.seq] };
      this.waiters.set(app, waiter);
      this.gates[gate].add(waiter);
    }
    if (app.endedAtMs !== undefined || leaf !== from) this.configured();
    else this.activityChanged(from);
  }

  configured(): void {
    for (const gate of Object.values(this.gates)) gate.reopen();
  }

  budgetChanged(): void {
    this.configured();
  }

  taskChanged({ app }: Task): void {
    if (app.gate === 'app-limit' && app.queue && hasBudgets(app.queue))
      this.gates['app-limit'].reopen(app.queue);
  }

  nodeChanged(): void {
    // The sizes of the cards decide whether an ask uses a resource that is spent.
    if (this.state.budgets.marks.size > 0) this.gates['app-limit'].reopen();
    this.gates['master-limit'].reopen();
  }

  activityChanged(leaf: Queue): void {
    this.gates['master-limit'].reopen(leaf);
  }

  /** The master limit is a part of what a queue could grow to, which depends on what other queues use. */
  charged(_app: App, _node: Node, _account: UserAccount, sign: 1 | -1): void {
    // A grant can raise a limit only by changing which resource is dominant, and so never if only memory counts.
    if (sign < 0 || !this.state.calculator.memoryOnly) this.gates['master-limit'].reopen();
  }

  /** Once a master is blocked, others of the same size under the same limit are skipped without a check. */
  private firstMaster(waiters: Waiter[]): Waiter | undefined {
    const blocked = new Map<object, Set<string>>();
    return waiters.find(({ app }) => {
      const { account, shape } = app.master!;
      if (blocked.get(account!)?.has(shape.key) || blocked.get(account!.leaf)?.has(shape.key)) return false;
      const quota = quotaAtGate(this.state, app);
      const over = quota ? undefined : masterLimitOnAdmission(this.state, app);
      if (!quota && !over) return true;
      const whose = quota || over?.of === 'user' ? account! : account!.leaf;
      blocked.set(whose, (blocked.get(whose) ?? new Set<string>()).add(shape.key));
      return false;
    });
  }
}
