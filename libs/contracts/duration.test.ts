import { duration } from './duration';
import { time } from './time';

const seconds = duration(0, 1e9);

test.each([
  ['90', 90],
  ['500ms', 0.5],
  [' 1.5 H ', 5400],
  ['5min', 300],
  ['1h30m', 5400],
  ['1m500ms', 60.5],
  ['2 days, 4 hours', 187_200],
  ['1w', 604_800],
  ['PT1H30M', 5400],
  ['PT0,5S', 0.5],
  ['P0Y0M1DT0H0M0S', 86_400],
  ['1:30:00', 5400],
  ['48:00:00', 172_800],
  ['2-12', 216_000],
  ['2-12:30', 217_800],
  ['2-00:00:01', 172_801],
])('the duration %j is %d seconds', (text, expected) => {
  expect(seconds.parse(text)).toBe(expected);
});

test.each([
  ['30:00', '30m00s, as in Slurm, or 30h00m'],
  ['P1M', 'no fixed length'],
  ['2 years', 'no fixed length'],
  ...['', 'P', 'P1DT', '1h30', '30m1h', '1h 1h', '-1h', '1,5h', '1:75:00', '2025-11-01', '2h or so'].map(
    (text) => [text, 'must be seconds'],
  ),
])('the duration %j is refused', (text, problem) => {
  expect(seconds.safeParse(text).error?.issues[0]?.message).toContain(problem);
});

test.each([
  ['2030-01-31T09:00Z', '2030-01-31T09:00:00.000Z'],
  ['2030-01-31T09:00:00.123456789+0100', '2030-01-31T08:00:00.123Z'],
  ['2030-01-31 09:00:00,5-03', '2030-01-31T12:00:00.500Z'],
  ['20300131T090000Z', '2030-01-31T09:00:00.000Z'],
  ['2030-01-31T24:00:00Z', '2030-02-01T00:00:00.000Z'],
])('in a call, the time %j is %s', (text, expected) => {
  expect(time.parse(text)).toBe(Date.parse(expected));
});

test.each(['2030-01-31T09:00', '2030-02-31T09:00Z', '2030-01-31T25:00Z', '2030-01-31T09:00+0175', 'now'])(
  'in a call, the time %j is refused',
  (text) => expect(time.safeParse(text).success).toBe(false),
);
