import {
  type Entry,
  booked,
  configured,
  forgedLog,
  registered,
  startMs,
  verdictOn,
} from '../../../../test/support/forged-log';
import { verify } from '../verify';
import { Booking } from './booking';

const [hour, day] = [3600, 86_400];
const reservable = (a = {}, b = {}) => [configured({ a: { reservable: true, ...a }, b }), registered()];
const open = reservable();
const terms = (reservations: object) => reservable({ reservations });
const daily = (timeZone?: string) => ({ definition: { every: day, timeZone } });
const bob = { by: 'bob' };
const resources = { memory: 1 };
const slot = (from: number, to: number, count = 1) => ({
  startMs: startMs + from * 1000,
  endMs: startMs + to * 1000,
  resources,
  count,
});
const stage = (duration: number, more = {}) => ({ resources, count: 1, duration, ...more });
const staged = (definition: object, ...slots: object[]) => [
  ...open,
  booked('r', 0, 100, 1, { definition, slots }),
];
const two = (interpreter: string) => ({ interpreter, stages: [stage(10), stage(20)] });
const updated = (booking: object, more = {}) => ({ ...booking, type: 'reservation.updated', ...more });
const moved = (booking: object) => updated(booking, { by: undefined, cause: 3 });
const about = (type: string, more = {}) => ({
  type: `reservation.${type}`,
  cause: 3,
  reservation: 'r',
  ...more,
});
const [r, half, full] = [booked('r', 10, 20, 30), { percent: 50 }, 'more is booked than the guarantee'];
const gpus = (gpu: number) => {
  const size = { resources: { memory: 10, gpu }, devices: ['gpu'] };
  return [
    configured({ a: { reservable: true, capacity: { resources: { gpu: 1 } } } }),
    registered({ memory: 100, 'gpu[0]': 1, 'gpu[1]': 1 }),
    booked('r', 0, 10, 1, {
      definition: { stages: [stage(10, size)] },
      slots: [{ ...slot(0, 10), ...size }],
    }),
  ];
};

test.each<[string, Entry[]]>([
  ['was not reservable', [configured(), registered(), r]],
  ['was stopped', [...reservable({ state: 'stopped' }), r]],
  ['outside its window', staged({ stages: [stage(10)] }, slot(95, 105))],
  ['starts in the past', [...open, 11, r]],
  ['period is shorter', [...open, booked('r', 0, 20, 1, { definition: { every: 10 } })]],
  ['not the containers', staged({ stages: [stage(10)] }, slot(0, 10, 2))],
  ['not the containers', staged({ stages: [stage(10)] }, slot(0, 20))],
  ['not the containers', staged({ stages: [stage(10, { count: 2, gang: 2 })] }, slot(0, 10), slot(10, 20))],
  ['not the containers', staged(two('any'), slot(0, 10), slot(10, 30))],
  ['passes', staged(two('any'), slot(10, 30))],
  ['out of order', staged(two('order'), slot(0, 10), slot(5, 25))],
  ['have a gap', staged(two('order-no-gap'), slot(0, 10), slot(11, 31))],
  ['passes', staged(two('order'), slot(0, 10), slot(11, 31))],
  [full, [...open, booked('r', 10, 20, 51)]],
  ['passes', [...open, booked('r', 10, 20, 50)]],
  ['which was 25 of memory', [...reservable({}, { capacity: { weight: 3 } }), r]],
  ['which was 20 of memory', [...reservable({}, { capacity: { resources: { memory: 80 } } }), r]],
  ['which was 10 of memory', [...reservable({ max: { percent: 10 } }), r]],
  ['which was 1 of gpu', gpus(2)],
  ['passes', gpus(1)],
  [full, [...open, r, booked('s', 19, 30, 21, bob)]],
  ['passes', [...open, r, booked('s', 20, 30, 21, bob)]],
  ['passes', [...open, r, about('ended', { reason: 'cancelled' }), booked('s', 10, 20, 50)]],
  ['passes', [...open, r, updated(booked('r', 10, 20, 50))]],
  [full, [...open, r, booked('s', 10, 20, 20), updated(booked('r', 10, 20, 31))]],
  [full, [...open, booked('r', 0, hour, 30, daily()), booked('s', 90 * day, 90 * day + 1, 30)]],
  [full, [...open, booked('s', 90 * day, 90 * day + 1, 30), booked('r', 0, hour, 30, daily())]],
  [
    full,
    [
      ...open,
      booked('s', 3 * day, 3 * day + 1, 30, { definition: { every: 7 * day } }),
      booked('r', 0, hour, 30, daily()),
    ],
  ],
  // In summer, the one in Berlin comes an hour earlier.
  [
    full,
    [...open, booked('s', 0, hour, 30, daily()), booked('r', hour, 2 * hour, 30, daily('Europe/Berlin'))],
  ],
  [
    'passes',
    [...open, booked('s', 0, hour, 30, daily()), booked('r', 2 * hour, 3 * hour, 30, daily('Europe/Berlin'))],
  ],
  ['ann passes userMax', [...terms({ userMax: half }), booked('r', 0, 9, 20), booked('s', 8, 20, 6)]],
  ['passes', [...terms({ userMax: half }), booked('r', 0, 9, 20), booked('s', 8, 20, 6, bob)]],
  [
    'ann passes userAverage',
    [...terms({ userAverage: half, window: 100 }), booked('r', 0, 30, 50), booked('s', 79, 100, 50)],
  ],
  [
    'passes',
    [...terms({ userAverage: half, window: 100 }), booked('r', 0, 30, 50), booked('s', 80, 101, 50)],
  ],
  [
    'ann passes userAverage',
    [...terms({ userAverage: half }), booked('r', 0, 1801, 50, { definition: { every: hour } })],
  ],
  ['changed what was asked', [...open, r, moved(booked('r', 30, 40, 30))]],
  [full, [...open, r, configured({ version: 2, a: { reservable: true, max: { percent: 10 } } }), moved(r)]],
  ['started before its time', [...open, r, 9, about('started')]],
  ['expired before its end', [...open, r, 19, about('ended', { reason: 'expired' })]],
  ['was not over', [...open, booked('r', 0, 10, 1, daily()), 9, about('recurred', { offsetMs: day * 1000 })]],
  [
    'no occurrence is due',
    [...open, booked('r', 0, 10, 1, daily()), 10, about('recurred', { offsetMs: 60_000 })],
  ],
])('case %#: %s', async (words, entries) => {
  const verdict = await verdictOn(entries);
  if (words === 'passes') expect(verdict).toBe(words);
  else expect(verdict).toContain(words);
});

test('the work for a booking does not grow with the bookings beside it', async () => {
  const between = jest.spyOn(Booking.prototype, 'between');
  const many = Array.from({ length: 2000 }, (_, at) =>
    booked(`r${at}`, at * 10, at * 10 + 20, 20, { by: `u${at}` }),
  );
  expect(await verify(forgedLog([...open, booked('d', day / 2, day, 10, daily()), ...many]))).toMatchObject({
    ok: true,
  });
  expect(between.mock.calls.length).toBeLessThan(10 * many.length);
  between.mockRestore();
});
