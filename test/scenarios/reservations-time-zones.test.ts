import fc from 'fast-check';
import type { Request } from '#contracts';
import { Refusal } from '#contracts/wire';
import { bookingFromFile, bookingFromOptions } from '#config/requests/booking';
import { offsetOfTurn } from '../simulator/checker/occurrences';
import { originMs } from '../simulator/ports/memory-database';
import { runs } from '../support/thoroughness';
import { book, stageOf } from './booking';
import { Scenario, refusal } from './scenario';

const hourMs = 3_600_000;
const iso = (atMs: number) => new Date(atMs).toISOString();
const start = (size = 1, rules = '') =>
  Scenario.start(`queues: { booked: { reservable: true, reservations: { ${rules} } } }`, size);
const from = (time: string, hours: number, more: Partial<Request<'reservation.create'>> = {}) => ({
  queue: 'booked',
  arrival: iso(Date.parse(time)),
  deadline: iso(Date.parse(time) + hours * hourMs),
  stages: [stageOf(1, hours * 3600)],
  ...more,
});
// In 2030 Berlin's clocks change on 31 March and 27 October, and New York's on 10 March and 3 November.
const berlin = { every: '1d', timeZone: 'Europe/Berlin' };
const conflict = { code: 'conflict' };

test.each([
  ['keeps its hour in summer', '01-10T09:00+01:00', berlin, '07-01T09:00+02:00', '07-01T10:00+02:00'],
  ['keeps its hour in winter', '07-01T09:00+02:00', berlin, '12-01T09:00+01:00', '12-01T08:00+01:00'],
  [
    'is later when its hour is skipped',
    '01-10T02:00+01:00',
    berlin,
    '03-31T03:00+02:00',
    '03-31T01:00+01:00',
  ],
  [
    'takes the first of an hour that comes twice',
    '01-10T02:00+01:00',
    berlin,
    '10-27T02:00+02:00',
    '10-27T02:00+01:00',
  ],
  [
    'of 8h keeps its hours',
    '01-10T06:00+01:00',
    { ...berlin, every: '8h' },
    '07-01T22:00+02:00',
    '07-01T23:00+02:00',
  ],
  [
    'of a week keeps its hour',
    '01-07T09:00+01:00',
    { ...berlin, every: '7d' },
    '07-01T09:00+02:00',
    '07-01T10:00+02:00',
  ],
  [
    'without a zone keeps its period',
    '01-10T09:00+01:00',
    { every: '1d' },
    '07-01T10:00+02:00',
    '07-01T09:00+02:00',
  ],
])('a recurring booking %s', async (_, first, repeat, taken, free) => {
  const [recurring, rival, beside] = [
    from(`2030-${first}`, 1, repeat),
    from(`2030-${taken}`, 1),
    from(`2030-${free}`, 1),
  ];
  for (const [earlier, later] of [
    [recurring, rival],
    [rival, recurring],
  ]) {
    const scenario = await start();
    await book(scenario, beside);
    await book(scenario, earlier!);
    await expect(book(scenario, later!)).rejects.toMatchObject(conflict);
  }
});

test('bookings that meet only while one zone has changed and the other has not are a conflict', async () => {
  const scenario = await start();
  await book(scenario, from('2030-04-10T14:00+02:00', 1, berlin));
  const newYork = { every: '1d', timeZone: 'America/New_York' };
  await expect(book(scenario, from('2030-04-10T09:00-04:00', 1, newYork))).rejects.toMatchObject(
    refusal('conflict', 'clocks change'),
  );
  await book(scenario, from('2030-04-10T10:00-04:00', 1, newYork));
});

test('a booking of whole days does not count twice on a short day', async () => {
  const scenario = await start(2);
  await book(scenario, from('2030-01-10T12:00+01:00', 24, berlin));
  expect(await book(scenario, from('2030-03-31T12:00+02:00', 1))).toHaveLength(1);
});

test('userAverage holds over a short day', async () => {
  const scenario = await start(1, 'userAverage: 25%');
  await expect(book(scenario, from('2030-01-10T09:00+01:00', 6, berlin))).rejects.toMatchObject(
    refusal('conflict', 'userAverage'),
  );
  await book(scenario, from('2030-01-10T09:00+01:00', 5, berlin));
});

