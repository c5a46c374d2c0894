import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { limits, quote } from '#contracts/wire';
import { duration } from '../duration';
import { paging, position } from '../fields';
import { type AllotEvent, eventTypePatterns } from '../program-events';
import { type CallDeclarations, replyOf } from './declaration';

function unknownType(input: unknown): string {
  if (typeof input !== 'string') return 'must be an event type such as app.ended, or app.*';
  const start = input.slice(0, 40).toLowerCase();
  const meant =
    eventTypePatterns.find((pattern) => pattern === `${start}.*`) ?? closest(start, eventTypePatterns);
  return `there is no event type ${quote(input)}; did you mean ${meant}?`;
}

export const eventCalls = {
  'event.read': {
    service: 'audit',
    summary: "Gives the caller's own events and the cluster's public ones, oldest first, from a position.",
    body: z.strictObject({
      /** The `seq` of the last reply, or of the last event that was handled. Absent: now. */
      after: position.optional(),
      /** The `epoch` of that reply. With it, a position that a restore took back is a `conflict`. */
      epoch: z.int().min(1).optional(),
      types: z
        .array(z.enum(eventTypePatterns, { error: ({ input }) => unknownType(input) }))
        .min(1)
        .max(limits.eventTypes)
        .optional(),
      wait: duration(0, limits.waitSeconds).optional(),
      limit: paging.limit,
    }),
    /** `more`: the page ended early, so the next call has no need to wait. */
    reply: replyOf<{ events: AllotEvent[]; epoch: number; more?: true }>(),
    slow: true,
  },
} satisfies CallDeclarations;
