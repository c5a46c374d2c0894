import { z } from 'zod';
import { limits } from '#contracts/wire';

const form = 'must be seconds as a number, or text such as 90s, 1h30m, PT2H or 2-00:00:00';

/** Each spelling captures these in this order, and may leave any of them out. */
const unitSeconds = [604_800, 86_400, 3600, 60, 1, 0.001];
const unitNames = [
  'w|wks?|weeks?',
  'd|days?',
  'h|hrs?|hours?',
  'm|mins?|minutes?',
  's|secs?|seconds?',
  'ms|milliseconds?',
];
const isoPart = (letter: string): string => String.raw`(?:(\d+(?:[.,]\d+)?)${letter})?`;
const spellings = [
  /^()()()()(\d+(?:\.\d+)?)$/,
  new RegExp(
    `^${unitNames.map((unit) => String.raw`(?:(\d+(?:\.\d+)?) ?(?:${unit})(?:,? (?:and )?)?)?`).join('')}$`,
  ),
  new RegExp(`^p${isoPart('w')}${isoPart('d')}(?:t(?!$)${isoPart('h')}${isoPart('m')}${isoPart('s')})?$`),
  // Slurm's: hours:minutes:seconds, and days-hours[:minutes[:seconds]].
  /^()()(\d+):([0-5]?\d):([0-5]?\d(?:\.\d+)?)$/,
  /^()(\d+)-([01]?\d|2[0-3])(?::([0-5]?\d)(?::([0-5]?\d(?:\.\d+)?))?)?$/,
];

/** The one reader of durations. Gives seconds, or else what is wrong with the text. */
export function readDuration(written: string): number | { problem: string } {
  if (written.length > limits.nameLength) return { problem: form };
  // Some programs write every part of an ISO duration, as in P0Y0M1DT0H0M0S.
  const text = written
    .trim()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^p(0+y)?(0+m)?/, 'p');
  for (const spelling of spellings) {
    const parts = spelling.exec(text)?.slice(1);
    if (parts?.some(Boolean))
      return parts.reduce((sum, part = '', at) => sum + Number(part.replace(',', '.')) * unitSeconds[at]!, 0);
  }
  const [, first, second] = /^(\d+):([0-5]\d)$/.exec(text) ?? [];
  if (first)
    return {
      problem: `could be ${first}m${second}s, as in Slurm, or ${first}h${second}m; write one of those`,
    };
  if (/^p[\d.,]+[ym]|\d ?(mos?|months?|y|yrs?|years?)\b/.test(text))
    return { problem: 'has months or years, which have no fixed length; write days, such as 30d' };
  return { problem: form };
}

/** Seconds as a number, or text for `readDuration`. Gives seconds, to the millisecond. */
export function duration(leastSeconds: number, maxSeconds: number): z.ZodType<number, number | string> {
  return z.union([z.number(), z.string()], form).transform((value, context) => {
    const read = typeof value === 'number' ? value : readDuration(value);
    const seconds = typeof read === 'number' ? Math.round(read * 1000) / 1000 : NaN;
    if (seconds >= leastSeconds && seconds <= maxSeconds) return seconds;
    const message =
      typeof read === 'number' ? `must be from ${leastSeconds} to ${maxSeconds} seconds` : read.problem;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });
}
