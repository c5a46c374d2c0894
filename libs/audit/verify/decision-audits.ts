import { AccessAudit } from './access/access-audit';
import { BudgetAudit } from './budgets/budget-audit';
import { ClockAudit } from './clock/clock-audit';
import type { DecisionAudit } from './decision-audit';
import { DependencyAudit } from './ends/dependency-audit';
import { EndAudit } from './ends/end-audit';
import { GpuAudit } from './ends/gpu-audit';
import { GrantAudit } from './grants/grant-audit';
import { MaintenanceAudit } from './maintenance/maintenance-audit';
import { PlacingAudit } from './placing/placing-audit';
import { PreemptionAudit } from './preemptions/preemption-audit';
import { ReservationAudit } from './reservations/reservation-audit';
import { TaskAudit } from './tasks/task-audit';

/** How many decisions of each kind were checked. */
export interface DecisionCounts {
  grants: number;
  /** An app's queue and priority, at its submission or an update. */
  placings: number;
  /** That whoever asked was allowed to. */
  requests: number;
  bookings: number;
  /** Of those, recurring ones with more occurrences than one check follows. */
  partlyCheckedBookings: number;
  preemptions: number;
  /** Stops and ends of containers, and the ends of apps for which nobody asked. */
  ends: number;
}

/** A fresh set of all audits of decisions, in the order in which they must take each event. */
export function decisionAudits(): { audits: DecisionAudit[]; counts: () => DecisionCounts } {
  const grants = new GrantAudit();
  const reservations = new ReservationAudit(grants.ledger);
  const placing = new PlacingAudit(grants.ledger);
  const tasks = new TaskAudit(grants.ledger);
  const access = new AccessAudit(grants.ledger, reservations.live);
  const dependencies = new DependencyAudit(grants.ledger);
  const gpus = new GpuAudit(grants.ledger);
  const ends = new EndAudit(grants.ledger, reservations, dependencies, gpus);
  const budgets = new BudgetAudit(grants.ledger);
  const preemptions = new PreemptionAudit(grants.ledger, reservations, ends, budgets);
  const maintenance = new MaintenanceAudit(grants.ledger);
  return {
    // Each reads what later ones keep, as it was before the event. The last keeps the ledger.
    audits: [
      new ClockAudit(),
      access,
      preemptions,
      ends,
      gpus,
      dependencies,
      reservations,
      placing,
      tasks,
      maintenance,
      budgets,
      grants,
    ],
    counts: () => ({
      grants: grants.grants,
      placings: placing.placings,
      requests: access.requests,
      bookings: reservations.bookings,
      partlyCheckedBookings: reservations.partlyChecked,
      preemptions: preemptions.preemptions,
      ends: ends.ends,
    }),
  };
}
