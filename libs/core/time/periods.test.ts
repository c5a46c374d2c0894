import { periodAt } from './periods';

test.each([
  ['day', 'UTC', '2030-01-01T00:00Z', '2030-01-01T00:00Z', '2030-01-02T00:00Z'],
  ['week', 'UTC', '2030-01-06T23:59Z', '2029-12-31T00:00Z', '2030-01-07T00:00Z'],
  ['month', 'Asia/Kathmandu', '2030-12-31T18:15Z', '2030-12-31T18:15Z', '2031-01-31T18:15Z'],
  // 23 and 25 hours.
  ['day', 'Europe/Berlin', '2030-03-31T12:00Z', '2030-03-30T23:00Z', '2030-03-31T22:00Z'],
  ['day', 'Europe/Berlin', '2030-10-27T12:00Z', '2030-10-26T22:00Z', '2030-10-27T23:00Z'],
  // Midnight is skipped, comes twice, and is passed and taken back.
  ['day', 'America/Havana', '2023-03-12T12:00Z', '2023-03-12T05:00Z', '2023-03-13T04:00Z'],
  ['day', 'America/Havana', '2023-11-05T05:30Z', '2023-11-05T04:00Z', '2023-11-06T05:00Z'],
  ['day', 'America/St_Johns', '2010-11-07T02:45Z', '2010-11-07T02:30Z', '2010-11-08T03:30Z'],
] as const)('the %s in %s at %s', (per, zone, at, from, until) => {
  expect(periodAt(per, zone, Date.parse(at))).toEqual({
    fromMs: Date.parse(from),
    untilMs: Date.parse(until),
  });
});
