import { Refusal, quote } from '#contracts/wire';
import { note } from '../terminal/output';

/** A position in the log, or an ISO time: what the audit calls take. */
export type WireMoment = number | string;

interface Reading {
  nowMs?: number;
  /** What a day, week or month stands for: its start, its last millisecond, or the start of the next. */
  edge?: 'start' | 'last' | 'end';
  afterMs?: number;
}

/** A year, 20251101, or seconds since 1970. */
const looksLikeTime = /^((19|20)\d\d(\d{4})?|\d{10,})$/;

export const isPosition = (written: string): boolean => /^\d{1,15}$/.test(written.trim());

export const isNow = (written: string): boolean => written.trim().toLowerCase() === 'now';

/** Reads a moment of the log: a bare number is a position, and all else a time. */
export async function momentOf(
  field: string,
  written: string,
  { nowMs = Date.now(), edge = 'start', afterMs }: Reading = {},
): Promise<WireMoment> {
  const text = written.trim();
  if (isPosition(text)) {
    if (looksLikeTime.test(text))
      note(`${field}: ${text} is taken as a position in the log. For a time, write 2030-01 or 2030-01-31.`);
    return Number(text);
  }
  const { readTime } = await import('#config/time/read-time');
  const { startMs, endMs } = readTime(field, text, { nowMs, direction: 'past', afterMs });
  if (edge !== 'start') return new Date(Math.max(startMs, edge === 'last' ? endMs - 1 : endMs)).toISOString();
  const time = new Date(startMs).toISOString();
  if (startMs <= nowMs) return time;
  throw new Refusal(
    'invalid',
    `${field}: ${quote(text)} is ${time}, which is still to come; give a past time, such as "2h ago".`,
  );
}

export interface Period<Bound> {
  from?: Bound;
  to?: Bound;
}

/** Reads `--from` and `--to`. `edge` is `last` for a call that includes its `to`, and otherwise `end`. */
export async function periodOf(
  written: Period<string>,
  edge: 'last' | 'end',
  nowMs = Date.now(),
): Promise<Period<WireMoment>> {
  const from = written.from === undefined ? undefined : await momentOf('--from', written.from, { nowMs });
  const afterMs = typeof from === 'string' ? Date.parse(from) : undefined;
  const to =
    written.to === undefined ? undefined : await momentOf('--to', written.to, { nowMs, edge, afterMs });
  if (afterMs !== undefined && typeof to === 'string' && Date.parse(to) < afterMs)
    throw new Refusal('invalid', `--from: ${from} is after --to, ${to}; swap them.`);
  return { from, to };
}

/** Two moments to compare, in either order. A day, week or month as the second means its end, or now if that is sooner. */
export async function comparedMoments(
  from: string,
  to: string,
  nowMs = Date.now(),
): Promise<[WireMoment, WireMoment]> {
  const first = await momentOf('from', from, { nowMs });
  const second = await momentOf('to', to, { nowMs, edge: 'last' });
  if (typeof second === 'number' || Date.parse(second) <= nowMs) return [first, second];
  // This refuses one that has not even begun.
  await momentOf('to', to, { nowMs });
  return [first, new Date(nowMs).toISOString()];
}

export const momentText = (moment: WireMoment): string =>
  typeof moment === 'number' ? `position ${moment}` : moment;
