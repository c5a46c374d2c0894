import { readOffset } from '#contracts';
import { TimeZone } from '#core/time/time-zone';
import { UnreadableTime, dayMs, twoReadings, unknownForm } from './span';

/** The clocks that a local time is read by. Local times are milliseconds, as in `TimeZone`. */
export interface Zone {
  offsetAt(atMs: number): number;
}

/** Asked of `Date`, since `TZ` need not name an IANA zone. */
export const ownZone: Zone = { offsetAt: (atMs) => -60_000 * new Date(atMs).getTimezoneOffset() };

export const fixedZone = (offsetMs: number): Zone => ({ offsetAt: () => offsetMs });

/** Abbreviations with one meaning, each with its hours ahead of UTC and a place that uses it. */
const abbreviations = new Map<string, [hours: number, place: string]>([
  ['cet', [1, 'Europe/Berlin']],
  ['cest', [2, 'Europe/Berlin']],
  ['eet', [2, 'Europe/Athens']],
  ['eest', [3, 'Europe/Athens']],
  ['est', [-5, 'America/New_York']],
  ['edt', [-4, 'America/New_York']],
  ['mdt', [-6, 'America/Denver']],
  ['pdt', [-7, 'America/Los_Angeles']],
  ['jst', [9, 'Asia/Tokyo']],
  ['kst', [9, 'Asia/Seoul']],
]);

/** Those with several meanings count only for someone whose clocks are those of the place. */
const ownAbbreviations = new Map<string, [hours: number, place: string]>([
  ['pst', [-8, 'America/Los_Angeles']],
  ['cst', [-6, 'America/Chicago']],
  ['cdt', [-5, 'America/Chicago']],
  ['bst', [1, 'Europe/London']],
  ['ist', [5.5, 'Asia/Kolkata']],
]);

function meaningOf(word: string, own: Zone, nowMs: number): [hours: number, place: string] | undefined {
  const meaning = ownAbbreviations.get(word);
  if (!meaning) return abbreviations.get(word);
  const place = TimeZone.named(meaning[1])!;
  const isOwn = [nowMs, nowMs - 182 * dayMs].every((atMs) => own.offsetAt(atMs) === place.offsetAt(atMs));
  return isOwn ? meaning : undefined;
}

export const unclearZone = (): UnreadableTime =>
  new UnreadableTime(
    'has a zone abbreviation that could mean several offsets; write one such as +05:30, or a name such as Asia/Kolkata',
  );

export interface WrittenZone {
  /** The text without the zone. */
  rest: string;
  zone?: Zone;
  /** What an abbreviation stands for. "CET" in July could be meant to the letter, or as Berlin's time. */
  offsetMs?: number;
}

/** A zone comes last, or before the year as `date` prints it. The text is in lower case. */
export function splitZone(text: string, own: Zone, nowMs: number): WrittenZone {
  // A minus needs its space, since 09:00-10:00 is more likely a range.
  const spaced = text.replace(/(?<=:\d\d)(?=z$|\+)/, ' ');
  const [, before, word, year = ''] = /^(.+) ([a-z+-]\S*)( \d{4})?$/.exec(spaced) ?? [];
  if (word === undefined) return { rest: text };
  const rest = `${before}${year}`;
  const offsetMs = readOffset(word.replace(/^(utc|gmt)/, '') || 'z');
  if (offsetMs !== undefined) return { rest, zone: fixedZone(offsetMs) };
  const [hours, place = word] = meaningOf(word, own, nowMs) ?? [];
  const zone = place.includes('/') && TimeZone.named(place);
  return zone ? { rest, zone, offsetMs: hours && hours * 3_600_000 } : { rest: text };
}

function offsetText(offsetMs: number): string {
  return `${offsetMs < 0 ? '-' : '+'}${new Date(Math.abs(offsetMs)).toISOString().slice(11, 16)}`;
}

/** The offsets around a local time, and those of them under which the clocks really show it. */
function offsetsAt(localMs: number, zone: Zone): { near: number[]; fitting: number[] } {
  if (Number.isNaN(new Date(Math.abs(localMs) + 1000 * dayMs).getTime())) throw unknownForm();
  const near = [...new Set([zone.offsetAt(localMs - dayMs), zone.offsetAt(localMs + dayMs)])];
  return { near, fitting: near.filter((offsetMs) => zone.offsetAt(localMs - offsetMs) === offsetMs) };
}

/** When the clocks first reach a local time. A day has a start even where they skip midnight. */
export function firstInstantOf(localMs: number, zone: Zone): number {
  const { near, fitting } = offsetsAt(localMs, zone);
  return localMs - (fitting[0] ?? near[0]!);
}

/** Refuses a local time that the clocks skip or repeat, unless an abbreviation has said which is meant. */
export function onlyInstantOf(localMs: number, zone: Zone, statedMs?: number): number {
  const { near, fitting } = offsetsAt(localMs, zone);
  const local = new Date(localMs).toISOString().slice(0, 19);
  const readings = (offsets: number[]): UnreadableTime =>
    twoReadings([...new Set(offsets)].map((offsetMs) => `${local}${offsetText(offsetMs)}`));
  if (statedMs !== undefined) {
    if (fitting.includes(statedMs)) return localMs - statedMs;
    throw readings([statedMs, ...near]);
  }
  if (fitting.length === 1) return localMs - fitting[0]!;
  const cause = fitting.length === 0 ? 'is skipped' : 'comes twice';
  throw new UnreadableTime(`${cause} when the clocks change, and ${readings(near).message}`);
}
