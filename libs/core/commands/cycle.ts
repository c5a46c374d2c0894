import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Watcher } from '#core/cluster/watcher';
import { Diagnosis } from '#core/placement/diagnosis';
import { Planner } from '#core/placement/planner';
import { adoptRules, mustAdoptRules } from './adopt-rules';
import { applyStep } from './apply-step';
import { BudgetDeadlines } from './budget-deadlines';
import { Deadlines } from './deadlines';
import { Dependents } from './dependents';
import { FailurePauses } from './failure-pauses';
import { Leftovers } from './leftovers';
import { ClaimEnforcer, answerProposals } from './preempt';
import { ReservationDeadlines } from './reservation-deadlines';

/**
 * Everything that the scheduler decides without a request, in order. The service and what-if both run it. Add its
 * watchers to the state's.
 */
export class SchedulingCycle {
  readonly watchers: Watcher[];
  readonly planner: Planner;
  readonly leftovers: Leftovers;
  readonly dependents: Dependents;
  private readonly deadlines: Deadlines;
  private readonly pauses: FailurePauses;
  private readonly claims: ClaimEnforcer;
  private readonly budgets: BudgetDeadlines;
  private readonly reservationDeadlines: ReservationDeadlines;

  constructor(
    private readonly state: Cluster,
    { explains: logsWaitReasons = true } = {},
  ) {
    this.planner = new Planner(state);
    this.deadlines = new Deadlines(state, logsWaitReasons);
    this.reservationDeadlines = new ReservationDeadlines(state);
    this.claims = new ClaimEnforcer(state);
    this.budgets = new BudgetDeadlines(state);
    this.watchers = [...this.planner.watchers, this.deadlines, this.reservationDeadlines];
    this.leftovers = new Leftovers(state);
    this.pauses = new FailurePauses(state);
    this.dependents = new Dependents(state);
    this.watchers.push(this.leftovers, this.pauses, this.dependents);
  }

  dueAtMs(): number {
    const { planner } = this;
    return mustAdoptRules(this.state) || planner.next() || this.state.proposals.size > 0
      ? 0
      : Math.min(
          planner.placer.nextAtMs,
          this.deadlines.nextAtMs,
          this.leftovers.nextAtMs,
          this.pauses.nextAtMs,
          this.dependents.nextAtMs,
          this.claims.nextAtMs,
          this.budgets.nextAtMs,
          this.reservationDeadlines.nextAtMs,
        );
  }

  /** Leftovers come last, so that a million of them do not hold up what others ask for. */
  work(draft: Draft, isFull: () => boolean): void {
    this.decide(draft, isFull);
    this.leftovers.work(draft, isFull);
  }

  private decide(draft: Draft, isFull: () => boolean): void {
    const { deadlines } = this;
    adoptRules(draft);
    this.budgets.work(draft);
    while (!isFull() && deadlines.endOverdue(draft));
    while (this.pauses.takeStep(draft) && !isFull());
    while (this.reservationDeadlines.handleNextDue(draft) && !isFull());
    this.dependents.work(draft, isFull);
    answerProposals(draft, this.planner.placer, isFull);
    // Place before reviewing claims, since room found elsewhere spares victims. Place again after, to use the room
    // that victims freed.
    let settled = this.place(draft, isFull);
    while (this.claims.review(draft, settled)) settled = this.place(draft, isFull);
    if (!settled) return;
    const diagnosis = new Diagnosis(this.state, draft.nowMs);
    while (deadlines.checkWaitingTask(draft, diagnosis) && !isFull());
  }

  /**
   * Returns false if the commit filled up first. At least one step is taken, however long the indexes took to
   * refresh.
   */
  private place(draft: Draft, isFull: () => boolean): boolean {
    for (let step = this.planner.next(draft.nowMs); step; step = this.planner.next(draft.nowMs)) {
      applyStep(draft, step);
      if (isFull()) return false;
    }
    return true;
  }
}
