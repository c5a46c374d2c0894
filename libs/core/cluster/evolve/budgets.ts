import type { BudgetCarried, BudgetOpened, BudgetRenewed } from '#contracts';
import { budgetPeriodsOf } from '#core/queues/budget-periods';
import { parentPathOf } from '#core/queues/tree';
import { scaleOf } from '#core/resources/kinds';
import { type ReadonlyVector, leftOf } from '#core/resources/vector';
import { budgetOf } from '../budgets';
import type { Cluster } from '../cluster';
import type { Queue, UserAccount } from '../entities';
import { type Spending, addToMeter, meterOf, metersIn, settle, unitsPerHour, wholeQueue } from '../spending';
import { clearMarks, notifyBudgetsChanged, reviewMarks } from './budget-marks';
import { impossible } from './impossible';

function outdateTimers({ budgets }: Cluster): void {
  budgets.version++;
  budgets.touched.clear();
}

function countIn(
  { kinds, atMs, budgets }: Cluster,
  spending: Spending,
  account: UserAccount,
  vector: ReadonlyVector,
  sign: 1 | -1,
): void {
  for (let queue: Queue | undefined = account.leaf.queue; queue; queue = queue.parent) {
    for (const user of [wholeQueue, account.user]) {
      const meter = meterOf(spending, queue.path, user, atMs);
      settle(spending, meter, atMs);
      vector.forEach((units, index) => {
        const kind = kinds.list[index]!;
        if (units !== 0) addToMeter(meter, kind.name, sign * units * (1000 / scaleOf(kind)), 0);
      });
      if (budgetOf(queue, user)?.per === spending.per) budgets.touched.set(meter, spending);
    }
  }
}

/** A container begins (1) or ceases (-1) to count for a user in a leaf. Held room costs nothing. */
export function countSpending(
  state: Cluster,
  account: UserAccount,
  vector: ReadonlyVector,
  sign: 1 | -1,
): void {
  for (const spending of state.budgets.periods.values()) countIn(state, spending, account, vector, sign);
}

function begin(state: Cluster, event: BudgetOpened | BudgetRenewed): Spending {
  const { per, timeZone, fromMs, untilMs } = event;
  if (!state.budgets.wanted.includes(per)) impossible(state, `no budget is per ${per}`);
  const spending: Spending = {
    seq: state.seq,
    per,
    timeZone,
    fromMs,
    untilMs,
    partialAtMs: undefined,
    clockWasSet: false,
    meters: new Map(),
  };
  state.budgets.periods.set(per, spending);
  return spending;
}

function countFromNow(state: Cluster, spending: Spending): void {
  spending.partialAtMs = state.atMs;
  for (const { accounts } of state.partitions.values()) {
    for (const account of [...accounts.values()].flatMap(({ users }) => [...users.values()])) {
      const running = leftOf(account.used, account.countedHolds);
      if (running.some((units) => units > 0)) countIn(state, spending, account, running, 1);
    }
  }
}

/** Takes over what runs, and what has been used since the new period began. The rest is forgotten. */
function countOn(before: Spending, spending: Spending): void {
  const { fromMs } = spending;
  for (const { queue, user, sinceMs, resources } of metersIn(before)) {
    for (const [resource, { rate, sum }] of resources) {
      const kept = sinceMs > fromMs ? sum : 0;
      if (rate > 0 || kept > 0)
        addToMeter(meterOf(spending, queue, user, Math.max(sinceMs, fromMs)), resource, rate, kept);
    }
  }
}

export function budgetOpened(state: Cluster, event: BudgetOpened): void {
  countFromNow(state, begin(state, event));
  outdateTimers(state);
  reviewMarks(state);
}

export function budgetRenewed(state: Cluster, event: BudgetRenewed): void {
  const before = state.budgets.periods.get(event.per) ?? impossible(state, `no ${event.per} is open`);
  if (event.partial) countFromNow(state, begin(state, event));
  else countOn(before, begin(state, event));
  outdateTimers(state);
  notifyBudgetsChanged(state, clearMarks(state, event.per));
}

export function budgetCarried(state: Cluster, { cause, per, used }: BudgetCarried): void {
  const spending = state.budgets.periods.get(per);
  if (spending?.seq !== cause || spending.partialAtMs === undefined)
    impossible(state, `the ${per} that began at position ${cause} lacks no opening balance`);
  for (const { queue, user, hours } of used) {
    for (let path = queue; path !== ''; path = parentPathOf(path)) {
      for (const meter of [wholeQueue, user].map((whose) => meterOf(spending, path, whose, state.atMs)))
        for (const [resource, amount] of Object.entries(hours))
          addToMeter(meter, resource, 0, Math.round(amount * unitsPerHour));
    }
  }
  spending.partialAtMs = undefined;
  outdateTimers(state);
  notifyBudgetsChanged(state, reviewMarks(state));
}

/** Call when the tree of queues has been rebuilt. Watchers hear of it through `configured`. */
export function configureBudgets(state: Cluster, isNewVersion: boolean): void {
  const { budgets } = state;
  if (isNewVersion) budgets.wanted = budgetPeriodsOf(state.config);
  for (const per of budgets.periods.keys()) if (!budgets.wanted.includes(per)) budgets.periods.delete(per);
  outdateTimers(state);
  reviewMarks(state, { keepsRemoved: !isNewVersion });
}

/** The sums stay about right until the scheduler opens each period again, by the new time. */
export function moveSpending({ budgets }: Cluster, byMs: number): void {
  for (const spending of budgets.periods.values()) {
    spending.clockWasSet = true;
    if (spending.partialAtMs !== undefined) spending.partialAtMs += byMs;
    for (const meter of metersIn(spending)) meter.sinceMs += byMs;
  }
}
