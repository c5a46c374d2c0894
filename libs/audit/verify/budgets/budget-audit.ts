import {
  type Budget,
  type BudgetCarried,
  type BudgetOpened,
  type BudgetPeriod,
  type BudgetReached,
  type BudgetRenewed,
  type ContainerGranted,
  type Event,
  type QueueTemplate,
  builtInConfiguration,
} from '#contracts';
import { queuesDownTo } from '../arithmetic/queue-rules';
import { byName } from '../arithmetic/resource-sums';
import { UsageTrail, perHour, quarterMs } from '../arithmetic/usage-trail';
import type { DecisionAudit } from '../decision-audit';
import type { AuditedContainer } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import { CountedPeriod, budgetKey, differ, isClearlyBelow } from './counted-period';

const hourMs = 3_600_000;
/** In hours, with room for a change of the clocks. */
const lengths = { day: [21, 27], week: [165, 171], month: [669, 747] } as const;

function periodsIn(rules: QueueTemplate & { queues?: QueueTemplate[] }): BudgetPeriod[] {
  const { budget, userBudget, autoCreate, queues = [] } = rules;
  const below = [...queues, ...(autoCreate ? [autoCreate.leaf, autoCreate.parent] : [])];
  return [...[budget, userBudget].flatMap((one) => one?.per ?? []), ...below.flatMap(periodsIn)];
}

const whose = (queue: string, user?: string): string => `the budget of ${user ? `${user} in ` : ''}${queue}`;
const markOf = (hours: number, percent: number): number => (hours * perHour * percent) / 100;

/** Checks budgets' periods, opening balances and marks, and grants against them, by sums of its own. */
export class BudgetAudit implements DecisionAudit {
  private config = builtInConfiguration;
  private wanted = new Set<BudgetPeriod>();
  /** It is kept for every log, since any configuration may bring a budget. */
  private readonly trail = new UsageTrail();
  private trailFromMs = -Infinity;
  private readonly periods = new Map<BudgetPeriod, CountedPeriod>();
  /** The last mark of each budget and resource. One from before `reviewedAt` may have been lifted since. */
  private readonly marks = new Map<string, BudgetReached & { seq: number }>();
  private reviewedAt = 0;
  private atMs = 0;

  constructor(private readonly ledger: Ledger) {
    ledger.onCharge = (container, sign): void => this.charge(container, sign);
  }

  take(event: Event, seq: number, atMs: number): string | undefined {
    this.atMs = atMs;
    if (event.type === 'container.granted') {
      const breach = this.wanted.size > 0 ? this.grant(event) : undefined;
      return breach && `The grant to app ${event.app} broke a rule: ${breach}.`;
    }
    const breach = this.breachOf(event, seq);
    return breach && `The event ${event.type} is false: ${breach}.`;
  }

  /** Whether a container uses a resource of which a budget with `whenSpent: borrow` is marked as spent. */
  isOverdrawnBy({ app, size }: AuditedContainer): boolean {
    if (this.marks.size === 0) return false;
    const resources = [...byName([size.across]).keys()];
    return queuesDownTo(this.config, app.queues.at(-1)!).some(({ path, rules }) =>
      [undefined, app.user].some(
        (user) =>
          (user === undefined ? rules.budget : rules.userBudget)?.whenSpent === 'borrow' &&
          resources.some((name) => this.marks.get(`${budgetKey(path, user)} ${name}`)?.percent === 100),
      ),
    );
  }

  private breachOf(event: Event, seq: number): string | undefined {
    if (event.type === 'budget.opened' || event.type === 'budget.renewed') return this.begin(event, seq);
    if (event.type === 'budget.carried') return this.carry(event, seq);
    if (event.type === 'budget.reached') return this.reach(event, seq);
    if (event.type === 'config.applied') {
      [this.config, this.wanted] = [event.config, new Set(periodsIn(event.config.root))];
      for (const per of this.periods.keys()) if (!this.wanted.has(per)) this.periods.delete(per);
      this.review(seq);
    } else if (event.type === 'clock.set') {
      this.trail.restart(this.atMs);
      this.trailFromMs = this.atMs;
      for (const period of this.periods.values()) period.clockWasSet = true;
    }
    return undefined;
  }

  private charge({ app: { queues, user }, size }: AuditedContainer, sign: 1 | -1): void {
    const leaf = queues.at(-1)!;
    this.trail.change(leaf, user, size.across, sign, this.atMs);
    for (const period of this.periods.values()) period.change(leaf, user, size.across, sign, this.atMs);
  }

  /** The period that counts by today's zone and time, even if it is over. */
  private current(per: BudgetPeriod): CountedPeriod | undefined {
    const period = this.periods.get(per);
    return period?.began.timeZone === (this.config.timeZone ?? 'UTC') && !period.clockWasSet
      ? period
      : undefined;
  }

  private running(per: BudgetPeriod): CountedPeriod | undefined {
    const period = this.current(per);
    return period && this.atMs < period.began.untilMs ? period : undefined;
  }

