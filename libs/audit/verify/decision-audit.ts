import type { Event } from '#contracts';

/** Checks one kind of decision against the configuration in force. It shares no code with the scheduler. */
export interface DecisionAudit {
  /** Takes the next event, and the time of its commit. If the event broke a rule, says how in one sentence. */
  take(event: Event, seq: number, atMs: number): string | undefined;
}
