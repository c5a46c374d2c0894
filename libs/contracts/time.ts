import { z } from 'zod';

const isoTime =
  /^(\d{4})-?(\d\d)-?(\d\d)[Tt ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)? ?([Zz]|[+-]\d\d(?::?\d\d)?)?$/;

/** The start of a day in UTC, if the calendar has that day. Months count from 1. */
export function dayMsOf(year: number, month: number, day: number): number | undefined {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

/** How far `Z`, `+1`, `+0100` or `-03:30` is ahead of UTC. */
export function readOffset(text: string): number | undefined {
  if (/^z$/i.test(text)) return 0;
  const [, sign, hours, minutes = 0] = /^([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?$/.exec(text) ?? [];
  return sign ? Number(`${sign}60000`) * (Number(hours) * 60 + Number(minutes)) : undefined;
}

/** An ISO 8601 date and time. `localMs` is what its digits would mean in UTC, cut to the millisecond. */
export function readIsoTime(text: string): { localMs: number; offsetMs: number | undefined } | undefined {
  const [, year, month, day, hour, minute, second = '00', decimals = '', offset] = isoTime.exec(text) ?? [];
  const dayMs = dayMsOf(Number(year), Number(month), Number(day));
  const clockMs = Date.parse(
    `1970-01-01T${hour}:${minute}:${second}.${decimals.padEnd(3, '0').slice(0, 3)}Z`,
  );
  const offsetMs = offset === undefined ? undefined : readOffset(offset);
  if (dayMs === undefined || Number.isNaN(clockMs) || (offset && offsetMs === undefined)) return undefined;
  return { localMs: dayMs + clockMs, offsetMs };
}

const form = 'must be an ISO 8601 time with an offset, such as 2030-01-31T09:00:00Z';

/** A service does not know its caller's time zone, so calls need the offset. Gives milliseconds since 1970. */
export const time = z
  .string(form)
  .regex(isoTime, form)
  .meta({ format: 'date-time' })
  .transform((written, context) => {
    const read = readIsoTime(written);
    if (read?.offsetMs !== undefined) return read.localMs - read.offsetMs;
    context.addIssue({ code: 'custom', message: form });
    return z.NEVER;
  });
