import type { Event } from '#contracts';
import { sum } from '../arithmetic/resource-sums';
import type { DecisionAudit } from '../decision-audit';
import { breachOf } from './grant-rules';
import { Ledger } from './ledger';
import { userMaximumBreach } from './user-maximum';

/**
 * Checks each grant of a log against the nodes and the configuration of its moment. It shares no code with the
 * scheduler, and so none of its faults.
 */
export class GrantAudit implements DecisionAudit {
  grants = 0;
  /** An audit that reads it must take each event before this one does. */
  readonly ledger = new Ledger();

  take(event: Event, seq: number, atMs: number): string | undefined {
    if (event.type !== 'container.granted') {
      const breach = event.type === 'app.updated' ? this.breachOfMove(event.app, event.queue) : undefined;
      this.ledger.take(event, seq, atMs);
      return breach;
    }
    const grant = this.ledger.grantOf(event);
    const breach =
      typeof grant === 'string'
        ? grant
        : (breachOf(grant) ??
          userMaximumBreach(this.ledger, grant.app, grant.app.queues.at(-1)!, grant.size.across));
    if (typeof grant !== 'string') this.ledger.addContainer(grant, seq, atMs);
    this.grants++;
    return breach && `The grant to app ${event.app} broke a rule: ${breach}.`;
  }

  private breachOfMove(id: string, leaf: string): string | undefined {
    const app = this.ledger.apps.get(id);
    if (!app || app.queues.at(-1) === leaf) return undefined;
    const moved = sum(app.containers.map(({ size }) => size.across));
    const breach = userMaximumBreach(this.ledger, app, leaf, moved, app.queues.at(-1));
    return breach && `The move of app ${id} broke a rule: ${breach}.`;
  }
}
