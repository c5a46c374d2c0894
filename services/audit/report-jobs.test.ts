import { ReportJobs } from './report-jobs';

const body = { id: 'one', timeZone: 'UTC' };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('a long report is written once, kept for a minute, and shared with no other user or id', async () => {
  const write = jest.fn(
    (_, user: string) => new Promise<{ html: string }>((give) => setTimeout(give, 5000, { html: user })),
  );
  const jobs = new ReportJobs(write);
  const askAndWait = async (ms: number, user = 'eve', id = body.id) =>
    (await Promise.all([jobs.ask({ ...body, id }, user), jest.advanceTimersByTimeAsync(ms)]))[0];
  expect([await askAndWait(2000), await askAndWait(3000)]).toEqual([undefined, undefined]);
  expect([await askAndWait(0), write.mock.calls.length]).toEqual([{ html: 'eve' }, 1]);
  expect([await askAndWait(1000, 'bob'), await askAndWait(60_000, 'eve', 'two')]).toEqual([
    undefined,
    undefined,
  ]);
  expect([await askAndWait(1000), write.mock.calls.length]).toEqual([undefined, 4]);
});

test('a failure is told once, and the next request starts anew', async () => {
  const write = jest.fn().mockRejectedValueOnce(new Error('no database')).mockResolvedValue({ html: 'page' });
  const jobs = new ReportJobs(write);
  await expect(jobs.ask(body, 'eve')).rejects.toThrow('no database');
  expect(await jobs.ask(body, 'eve')).toEqual({ html: 'page' });
});
