import { z } from 'zod';
import { name, paging, position, text } from './fields';
import { time } from './reservation-spec';

export type Moment = { seq: number } | { atMs: number };

/** A position in the log, or a time. */
export const moment = z.union(
  [position.transform((seq): Moment => ({ seq })), time.transform((atMs): Moment => ({ atMs }))],
  'must be a position in the log, or an ISO 8601 time with an offset',
);

/** The reads that can be asked of the past. */
export const pastCalls = [
  'app.get',
  'app.list',
  'app.why',
  'container.list',
  'queue.list',
  'node.list',
  'reservation.list',
  'cluster.get',
  'config.get',
  'config.history',
] as const;
export type PastCall = (typeof pastCalls)[number];

export const auditCalls = {
  'audit.log': z.strictObject({
    /** Both are included. */
    from: moment.optional(),
    to: moment.optional(),
    type: z
      .union([name, z.array(name).min(1).max(64)], 'must be an event type, or a list of them')
      .optional(),
    app: name.optional(),
    queue: text.optional(),
    node: name.optional(),
    user: name.optional(),
    reservation: name.optional(),
    ...paging,
  }),
  'audit.query': z.strictObject({ at: moment, call: z.enum(pastCalls), with: z.unknown().optional() }),
};
export type AuditCall = keyof typeof auditCalls;
