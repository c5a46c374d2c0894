import type { Event } from './events';

/** `shortened`: it was larger than a message, and its large fields are left out. */
export type LoggedEvent = Event & { seq: number; at: string; writer: string; shortened?: true };

export interface AuditAnswers {
  'audit.log': { events: LoggedEvent[]; next?: string };
  /** Beside these, what the read replied. */
  'audit.query': { at: string } & Record<string, unknown>;
}
