import { z } from 'zod';
import { limits } from '#contracts/wire';
import type {
  Chapter,
  LoggedEvent,
  StoryNames,
  UsageRow,
  UsageSeries,
  WrittenReport,
} from '../audit-replies';
import { name, paging, position, search, text } from '../fields';
import { time } from '../time';
import { timeZone } from '../time-zone';
import { appHistoryCalls } from './app-history';
import { type CallDeclarations, type Page, replyOf } from './declaration';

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

export const storyKinds = [
  'app',
  'container',
  'queue',
  'reservation',
  'version',
  'workflow',
  'node',
  'event',
] as const;
export type StoryKind = (typeof storyKinds)[number];

export const auditCalls = {
  'audit.log': {
    service: 'audit',
    summary: 'Searches the log.',
    body: z.strictObject({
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
      workflow: text.optional(),
      search: search.optional(),
      ...paging,
    }),
    reply: replyOf<Page & { events: LoggedEvent[] }>(),
    slow: true,
  },
  'audit.explain': {
    service: 'audit',
    summary: 'Tells what happened to one thing, and why.',
    body: z
      .strictObject({
        app: name.optional(),
        container: name.optional(),
        queue: text.optional(),
        reservation: name.optional(),
        version: z.int().min(1).optional(),
        workflow: text.optional(),
        node: name.optional(),
        /** A position in the log, whose chain of causes is told. */
        event: z.int().min(1).optional(),
        /** Any of those but an event, if only one is called so. A workflow or node comes after the other kinds. */
        name: text.optional(),
      })
      .refine(
        (body) => Object.values(body).filter((value) => value !== undefined).length === 1,
        `must have exactly one of ${storyKinds.join(', ')} and name`,
      ),
    reply: replyOf<{ kind: StoryKind; chapters: Chapter[]; names: StoryNames }>(),
    slow: true,
  },
  'audit.usage': {
    service: 'audit',
    summary: "Sums usage over a period. With `user` in the reply, the rows hold only that user's work.",
    body: z.strictObject({
      from: moment.optional(),
      to: moment.optional(),
      by: z.enum(['queue', 'user', 'workflow']).default('queue'),
      queue: text.optional(),
      user: name.optional(),
      workflow: text.optional(),
      /** Also cuts the period into at most so many intervals, at round times of `timeZone` or else UTC. */
      intervals: z.int().min(1).max(limits.usageIntervals).optional(),
      timeZone: timeZone.optional(),
      ...paging,
    }),
    reply: replyOf<
      Page & {
        from: string;
        to: string;
        by: string;
        user?: string;
        rows: UsageRow[];
        /** Each runs from one of the `bounds` to the next. `total` is of all rows. */
        intervals?: { bounds: string[]; total: UsageSeries };
      }
    >(),
    slow: true,
  },
  'audit.query': {
    service: 'audit',
    summary: 'Makes a read of the past. The reply also has the fields of that read.',
    body: z.strictObject({ at: moment, call: z.enum(pastCalls), with: z.unknown().optional() }),
    reply: replyOf<{ at: string; [field: string]: unknown }>(),
    slow: true,
  },
  ...appHistoryCalls,
} satisfies CallDeclarations;

export type AuditCall = keyof typeof auditCalls;

/** Apart from those, since it reads the database itself and trusts no index. */
export const reportCalls = {
  'audit.report': {
    service: 'audit',
    summary:
      'Verifies the log, and writes one HTML page about a period. Repeat it until the reply has `report`.',
    body: z.strictObject({
      /** Any name that is new for each report. */
      id: name,
      from: moment.optional(),
      to: moment.optional(),
      timeZone: timeZone.default('UTC'),
    }),
    reply: replyOf<{ report?: WrittenReport }>(),
    slow: true,
  },
} satisfies CallDeclarations;
