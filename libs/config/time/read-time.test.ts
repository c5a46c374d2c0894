import { TimeZone } from '#core/time/time-zone';
import { bookingFromOptions } from '../requests/booking';
import { readTime } from './read-time';

const zone = TimeZone.named('Europe/Berlin');
/** A Thursday, at 10:30 in Berlin. */
const nowMs = Date.parse('2030-01-17T09:30Z');
const short = (ms: number) => new Date(ms).toISOString().replace(/(:00\.000)?Z/, '');

function read(text: string, context = {}) {
  const { startMs, endMs } = readTime('--at', text, { nowMs, zone, direction: 'past', ...context });
  return [...new Set([startMs, endMs])].map(short).join(' ');
}

const november = '2029-10-31T23:00 2029-11-30T23:00';
const thirteenth = '2029-11-12T23:00 2029-11-13T23:00';

test.each([
  ...['November 2029', '2029-11', '11/2029', 'november', 'last November'].map((text) => [text, november]),
  ...[
    '13.11.2029',
    '13. 11. 2029',
    '11/13/2029',
    '13-11-2029',
    '2029/11/13',
    '13 Nov 2029',
    '13. November 2029',
    'Nov 13th',
    'Tuesday, November 13, 2029',
  ].map((text) => [text, thirteenth]),
  ['04.04.2029', '2029-04-03T22:00 2029-04-04T22:00'],
  ['2029-03-25', '2029-03-24T23:00 2029-03-25T22:00'],
  ['last month', '2029-11-30T23:00 2029-12-31T23:00'],
  ['this week', '2030-01-13T23:00 2030-01-20T23:00'],
  ['last quarter', '2029-09-30T22:00 2029-12-31T23:00'],
  ['last year', '2028-12-31T23:00 2029-12-31T23:00'],
  ['last january', '2028-12-31T23:00 2029-01-31T23:00'],
  ['next february', '2030-01-31T23:00 2030-02-28T23:00'],
  ['2030-W01', '2029-12-30T23:00 2030-01-06T23:00'],
  ['Q4 2029', '2029-09-30T22:00 2029-12-31T23:00'],
  ['last 7 days', '2030-01-10T09:30 2030-01-17T09:30'],
  ['past month', '2029-12-17T09:30 2030-01-17T09:30'],
  ['friday', '2030-01-10T23:00 2030-01-11T23:00'],
  ['thursday 11:00', '2030-01-10T10:00'],
  ['last thursday 9am', '2030-01-10T08:00'],
  ['tuesday last week 9am', '2030-01-08T08:00'],
  ['1h30m ago', '2030-01-17T08:00'],
  ['an hour ago', '2030-01-17T08:30'],
  ['2 days ago 14:00', '2030-01-15T13:00'],
  ['yesterday 14:00+02:00', '2030-01-16T12:00'],
  ['yesterday noon', '2030-01-16T11:00'],
  ['13.11.2029 14:00:01.5', '2029-11-13T13:00:01.500'],
  ['2029-11-13T09:00:00.123456+0100', '2029-11-13T08:00:00.123'],
  ['2029-11-13 09:00:00 -0500', '2029-11-13T14:00'],
  ['2029-11-13 09:00 UTC', '2029-11-13T09:00'],
  ['Tue Nov 13 09:00:00 EST 2029', '2029-11-13T14:00'],
  ['9am Asia/Kolkata', '2030-01-17T03:30'],
  ['2029-10-28 02:30 CET', '2029-10-28T01:30'],
])('%j is %s', (text, expected) => {
  expect(read(text)).toBe(expected);
});

test.each([
  ['tomorrow 9am', '2030-01-18T08:00'],
  ['9am', '2030-01-18T08:00'],
  ['tuesday 9am', '2030-01-22T08:00'],
  ['next monday 9am', '2030-01-21T08:00'],
  ['2 Jan 9am', '2031-01-02T08:00'],
  ['in 2-00:00:00', '2030-01-19T09:30'],
])('for a reservation, %j is %s', (text, expected) => {
  expect(read(text, { direction: 'future' })).toBe(expected);
});

test('PST is clear in Los Angeles', () => {
  const context = { zone: TimeZone.named('America/Los_Angeles') };
  expect(read('Tue Nov 13 09:00:00 PST 2029', context)).toBe('2029-11-13T17:00');
  expect(() => read('2029-07-01 09:00 PST', context)).toThrow('-08:00 or');
});

test('the end of a period is refused where it could be the next one or the latest', () => {
  const context = { afterMs: Date.parse('2028-03-01T08:00Z') };
  expect(() => read('31 March', context)).toThrow('2028-03-31 or 2029-03-31');
  expect(() => read('november', context)).toThrow('2028-11 or 2029-11');
  expect(() => read('10:00', context)).toThrow('2028-03-01T10:00 or 2030-01-17T10:00');
  expect(read('today 10:00', context)).toBe('2030-01-17T09:00');
  expect(read('13.11.2029', context)).toBe(thirteenth);
  expect(read('10:00', { afterMs: nowMs - 3_600_000 })).toBe('2030-01-17T09:00');
});

test('a month before the 31st is the end of a shorter month', () => {
  expect(read('1 month ago', { nowMs: Date.parse('2029-12-31T09:00Z') })).toBe('2029-11-30T09:00');
});

test.each([
  ['17:00', '2030-01-22T16:00'],
  ['wednesday', '2030-01-23T23:00'],
  ['in 1w', '2030-01-24T09:30'],
])('a reservation from Tuesday until %j ends at %s', (until, expected) => {
  const options = { queue: 'a', for: '1h', at: 'tuesday 9am', until, timeZone: 'Europe/Berlin' };
  expect(short(Date.parse(bookingFromOptions(options, nowMs).deadline))).toBe(expected);
});

test.each([
  ['03-04-2025', '2025-03-04 or 2025-04-03'],
  ['13.11.25', '2013-11-25 or 2025-11-13'],
  ['next friday', '2030-01-18 or 2030-01-25'],
  ...['2025-13-01', '31.02.2025', '31 February 2025', 'Feb 30', '2025-02-30T09:00Z'].map((text) => [
    text,
    'calendar does not have',
  ]),
  ['3M ago', '3 minutes or 3 months'],
  ['Nov-25', '"25 nov" or "nov 2025"'],
  ['2029-W53', 'week that its year does not have'],
  ['9am PST', 'several offsets'],
  ['2025-13', 'no year has'],
  ['11/25', 'no whole date'],
  ['yesterday 09:00-10:00', 'no whole date'],
  ['Friday 15 January 2030', 'weekday'],
  ['2029-03-25 02:30', 'is skipped'],
  [
    '2029-10-28 02:30',
    'comes twice when the clocks change, and could be 2029-10-28T02:30:00+02:00 or 2029-10-28T02:30:00+01:00',
  ],
  ['9am IST', 'several offsets'],
  ['2029-07-01 09:00 CET', '+01:00 or 2029-07-01T09:00:00+02:00'],
  ['30:00 ago', 'as in Slurm'],
  ['last night', 'no exact time'],
  ['99999999999 days ago', 'outside the years'],
  ...['November 2025 9am', 'since yesterday', '2025', '2025-11-01T25:00', '9am Mars/Olympus'].map((text) => [
    text,
    'must be a time',
  ]),
])('%j is refused', (text, problem) => {
  expect(() => read(text)).toThrow(problem);
});
