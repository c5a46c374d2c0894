import { Refusal, limits } from '#contracts/wire';
import { WhatifJobs } from './whatif-jobs';

let jobs: WhatifJobs;
let replays: { signal: AbortSignal; end: (report: any) => void; fail: (error: Error) => void }[];

beforeEach(() => {
  jest.useFakeTimers();
  replays = [];
  jobs = new WhatifJobs({
    replay: (_, progress, signal) =>
      new Promise((end, fail) => {
        progress.write('new', 40);
        signal.addEventListener('abort', () => fail(new Error('aborted')));
        replays.push({ signal, end, fail });
      }),
  });
});
afterEach(() => jest.useRealTimers());

async function ask(user: string, id = 'a', waitMs = 1000) {
  const answer = jobs.ask(user, { id, files: [{ name: 'a', text: '{}' }] }, waitMs).catch((error) => error);
  await jest.advanceTimersByTimeAsync(waitMs);
  return answer;
}

test('the same request follows one replay to its report, and others wait their turn', async () => {
  expect(await ask('ann')).toEqual({ progress: { stage: 'new', percent: 40 } });
  expect(await ask('bob')).toEqual({ progress: { stage: 'waiting' } });
  replays[0]!.end({ queues: [] });
  for (let again = 0; again < 2; again++) expect(await ask('ann')).toEqual({ report: { queues: [] } });
  expect(await ask('bob')).toMatchObject({ progress: { stage: 'new' } });
  expect(replays).toHaveLength(2);
});

test("a cancel stops only the caller's own replay, and a late request does not start it again", async () => {
  await ask('ann');
  jobs.cancel('bob', 'a');
  jobs.cancel('ann', 'other');
  expect(replays[0]!.signal.aborted).toBe(false);
  jobs.cancel('ann', 'a');
  expect(await ask('ann')).toMatchObject({ code: 'conflict', message: 'The what-if was cancelled.' });
  expect(replays.map(({ signal }) => signal.aborted)).toEqual([true]);
});

test('a new what-if ends the last one, and one that nobody asks about is stopped', async () => {
  await ask('ann');
  await ask('ann', 'b', 2000 * limits.whatifIdleSeconds);
  expect(replays.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  await jest.advanceTimersByTimeAsync(1000 * limits.whatifIdleSeconds);
  expect(replays[1]!.signal.aborted).toBe(true);
});

test('an outage is tried again, and a replay past the time limit is refused', async () => {
  await ask('ann');
  replays[0]!.fail(new Refusal('unavailable', 'No database'));
  expect(await ask('ann')).toMatchObject({ code: 'unavailable' });
  expect(await ask('ann', 'a', 1000 * limits.auditRunSeconds + 1)).toMatchObject({ code: 'invalid' });
  expect(replays[1]!.signal.aborted).toBe(true);
});
