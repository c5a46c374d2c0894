import type { BudgetReached, Configuration, RanOut, UsedHours } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, Node, UserAccount } from '#core/cluster/entities';
import type { Watcher } from '#core/cluster/watcher';
import { carryBalance, uncountedSpans } from '#core/commands/opening-balance';
import { budgetPeriodsOf } from '#core/queues/budget-periods';
import { leftOf } from '#core/resources/vector';
import { type ResourceSums, sumsOf } from '../verify/arithmetic/resource-sums';
import { UsageTrail, perHour } from '../verify/arithmetic/usage-trail';

export const hasBudgets = (config: Configuration): boolean => budgetPeriodsOf(config).length > 0;

export function ranOutOf(
  { queue, user, resource, hours, per, untilMs }: BudgetReached,
  atMs: number,
): RanOut {
  const [at, renewsAt] = [new Date(atMs).toISOString(), new Date(untilMs).toISOString()];
  return { queue, user, resource, hours, per, at, renewsAt };
}

/** Follows what a state runs. A replay has no log, so the opening balances of its budgets come from here. */
export class TrailKeeper implements Watcher {
  readonly trail = new UsageTrail();
  private readonly running = new WeakMap<UserAccount, ResourceSums>();

  /** `earlier` is the real usage until `fromMs`, which is left as it is. */
  constructor(
    private readonly state: Cluster,
    private readonly fromMs: number,
    private readonly earlier?: UsageTrail,
  ) {
    for (const { accounts } of state.partitions.values())
      for (const { users } of accounts.values())
        for (const account of users.values()) this.follow(account, fromMs);
  }

  charged(_app: App, _node: Node, account: UserAccount): void {
    this.follow(account, this.state.atMs);
  }

  carryBalances(draft: Draft): void {
    for (const span of uncountedSpans(this.state)) {
      const real = this.earlier?.rows(span.fromMs, Math.min(span.toMs, this.fromMs)) ?? [];
      const replayed = this.trail.rows(span.fromMs, Math.max(span.toMs, this.fromMs));
      const used = [...real, ...replayed].map(({ queue, user, used }): UsedHours => ({
        queue,
        user,
        hours: Object.fromEntries([...used].map(([name, sum]) => [name, sum / perHour])),
      }));
      carryBalance(draft, span, used);
    }
  }

  private follow(account: UserAccount, atMs: number): void {
    const { user, leaf, used, countedHolds } = account;
    const [before, now] = [
      this.running.get(account),
      sumsOf(this.state.kinds.toAmounts(leftOf(used, countedHolds))),
    ];
    if (before) this.trail.change(leaf.queue.path, user, before, -1, atMs);
    this.trail.change(leaf.queue.path, user, now, 1, atMs);
    this.running.set(account, now);
  }
}
