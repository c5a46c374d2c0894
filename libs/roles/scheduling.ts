import { type Cluster, type Container, type Watcher, retiring } from '#lib/cluster';
import {
  Agenda,
  Claims,
  ReservationAgenda,
  answerProposals,
  retirementDueAtMs,
  retirementThrough,
  takeStep,
} from '#lib/commands';
import { Diagnosis, Planner } from '#lib/placement';
import type { Bus, Duty, Replica, Transaction } from '#lib/replica';
import { appView, containerView } from '#lib/views';
import { subjects } from '#lib/wire';

function retire(transaction: Transaction): void {
  const { state } = transaction;
  const through = retirementThrough(state, transaction.nowMs);
  if (through === undefined) return;
  const { apps, containers } = retiring(state, through);
  transaction.archive(
    apps.map((app) => ({ app: appView(state, app), fingerprint: app.submission.fingerprint })),
    containers.map((container) => containerView(state, container)),
  );
  transaction.emit({ type: 'history.retired', cause: through });
}

class SchedulerDuty implements Duty, Watcher {
  readonly watchers: Watcher[];
  readonly planner: Planner;
  private readonly agenda: Agenda;
  private readonly claims: Claims;
  private readonly bookings: ReservationAgenda;
  private readonly toWake = new Set<string>();

  constructor(
    private readonly state: Cluster,
    private readonly bus: Bus,
    private readonly reporters: ReadonlySet<string>,
  ) {
    this.planner = new Planner(state);
    this.agenda = new Agenda(state);
    this.bookings = new ReservationAgenda(state);
    this.claims = new Claims(state);
    this.watchers = [...this.planner.watchers, this.agenda, this.bookings, this];
    // The copy that served before may have died between a commit and its wake-up calls.
    for (const node of state.nodes.values()) if (node.description.agent) this.toWake.add(node.id);
  }

  dueAtMs(): number {
    const { planner } = this;
    return planner.next() || this.state.proposals.size > 0
      ? 0
      : Math.min(
          planner.placer.nextAtMs,
          this.agenda.nextAtMs,
          this.claims.nextAtMs,
          this.bookings.nextAtMs,
          retirementDueAtMs(this.state),
        );
  }

  work(transaction: Transaction): void {
    const { agenda } = this;
    while (!transaction.full && agenda.endOverdue(transaction));
    while (this.bookings.doOne(transaction) && !transaction.full);
    answerProposals(transaction, () => transaction.full);
    // Placement comes first, since room that is found elsewhere spares victims; and again after, for the room of those taken.
    let settled = this.place(transaction);
    while (this.claims.review(transaction, settled)) settled = this.place(transaction);
    if (settled) {
      const diagnosis = new Diagnosis(this.state, transaction.nowMs);
      while (agenda.lookAtWaiting(transaction, diagnosis) && !transaction.full);
    }
    // Last, so that no command of this batch looks for an app that is neither in memory nor archived yet.
    retire(transaction);
  }

  /** False if there is more. At least one step is taken, however long the indexes took to refresh. */
  private place(transaction: Transaction): boolean {
    for (let step = this.planner.next(transaction.nowMs); step; step = this.planner.next(transaction.nowMs)) {
      takeStep(transaction, step);
      if (transaction.full) return false;
    }
    return true;
  }

  containerChanged({ node, nodeId, reason, state }: Container): void {
    if (state === 'ended' && reason === 'exited') return;
    if (node?.description.agent || this.reporters.has(nodeId)) this.toWake.add(nodeId);
  }

  betweenCommits(): void {
    for (const node of this.toWake) this.bus.publish(subjects.wake(node), '{}');
    this.toWake.clear();
  }
}

/** What the scheduler does unasked: it places work, keeps deadlines, retires history and wakes nodes. */
export class Scheduling {
  /** Nodes that have reported to this copy. Those and agents are woken; one that only holds leases is not. */
  readonly reporters = new Set<string>();
  private duty: SchedulerDuty | undefined;

  constructor(private readonly replica: Replica) {
    replica.assign(
      'scheduler',
      (state) => (this.duty = new SchedulerDuty(state, replica.ports.bus, this.reporters)),
    );
  }

  /** Whether nothing more can be placed for now. Ask between commits only. */
  get settled(): boolean {
    const { duty, replica } = this;
    return duty !== undefined && replica.uncommittedState.watchers.includes(duty) && !duty.planner.next();
  }

  /** The time as of which it last looked for something to place. */
  get nowMs(): number {
    return this.duty?.planner.placer.nowMs ?? 0;
  }
}
