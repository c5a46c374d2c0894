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
} from './span';

const date = /(?<![\d:./-])(\d{4}|\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?(?![\d:./-])/;

/** Every day that three numbers can mean: year first, day first or month first. */
function daysOf(first: string, middle: string, last: string): Set<number> {
  const orders = [
    [first, middle, last],
    [last, middle, first],
    [last, first, middle],
  ] as const;
  return new Set(
    orders.flatMap(([year, month, day]) =>
      year.length < 2 ? [] : (dayMsOf(Number(year.padStart(4, '20')), Number(month), Number(day)) ?? []),
    ),
  );
}

/** Rewrites a date such as `13.11.2025` as `2025-11-13`, if it can mean only one day. */
export function withIsoDate(text: string): string {
  const [written, first, , middle, last] = date.exec(text) ?? [];
  if (/\d[/-]\d|(?<!:\d\d:\d)\d\.\d/.test(written ? text.replace(written, ' ') : text))
    throw new UnreadableTime('has numbers that are no whole date or time; write them as in 2030-01-31 09:00');
  if (!written) return text;
  const days = [...daysOf(first!, middle!, last!)].sort((a, b) => a - b).map(dateText);
  if (days.length === 0) throw noSuchDay();
  if (days.length > 1) throw twoReadings(days);
  return text.replace(written, days[0]!);
}

/** ISO 8601's first week is the one with 4 January, and a week belongs to the year of its Thursday. */
function isoWeek(year: number, week: number): Span {
  const fourth = new Date(Date.UTC(year, 0, 4));
  const mondayMs = fourth.getTime() + (7 * (week - 1) - ((fourth.getUTCDay() + 6) % 7)) * dayMs;
  if (new Date(mondayMs + 3 * dayMs).getUTCFullYear() !== year)
    throw new UnreadableTime('names a week that its year does not have');
  return spanOf(mondayMs, 7 * dayMs);
}

/** A month such as `2025-11` or `11/2025`, a week such as `2025-W46`, or a quarter such as `Q3 2025`. */
export function numberedPeriod(text: string): Span | undefined {
  const [, ofYear, week, quarter] =
    /^([12]\d{3})[ -]?(?:w(\d\d?)|q([1-4]))$/.exec(text.replace(/^(q\d)[ /-](\d{4})$/, '$2$1')) ?? [];
  if (week) return isoWeek(Number(ofYear), Number(week));
  if (quarter) return monthsFrom(Number(ofYear), 3 * (Number(quarter) - 1), 3);
  const [, year, month] =
    /^([12]\d{3})[./-](\d\d?)$/.exec(text.replace(/^(\d\d?)[./-](\d{4})$/, '$2-$1')) ?? [];
  if (!year) return undefined;
  if (Number(month) < 1 || Number(month) > 12) throw new UnreadableTime('names a month that no year has');
  return monthsFrom(Number(year), Number(month) - 1);
}
