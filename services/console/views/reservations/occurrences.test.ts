import type { ReservationView } from '#contracts';
import { occurrencesOf } from './occurrences';

/** Daily at 02:30 in Berlin since 29 March 2030. The clocks skip that time on the 31st, which is its present day. */
const nightly = {
  state: 'booked',
  arrival: '2030-03-29T01:30:00Z',
  every: 86_400,
  timeZone: 'Europe/Berlin',
  occurrence: { arrival: '2030-03-31T01:30:00Z' },
  slots: [{ start: '2030-03-31T01:30:00Z', end: '2030-03-31T02:30:00Z' }],
} as ReservationView;

function drawn(changes: Partial<ReservationView>, now: string, limit = 100) {
  const range = { fromMs: Date.parse('2030-03-01'), toMs: Date.parse('2030-04-02') };
  return occurrencesOf({ ...nightly, ...changes }, range, Date.parse(now), limit).map(
    ({ fromMs, state }) => `${new Date(fromMs).toISOString().slice(8, 16)} ${state}`,
  );
}

test('occurrences keep their local time after one that the clocks moved, and stop at the limit', () => {
  const all = ['29T01:30 past', '30T01:30 past', '31T01:30 booked', '01T00:30 booked'];
  expect(drawn({}, '2030-03-30T12:00Z')).toEqual(all);
  expect(drawn({}, '2030-03-30T12:00Z', 2)).toEqual(all.slice(0, 2));
});

test('a skipped occurrence is marked, and one that was given back has no later ones', () => {
  expect(drawn({ skippedLast: true }, '2030-03-30T12:00Z').slice(0, 2)).toEqual([
    '29T01:30 past',
    '30T01:30 skipped',
  ]);
  expect(drawn({ state: 'deleted' }, '2030-03-30T12:00Z').slice(2)).toEqual(['31T01:30 deleted']);
});