test('occurrences follow the clocks, and the log and a restart keep them', async () => {
  const scenario = await start();
  const { cluster } = scenario;
  await book(scenario, from('2030-03-30T02:30+01:00', 1, { id: 'nightly', ...berlin }));
  const starts = [];
  for (const time of ['2030-03-30T12:00Z', '2030-03-31T12:00Z']) {
    const now = cluster.database.wallMs.bind(cluster.database);
    const byMs = Date.parse(time) - now();
    cluster.database.wallMs = () => now() + byMs;
    cluster.clock.wallErrorMs += byMs;
    await cluster.snapshot();
    await cluster.restart();
    const [reservation] = (await cluster.call('reservation.list', {})).reservations;
    expect(reservation).toMatchObject({
      timeZone: 'Europe/Berlin',
      occurrence: { arrival: reservation!.slots[0]!.start },
    });
    starts.push(reservation!.slots[0]!.start);
  }
  expect(starts).toEqual(
    ['2030-03-31T03:30+02:00', '2030-04-01T02:30+02:00'].map((time) => iso(Date.parse(time))),
  );
  expect(cluster.events('reservation.recurred').map(({ offsetMs }) => offsetMs / hourMs)).toEqual([24, 47]);
});

test.each(['Europe/Berlim', '+02:00', ''])('the zone "%s" is refused', async (timeZone) => {
  await expect(
    book(await start(), from('2030-01-10T09:00Z', 1, { ...berlin, timeZone })),
  ).rejects.toMatchObject(refusal('invalid', 'IANA time zone'));
});

test('the command line reads local times in the named zone, and sends a zone only with a period', () => {
  const options = { queue: 'booked', at: '2030-07-01T09:00', for: '1h', timeZone: 'Asia/Tokyo' };
  const sent = { arrival: '2030-07-01T00:00:00.000Z', timeZone: 'Asia/Tokyo' };
  expect(bookingFromOptions({ ...options, every: '1d' }, originMs)).toMatchObject(sent);
  expect(bookingFromOptions(options, originMs)).toMatchObject({ ...sent, timeZone: undefined });
  const file = { ...from('2030-07-01T00:00Z', 1), arrival: options.at, every: '1d', timeZone: 'Asia/Tokyo' };
  expect(bookingFromFile(file, {}, originMs)).toMatchObject(sent);
  expect(() => bookingFromOptions({ ...options, timeZone: 'Tokyo' }, originMs)).toThrow(
    '--time-zone: must be',
  );
});

test('against a twin that lists two years of occurrences, no two meet, and a fixed start is refused only if they would', async () => {
  const asks = fc.record({
    day: fc.constantFrom(5, 68, 88, 89, 200, 298, 299),
    hour: fc.integer({ min: -2, max: 8 }),
    hours: fc.integer({ min: 1, max: 3 }),
    slack: fc.constantFrom(0, 0, 5),
    every: fc.constantFrom(undefined, 86_400, 86_400, 302_400, 604_800),
    timeZone: fc.constantFrom(undefined, 'Europe/Berlin', 'America/New_York', 'Australia/Lord_Howe'),
  });
  const property = fc.asyncProperty(fc.array(asks, { minLength: 4, maxLength: 5 }), async (all) => {
    const scenario = await start();
    const taken: number[][] = [];
    for (const { day, hour, hours, slack, every, timeZone } of all) {
      const arrivalMs = originMs + (day * 24 + hour) * hourMs;
      const deadline = iso(arrivalMs + (hours + slack) * hourMs);
      const outcome = await book(scenario, from(iso(arrivalMs), hours, { deadline, every, timeZone })).catch(
        (error: Refusal) => error,
      );
      const refused = outcome instanceof Refusal;
      const startMs = refused ? arrivalMs : originMs + outcome[0]![0]! * 1000;
      const slots = [{ startMs, endMs: startMs + hours * hourMs, resources: {}, count: 1 }];
      const entry = {
        queue: '',
        slots,
        offsetMs: 0,
        everyMs: every && every * 1000,
        timeZone,
        started: false,
      };
      const own = Array.from({ length: every ? (730 * 86_400) / every : 1 }, (_, turn) => {
        const atMs = startMs + offsetOfTurn(entry, turn);
        return [atMs, atMs + hours * hourMs];
      });
      const meets = own.some(([begin, end]) => taken.some((other) => begin! < other[1]! && other[0]! < end!));
      if (refused) expect(outcome.code).toBe('conflict');
      else taken.push(...own);
      if (!refused || slack === 0) expect(meets).toBe(refused);
    }
  });
  await fc.assert(property, { seed: 11, numRuns: runs(12), endOnFailure: true });
});
