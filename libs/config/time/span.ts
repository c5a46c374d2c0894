export const dayMs = 86_400_000;

/** What a text names. The end is not part of it, and an instant ends where it starts. */
export interface Span {
  startMs: number;
  endMs: number;
}

export const spanOf = (startMs: number, lengthMs = 0): Span => ({ startMs, endMs: startMs + lengthMs });

/** Months count from 0, and may run over into other years. */
export function monthsFrom(year: number, month: number, count = 1): Span {
  return { startMs: Date.UTC(year, month), endMs: Date.UTC(year, month + count) };
}

export const dateText = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

/** A local month, day or instant, in a form that is read back. */
export function localText({ startMs, endMs }: Span): string {
  return new Date(startMs).toISOString().slice(0, startMs === endMs ? 16 : endMs - startMs > dayMs ? 7 : 10);
}

/** What is wrong with a text, worded to follow it. `readTime` adds the field and the text. */
export class UnreadableTime extends Error {}

export const unknownForm = (): UnreadableTime =>
  new UnreadableTime(
    'must be a time such as 2030-01-31T09:00, 2030-01, "friday 14:00", "2h ago" or "in 10m"',
  );

export const noSuchDay = (): UnreadableTime =>
  new UnreadableTime('names a day that the calendar does not have');

export const twoReadings = (readings: string[]): UnreadableTime =>
  new UnreadableTime(`could be ${readings.join(' or ')}; write the one that you mean`);
