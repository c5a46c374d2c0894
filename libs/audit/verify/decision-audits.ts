import { AccessAudit } from './access/access-audit';
import type { DecisionAudit } from './decision-audit';
import { GrantAudit } from './grants/grant-audit';
import { PlacingAudit } from './placing/placing-audit';
import { ClockAudit } from './preemptions/clock-audit';
import { EndAudit } from './preemptions/end-audit';
import { PreemptionAudit } from './preemptions/preemption-audit';
import { ReservationAudit } from './reservations/reservation-audit';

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
  /** Of apps and containers, by Allot itself. */
  ends: number;
}

/** A fresh set of all audits of decisions, in the order in which they must take each event. */
export function decisionAudits(): { audits: DecisionAudit[]; counts: () => DecisionCounts } {
  const [grants, placing, access] = [new GrantAudit(), new PlacingAudit(), new AccessAudit()];
  const reservations = new ReservationAudit(grants.ledger);
  const ends = new EndAudit(grants.ledger, reservations);
  const preemptions = new PreemptionAudit(grants.ledger, reservations, ends);
  return {
    // The first four read the ledger as it was before the event, so they go before the audit that keeps it.
    audits: [new ClockAudit(), preemptions, ends, reservations, grants, placing, access],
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
