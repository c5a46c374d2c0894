import { queuesDownTo } from '#audit/verify/arithmetic/queue-rules';
import { type ResourceSums, byName } from '#audit/verify/arithmetic/resource-sums';
import type { Budget, BudgetPeriod, Configuration } from '#contracts';
import type { Ledger } from './ledger';
import type { CheckedEvent } from './logged-event';

/** A container, for as long as its queue and its size stayed the same. */
interface Stretch {
  queue: string;
  user: string;
  taken: ResourceSums;
  fromMs: number;
  toMs: number;
}

export interface BudgetOver {
  queue: string;
  user: string | undefined;
  budget: Budget;
}

/** The budgets that a user's work in a leaf counts toward. */
export function budgetsOver(config: Configuration, leaf: string, user: string): BudgetOver[] {
  return queuesDownTo(config, leaf).flatMap(({ path: queue, rules: { budget, userBudget } }) => [
    ...(budget ? [{ queue, user: undefined, budget }] : []),
    ...(userBudget ? [{ queue, user, budget: userBudget }] : []),
  ]);
}

/** Every run of every container, from which any budget's hours are added up afresh. */
export class Spending {
  /** From when each period counts: its start or, until its opening balance has come, the event that began it. */
  readonly periods = new Map<BudgetPeriod, { fromMs: number; countsFromMs: number }>();
  /** The log's time has been set, which these sums do not follow. */
  isUnknown = false;
  private readonly stretches: Stretch[] = [];
  private readonly open = new Map<number, Stretch>();

  /** Call it once the ledger has taken the event. */
  fold({ live, apps }: Ledger, event: CheckedEvent): void {
    const { type, atMs } = event;
    if (type === 'clock.set') this.isUnknown = true;
    if (event.type === 'budget.opened' || event.type === 'budget.renewed') {
      const isPartial = event.type === 'budget.opened' || event.partial;
      this.periods.set(event.per, { fromMs: event.fromMs, countsFromMs: isPartial ? atMs : event.fromMs });
    }
    const period = event.type === 'budget.carried' && this.periods.get(event.per);
    if (period) period.countsFromMs = period.fromMs;
    const changed =
      event.type === 'container.ended'
        ? [Number(event.container.split('-').at(-1))]
        : type === 'app.updated' || type === 'node.changed'
          ? [...live.keys()]
          : type === 'container.granted'
            ? [event.seq]
            : [];
    for (const seq of changed) {
      const [before, container] = [this.open.get(seq), live.get(seq)];
      const app = container && apps.get(container.app);
      if (before && before.queue === app?.queue && before.taken === container?.taken) continue;
      if (before) before.toMs = atMs;
      this.open.delete(seq);
      if (!app) continue;
      const stretch = {
        queue: app.queue,
        user: app.user,
        taken: container.taken,
        fromMs: atMs,
        toMs: Infinity,
      };
      this.open.set(seq, stretch);
      this.stretches.push(stretch);
    }
  }

  hours(per: BudgetPeriod, queue: string, user: string | undefined, resource: string, atMs: number): number {
    const fromMs = this.periods.get(per)?.countsFromMs ?? atMs;
    const sum = this.stretches
      .filter((one) => `${one.queue}.`.startsWith(`${queue}.`) && (user ?? one.user) === one.user)
      .map((one) => {
        const lengthMs = Math.min(atMs, one.toMs) - Math.max(fromMs, one.fromMs);
        return Math.max(0, lengthMs) * (byName([one.taken]).get(resource) ?? 0);
      })
      .reduce((all, one) => all + one, 0);
    return sum / 1000 / 3_600_000;
  }

  /** The resources of which a budget has nothing left. */
  spentOf({ queue, user, budget }: BudgetOver, atMs: number, slack = 1e-9): string[] {
    return Object.entries(budget.hours).flatMap(([resource, hours]) =>
      this.hours(budget.per, queue, user, resource, atMs) >= hours * (1 - slack) ? resource : [],
    );
  }
}
