import { type ParsedResult, parse } from 'chrono-node/en';
import { dayMsOf } from '#contracts';
import {
  type Span,
  UnreadableTime,
  dateText,
  dayMs,
  monthsFrom,
  noSuchDay,
  spanOf,
  twoReadings,
  unknownForm,
} from './span';
import { unclearZone } from './zones';

// All times in this file are local, and all text is in lower case.

/** Where a text that leaves out its day, week or year is looked for. */
export type Direction = 'past' | 'future';

const weekMs = 7 * dayMs;
const shifts: Record<string, number> = { last: -1, past: -1, previous: -1, this: 0, next: 1 };
/** The library gives each of these an hour or a day of its own choosing. */
const vague = /\b(morning|afternoon|evening|(to)?night|weekend|weekday|end of)\b|. midnight|midnight ./;

const monthName = /^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*/;

const todayOf = (nowMs: number): number => Math.floor(nowMs / dayMs) * dayMs;
const sinceMonday = (weekday: number): number => ((weekday + 6) % 7) * dayMs;
const mondayOf = (nowMs: number): number => todayOf(nowMs) - sinceMonday(new Date(nowMs).getUTCDay());

/** "last month" and its like are whole periods of the calendar, where the library would count back from now. */
export function calendarPeriod(text: string, nowMs: number): Span | undefined {
  const [, which, unit] = /^(last|previous|this|next) (week|month|quarter|year)$/.exec(text) ?? [];
  if (!which) return undefined;
  if (unit === 'week') return spanOf(mondayOf(nowMs) + shifts[which]! * weekMs, weekMs);
  const [now, months] = [new Date(nowMs), unit === 'year' ? 12 : unit === 'quarter' ? 3 : 1];
  return monthsFrom(
    now.getUTCFullYear(),
    (Math.floor(now.getUTCMonth() / months) + shifts[which]!) * months,
    months,
  );
}

/** The library also finds a time inside other words, which would then be ignored. */
function parseWhole(text: string, nowMs: number): ParsedResult | undefined {
  // It reads its reference by this machine's clocks, so it gets the date at which those show the local time.
  const [found] = parse(text, new Date(new Date(nowMs).toISOString().slice(0, -1)));
  return found?.text === text && !found.end ? found : undefined;
}

function weekdays(text: string, weekday: number, nowMs: number, direction: Direction): number[] {
  const inThisWeek = mondayOf(nowMs) + sinceMonday(weekday);
  const [, which, week] = /\b(last|past|this|next)\b( week)?/.exec(text) ?? [];
  const around = [-1, 0, 1].map((weeks) => inThisWeek + weeks * weekMs);
  if (!which || (which === 'this' && !week && direction === 'future')) return around;
  if (week || which === 'this') return [inThisWeek + shifts[which]! * weekMs];
  if (which !== 'next') return [around.findLast((startMs) => startMs < todayOf(nowMs))!];
  if (inThisWeek > todayOf(nowMs)) throw twoReadings(around.slice(1).map(dateText));
  return [inThisWeek + weekMs];
}

/** The days or months that a result can mean, in order. */
function datesOf({ start, text }: ParsedResult, nowMs: number, direction: Direction): Span[] {
  const [year, month, day] = [start.get('year')!, start.get('month')!, start.get('day')!];
  const days = (starts: number[]): Span[] => starts.map((startMs) => spanOf(startMs, dayMs));
  if (!start.isCertain('month')) {
    if (start.isCertain('weekday')) return days(weekdays(text, start.get('weekday')!, nowMs, direction));
    if (!start.isCertain('hour') || start.isCertain('year')) throw unknownForm();
    return days(direction === 'past' ? [todayOf(nowMs)] : [todayOf(nowMs), todayOf(nowMs) + dayMs]);
  }
  const years = start.isCertain('year')
    ? [year]
    : [-1, 0, 1].map((by) => new Date(nowMs).getUTCFullYear() + by);
  if (!start.isCertain('day')) {
    if (start.isCertain('hour') || start.isCertain('weekday')) throw unknownForm();
    // The library takes "Feb 30" for February 2030.
    if (start.isCertain('year') && !/\d{4}/.test(text)) throw noSuchDay();
    return years.map((one) => monthsFrom(one, month - 1));
  }
  const starts = years.flatMap((one) => dayMsOf(one, month, day) ?? []);
  if (starts.length === 0) throw new UnreadableTime('is in no year near this one; give its year');
  const weekday = start.isCertain('weekday') ? start.get('weekday') : undefined;
  const fitting = starts.filter(
    (startMs) => weekday === undefined || new Date(startMs).getUTCDay() === weekday,
  );
  if (fitting.length === 0) throw new UnreadableTime('names a weekday on which that date does not fall');
  return days(fitting);
}

/** "last november" is the one before this month. "this" is in this year, and "next" after this month. */
function shiftedMonth(text: string, nowMs: number): Span | undefined {
  const [, which, name] = /^(last|this|next) ([a-z]+)$/.exec(text) ?? [];
  if (!name || !monthName.test(name) || !parseWhole(name, nowMs)) return undefined;
  const [now, month] = [new Date(nowMs), parseWhole(name, nowMs)!.start.get('month')! - 1];
  const shift = shifts[which!]!;
  const isInThisYear = Math.sign(month - now.getUTCMonth()) === shift;
  return monthsFrom(now.getUTCFullYear() + (isInThisYear ? 0 : shift), month);
}

/** Everything that words can mean, in order: "friday" gives last week's, this week's and next week's. */
export function readWords(written: string, nowMs: number, direction: Direction): Span[] {
  if (vague.test(written))
    throw new UnreadableTime('names no exact time; write a day and an hour, such as "yesterday 18:00"');
  const month = shiftedMonth(written, nowMs);
  if (month) return [month];
  // Spreadsheets show November 2025 as Nov-25.
  const [, name, number] = /^([a-z]+)-(\d\d)$/.exec(written) ?? [];
  if (name && monthName.test(name)) throw twoReadings([`"${number} ${name}"`, `"${name} 20${number}"`]);
  // The library reads .5 as 5 milliseconds.
  const [decimals = ''] = /(?<=:\d\d:\d\d)[.,]\d+/.exec(written) ?? [];
  const text = written.replace(decimals, '').replace(/^(\d\d?)\. ?(?=[a-z])/, '$1 ');
  const found = parseWhole(text, nowMs);
  if (!found)
    throw parseWhole(text.replace(/\b(29|30|31)(st|th)?\b/, '28'), nowMs) ? noSuchDay() : unknownForm();
  const { start } = found;
  const clockMs =
    1000 * (start.get('hour')! * 3600 + start.get('minute')! * 60 + start.get('second')!) +
    Number(decimals.slice(1, 4).padEnd(3, '0'));
  if (start.isCertain('timezoneOffset'))
    throw found.tags().has('result/relativeDate') ? unknownForm() : unclearZone();
  // `readTime` counts from now itself. What is left to the library is a day with an hour: "2 days ago 14:00".
  if (found.tags().has('result/relativeDate') && !start.isCertain('hour')) throw unknownForm();
  const dates = datesOf(found, nowMs, direction);
  return start.isCertain('hour') ? dates.map(({ startMs }) => spanOf(startMs + clockMs)) : dates;
}
