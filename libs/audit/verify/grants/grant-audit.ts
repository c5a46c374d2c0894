import type { Event } from '#contracts';
import type { DecisionAudit } from '../decision-audit';
import { breachOf } from './grant-rules';
import { Ledger } from './ledger';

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
      this.ledger.take(event, seq, atMs);
      return undefined;
    }
    const grant = this.ledger.grantOf(event);
    const breach = typeof grant === 'string' ? grant : breachOf(grant);
    if (typeof grant !== 'string') this.ledger.addContainer(grant, seq, atMs);
    this.grants++;
    return breach && `The grant to app ${event.app} broke a rule: ${breach}.`;
  }
}
