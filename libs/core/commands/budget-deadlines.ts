import type { BudgetPeriod, BudgetReached } from '#contracts';
import { budgetOf, isCurrent, markKey, markPercents, timeZoneOf } from '#core/cluster/budgets';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import {
  type Meter,
  type Spending,
  metersIn,
  unitsAtMark,
  unitsPerHour,
  unitsSpent,
  wholeQueue,
} from '#core/cluster/spending';
import { DeadlineQueue } from '#core/collections/deadline-queue';
import { periodAt } from '#core/time/periods';

type Mark = Pick<BudgetReached, 'resource' | 'percent' | 'hours'> & { atMs: number };

/**
 * Opens and renews the periods of budgets, and marks each budget at 80% and 100%. It is no watcher, so that a cluster
 * without budgets pays nothing for it: the state tells it which meters have changed.
 */
export class BudgetDeadlines {
  private due = new DeadlineQueue<Meter>();
  private version = -1;

  constructor(private readonly state: Cluster) {}

  get nextAtMs(): number {
    const { wanted } = this.state.budgets;
    if (wanted.length === 0) return Infinity;
    this.refresh();
    return Math.min(this.due.nextAtMs, ...wanted.map((per) => this.currentOf(per)?.untilMs ?? 0));
  }

  /** Does all that is due, however full the commit is, so that no grant comes before it. */
  work(draft: Draft): void {
    const { wanted } = this.state.budgets;
    if (wanted.length === 0) return;
    for (const per of wanted) this.keepPeriod(draft, per);
    this.refresh();
    const meters: Meter[] = [];
    for (let meter; (meter = this.due.takeDue(draft.nowMs));) meters.push(meter);
    meters.sort((a, b) => (markKey(a.queue, a.user) < markKey(b.queue, b.user) ? -1 : 1));
    for (const meter of meters) this.mark(draft, meter);
  }

  private currentOf(per: BudgetPeriod): Spending | undefined {
    const spending = this.state.budgets.periods.get(per);
    return spending && isCurrent(this.state, spending) ? spending : undefined;
  }

  private keepPeriod(draft: Draft, per: BudgetPeriod): void {
    const { state, nowMs } = draft;
    const last = this.currentOf(per);
    if (last && nowMs < last.untilMs) return;
    const timeZone = timeZoneOf(state);
    const period = periodAt(per, timeZone, nowMs);
    if (!last) {
      const cause = Math.max(state.versions.at(-1)!, state.clock.settings.at(-1)?.seq ?? 0);
      return void draft.emit({ type: 'budget.opened', cause, per, timeZone, ...period });
    }
    // Newer zone data may put the start earlier than the last period's end.
    const [fromMs, { untilMs }] = [Math.max(period.fromMs, last.untilMs), period];
    // A meter that has changed since the last period's end cannot tell apart the periods after that.
    const partial =
      (fromMs > last.untilMs && [...metersIn(last)].some((m) => m.sinceMs > fromMs)) || undefined;
    draft.emit({ type: 'budget.renewed', cause: last.seq, per, timeZone, fromMs, untilMs, partial });
  }

  private mark(draft: Draft, meter: Meter): void {
    const { state, nowMs } = draft;
    const spending = state.budgets.periods.get(budgetOf(state.queues.get(meter.queue), meter.user)!.per)!;
    const { seq: cause, per, untilMs } = spending;
    const whose = { queue: meter.queue, user: meter.user === wholeQueue ? undefined : meter.user };
    for (const { atMs, ...mark } of this.marksAhead(spending, meter)) {
      if (atMs > nowMs) continue;
      const spent = unitsSpent(spending, meter, mark.resource, nowMs) / unitsPerHour;
      draft.emit({ type: 'budget.reached', cause, ...whose, ...mark, spent, per, untilMs });
    }
    this.schedule(spending, meter);
  }

  /** The marks that have no event yet, each with the time at which it is reached if nothing starts or ends. */
  private marksAhead(spending: Spending, { queue, user, sinceMs, resources }: Meter): Mark[] {
    const budget = budgetOf(this.state.queues.get(queue), user);
    if (budget?.per !== spending.per) return [];
    const reached = this.state.budgets.marks.get(markKey(queue, user))?.percents;
    return Object.entries(budget.hours).flatMap(([resource, hours]) => {
      const { rate = 0, sum = 0 } = resources.get(resource) ?? {};
      return markPercents
        .filter((percent) => percent > (reached?.get(resource) ?? 0))
        .map((percent) => {
          const left = unitsAtMark(hours, percent) - sum;
          return { resource, percent, hours, atMs: left <= 0 ? 0 : sinceMs + Math.ceil(left / rate) };
        });
    });
  }

  private schedule(spending: Spending, meter: Meter): void {
    const atMs = Math.min(...this.marksAhead(spending, meter).map((mark) => mark.atMs));
    if (atMs < spending.untilMs) this.due.set(meter, atMs, [0, 0]);
    else this.due.remove(meter);
  }

  private refresh(): void {
    const { version, periods, touched } = this.state.budgets;
    if (version !== this.version) {
      [this.version, this.due] = [version, new DeadlineQueue()];
      for (const spending of periods.values())
        for (const meter of metersIn(spending)) this.schedule(spending, meter);
    } else for (const [meter, spending] of touched) this.schedule(spending, meter);
    if (touched.size > 0) touched.clear();
  }
}
