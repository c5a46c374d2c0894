import { comparedMoments, momentOf, periodOf } from './moment';

const local = (day: number, ...time: number[]) => new Date(2030, 0, day, ...time).toISOString();
/** A Thursday. */
const nowMs = Date.parse(local(17, 10, 30));

test.each([
  ['1200', 1200],
  [' 0 ', 0],
  ['now', local(17, 10, 30)],
  ['2030-01-15T09:00:01.250Z', '2030-01-15T09:00:01.250Z'],
  ['2030-01-15T09:00+02:00', '2030-01-15T07:00:00.000Z'],
  ['2030-01-15T09:00', local(15, 9)],
  ['2030-01-15  09:00', local(15, 9)],
  ['2030-01-15', local(15)],
  ['2h ago', local(17, 8, 30)],
  ['90s ago', local(17, 10, 28, 30)],
  ['5m ago', local(17, 10, 25)],
  ['2 Days Ago', local(15, 10, 30)],
  ['yesterday', local(16)],
  ['yesterday 14:00', local(16, 14)],
  ['last tuesday 9am', local(15, 9)],
  ['09:15', local(17, 9, 15)],
])('%j is %j', async (text, moment) => {
  expect(await momentOf('--at', text, { nowMs })).toBe(moment);
});

test('as the end of a period, a day includes all of itself', async () => {
  expect(await momentOf('--to', 'today', { nowMs, edge: 'last' })).toBe(local(17, 23, 59, 59, 999));
});

test('periods that follow each other leave no gap', async () => {
  const [first, second] = [{ from: '2030-01-15', to: '2030-01-15' }, { from: 'yesterday' }];
  expect((await periodOf(first, 'end', nowMs)).to).toBe((await periodOf(second, 'end', nowMs)).from);
});

test('a period ends after it starts', async () => {
  expect(await periodOf({ from: 'monday', to: 'friday' }, 'end', nowMs)).toEqual({
    from: local(14),
    to: local(19),
  });
  await expect(periodOf({ from: 'today', to: '2030-01-02' }, 'last', nowMs)).rejects.toThrow('swap them');
});

test('a day that is compared with itself is all of that day, up to now', async () => {
  expect(await comparedMoments('yesterday', 'yesterday', nowMs)).toEqual([
    local(16),
    local(16, 23, 59, 59, 999),
  ]);
  expect(await comparedMoments('today', 'today', nowMs)).toEqual([local(17), local(17, 10, 30)]);
  await expect(comparedMoments('today', 'tomorrow', nowMs)).rejects.toThrow('still to come');
});

test('a position that looks like a year is pointed out', async () => {
  const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  expect(await momentOf('--from', '2025')).toBe(2025);
  expect(write).toHaveBeenCalledWith(expect.stringContaining('2025 is taken as a position'));
  write.mockRestore();
});

test.each([
  ['', 'must be a time'],
  ['-5', 'must be a time'],
  ['2030-02-30', 'the calendar does not have'],
  ['yesterday teatime', 'must be a time'],
  ['monday to tuesday', 'must be a time'],
  ['01/02/2030', '2030-01-02 or 2030-02-01'],
  ['in 2h', 'still to come'],
  ['tomorrow', 'still to come'],
])('%j is refused', async (text, problem) => {
  await expect(momentOf('--at', text, { nowMs })).rejects.toThrow(new RegExp(`^--at: .*${problem}`));
});
