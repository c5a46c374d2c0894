import { readDuration, readIsoTime } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { numberedPeriod, withIsoDate } from './numeric-dates';
import { type Span, UnreadableTime, dayMs, localText, spanOf, twoReadings, unknownForm } from './span';
import { type Direction, calendarPeriod, readWords } from './words';
import { type Zone, firstInstantOf, fixedZone, onlyInstantOf, ownZone, splitZone } from './zones';

export interface TimeContext {
  nowMs: number;
  direction: Direction;
  /** For a time that names no zone. This machine's by default. */
  zone?: Zone;
  /** The start of the period that this time ends: "friday" is then one that comes after it. */
  afterMs?: number;
}

const countsFromNow = /\b(today|tomorrow|yesterday|now|ago|last|this|next|in)\b/;

/** Months differ in length, so they go by the calendar: one month before 31 March is the end of February. */
function monthsLater(count: number, { nowMs, zone = ownZone }: TimeContext): number {
  const localMs = nowMs + zone.offsetAt(nowMs);
  const now = new Date(localMs);
  const [year, month] = [now.getUTCFullYear(), now.getUTCMonth() + count];
  const startMs = Math.min(Date.UTC(year, month, now.getUTCDate()), Date.UTC(year, month + 1, 0));
  return firstInstantOf(startMs + (localMs % dayMs), zone);
}

/** "2h ago" and "in 1h30m" are instants, and "last 7 days" is the period that ends now. */
function countedFromNow(text: string, context: TimeContext): Span | undefined {
  const [, lead, written, trail] = /^(in |last |past |-|\+)?(.+?)( ago| from now)?$/.exec(text) ?? [];
  if (!lead === !trail) return undefined;
  const sign = ['in ', '+', ' from now'].includes(lead ?? trail!) ? 1 : -1;
  const isPeriod = lead === 'last ' || lead === 'past ';
  const length = written!.replace(/^(an?|one) /, '1 ').replace(/^(?=(hour|day|week|month|year)$)/, '1 ');
  // Only "in 90" is seconds: "-5" and "last 5" could be anything.
  if (/^[\d.]+$/.test(length) && lead !== 'in ') return undefined;
  const [, count, unit] = /^(\d{1,3}) ?(mos?|months?|y|yrs?|years?)$/.exec(length) ?? [];
  const seconds = readDuration(length);
  let atMs: number;
  if (unit) atMs = monthsLater(sign * Number(count) * (unit.startsWith('y') ? 12 : 1), context);
  else if (typeof seconds === 'number') atMs = context.nowMs + sign * Math.round(seconds * 1000);
  else if (/^[\d:]+$/.test(length)) throw new UnreadableTime(seconds.problem);
  else return undefined;
  return { startMs: atMs, endMs: isPeriod ? context.nowMs : atMs };
}

/** Of the readings of "friday" or "15 March", the nearest in the direction that is asked for. */
function nearest(spans: Span[], direction: Direction, nowMs: number, afterMs: number | undefined): Span {
  if (direction === 'future') return spans.find(({ endMs }) => endMs > (afterMs ?? nowMs)) ?? spans.at(-1)!;
  const ending = spans.filter(({ endMs }) => endMs > (afterMs ?? -Infinity));
  return ending.findLast(({ startMs }) => startMs <= nowMs) ?? ending[0] ?? spans.at(-1)!;
}

/** After "1 March 2025", "31 March" and "17:00" could be the next ones, as well as the latest. */
function checkEnd(text: string, latest: Span, afterMs: number, direction: Direction): void {
  if (direction === 'future' || latest.endMs <= afterMs || countsFromNow.test(text)) return;
  if (/\b(mon|tue|wed|thu|fri|sat|sun)/.test(text)) return;
  const next = readWords(text, afterMs, 'future').find(({ endMs }) => endMs > afterMs);
  if (next && next.startMs < latest.startMs) throw twoReadings([next, latest].map(localText));
}

function readText(text: string, context: TimeContext): Span {
  const { nowMs, direction, afterMs } = context;
  if (text === 'now') return spanOf(nowMs);
  const counted = calendarPeriod(text, nowMs) ? undefined : countedFromNow(text, context);
  if (counted) return counted;

  const { rest, zone = context.zone ?? ownZone, offsetMs } = splitZone(text, context.zone ?? ownZone, nowMs);
  const iso = readIsoTime(rest);
  if (iso) {
    if (iso.offsetMs !== undefined && rest !== text) throw unknownForm();
    const clocks = iso.offsetMs === undefined ? zone : fixedZone(iso.offsetMs);
    return spanOf(onlyInstantOf(iso.localMs, clocks, offsetMs));
  }

  const localOf = (atMs: number): number => atMs + zone.offsetAt(atMs);
  const after = afterMs === undefined ? undefined : localOf(afterMs);
  // In `--at "friday 9am" --until 17:00`, the end is looked for from the start on, and not from now.
  const fromMs = direction === 'future' && !countsFromNow.test(rest) ? after : undefined;
  const period = numberedPeriod(rest) ?? calendarPeriod(rest, localOf(nowMs));
  const words = period ? '' : withIsoDate(rest.replace(/(?<=\d)t(?=\d)/, ' '));
  const span =
    period ??
    nearest(readWords(words, fromMs ?? localOf(nowMs), direction), direction, localOf(nowMs), after);
  if (!period && after !== undefined) checkEnd(words, span, after, direction);
  const { startMs, endMs } = span;
  if (startMs === endMs) return spanOf(onlyInstantOf(startMs, zone, offsetMs));
  return { startMs: firstInstantOf(startMs, zone), endMs: firstInstantOf(endMs, zone) };
}

/** The one reader of times as people write them. The forms are in docs/reference/times.md. */
export function readTime(field: string, written: string, context: TimeContext): Span {
  const text = written.trim().replace(/\s+/g, ' ');
  try {
    // The library takes quadratic time.
    if (text.length > limits.nameLength) throw new UnreadableTime(`is over ${limits.nameLength} characters`);
    // Grafana and Elasticsearch write months so.
    const [, count] = /^(?:[a-z]+ |[+-])?(\d+) ?M(?: [a-z ]+)?$/.exec(text) ?? [];
    if (count) throw twoReadings([`${count} minutes`, `${count} months`]);
    const span = readText(text.toLowerCase(), context);
    if (span.startMs >= Date.UTC(1900, 0) && span.endMs < Date.UTC(10_000, 0)) return span;
    throw new UnreadableTime('is outside the years 1900 to 9999');
  } catch (error) {
    if (!(error instanceof UnreadableTime)) throw error;
    throw new Refusal('invalid', `${field}: ${quote(text)} ${error.message}.`);
  }
}