  /** An auto-created parent has other rules than a leaf of the same path, so either may be meant. */
  private budgetsAt(queue: string, user: string | undefined): Budget[] {
    const levels = [
      queuesDownTo(this.config, queue).at(-1)!,
      queuesDownTo(this.config, `${queue}.*`).at(-2)!,
    ];
    return levels.flatMap(({ rules }) => (user === undefined ? rules.budget : rules.userBudget) ?? []);
  }

  private begin(event: BudgetOpened | BudgetRenewed, seq: number): string | undefined {
    const { per, timeZone, fromMs, untilMs } = event;
    const [last, { atMs }, hours] = [this.current(per), this, (untilMs - fromMs) / hourMs];
    if (!this.wanted.has(per)) return `no budget was per ${per}`;
    if (timeZone !== (this.config.timeZone ?? 'UTC')) return `the time zone was not ${timeZone}`;
    const isPeriod = hours >= lengths[per][0] && hours <= lengths[per][1] && fromMs % quarterMs === 0;
    if (!(isPeriod && fromMs <= atMs && atMs < untilMs))
      return `its bounds are not those of the present ${per}`;
    if (event.type === 'budget.opened' && last) return `the ${per} was being counted already`;
    if (event.type === 'budget.renewed') {
      if (!last || fromMs < last.began.untilMs) return `no ${per} had ended`;
      for (const [key, mark] of this.marks) if (mark.per === per) this.marks.delete(key);
    }
    this.periods.set(per, new CountedPeriod(event, seq, atMs, this.trail, this.trailFromMs));
    return undefined;
  }

  private carry({ cause, per, used }: BudgetCarried, seq: number): string | undefined {
    const period = this.running(per);
    if (period?.seq !== cause || !period.owed) return `no ${per} lacked an opening balance`;
    const breach = period.carry(used, this.atMs);
    this.review(seq);
    return breach;
  }

  private reach(event: BudgetReached, seq: number): string | undefined {
    const { queue, user, resource, percent, hours, per } = event;
    const isSet = this.budgetsAt(queue, user).some((one) => one.per === per && one.hours[resource] === hours);
    if (!isSet) return `${whose(queue, user)} was not ${hours} hours of ${resource} a ${per}`;
    const period = this.running(per);
    if (period?.began.untilMs !== event.untilMs) return `it is not of the present ${per}`;
    const spent = period.spent(budgetKey(queue, user), resource, this.atMs);
    if (differ(spent, event.spent * perHour) || isClearlyBelow(spent, markOf(hours, percent)))
      return `${whose(queue, user)} had spent ${spent / perHour} of ${hours} hours of ${resource}`;
    const key = `${budgetKey(queue, user)} ${resource}`;
    const last = this.marks.get(key);
    if (last && last.seq > this.reviewedAt && last.percent >= percent)
      return `${whose(queue, user)} had been marked at ${last.percent}% already`;
    this.marks.set(key, { ...event, seq });
    return undefined;
  }

  /** A budget that has been raised or removed must be marked again when it is reached. */
  private review(seq: number): void {
    this.reviewedAt = seq;
    for (const [key, mark] of this.marks) {
      const budgets = this.budgetsAt(mark.queue, mark.user).filter(({ hours }) => mark.resource in hours);
      const holds = (percent: number): Budget | undefined =>
        budgets.find(({ per, hours }) => {
          const period = this.current(per);
          if (!period || period.owed) return true;
          const spent = period.spent(budgetKey(mark.queue, mark.user), mark.resource, this.atMs);
          return !isClearlyBelow(spent, markOf(hours[mark.resource]!, percent));
        });
      if (!holds(mark.percent)) mark.percent = 80;
      const budget = holds(mark.percent);
      if (budget) mark.per = budget.per;
      else this.marks.delete(key);
    }
  }

  private grant(event: ContainerGranted): string | undefined {
    const grant = this.ledger.grantOf(event);
    if (typeof grant === 'string') return undefined;
    const taken = byName([grant.size.across]);
    for (const { path, rules } of queuesDownTo(this.config, grant.app.queues.at(-1)!)) {
      for (const user of [undefined, grant.app.user]) {
        const budget = user === undefined ? rules.budget : rules.userBudget;
        if (!budget) continue;
        const period = this.running(budget.per);
        if (!period) return `the ${budget.per} of ${whose(path, user)} had not been begun`;
        for (const [resource, hours] of Object.entries(budget.hours)) {
          const spent = period.spent(budgetKey(path, user), resource, this.atMs);
          const marked = this.marks.get(`${budgetKey(path, user)} ${resource}`)?.percent ?? 0;
          const missed = [80, 100].find((one) => one > marked && isClearlyBelow(markOf(hours, one), spent));
          if (missed) return `${whose(path, user)} had passed ${missed}% of its ${resource} with no mark`;
          const isSpent = marked === 100 && !isClearlyBelow(spent, markOf(hours, 100));
          if (isSpent && budget.whenSpent !== 'borrow' && taken.get(resource))
            return `${whose(path, user)} had no ${resource} left`;
        }
      }
    }
    return undefined;
  }
}
