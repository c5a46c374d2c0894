import type { Replica } from '#runtime/replica/replica';
import { IndexKeeper } from './index-keeper';
import { LogPace } from './log-pace';

function rig() {
  const log = { seq: 0 };
  const seen = { nowMs: 0, indexed: 0, runs: 0, isRunning: false, isBurden: false, largestLag: 0 };
  const clock = { now: () => seen.nowMs };
  const thread = {
    index: () => {
      Object.assign(seen, { isRunning: true, runs: seen.runs + 1 });
      seen.indexed = Math.min(log.seq, seen.indexed + 100_000);
      return Promise.resolve({ seq: seen.indexed, isLevel: seen.indexed === log.seq });
    },
    isBurden: () => seen.isBurden,
    end: () => Promise.resolve(void (seen.isRunning = false)),
  };
  const keeper = new IndexKeeper(thread, new LogPace(log as Replica, clock as never), clock);
  let dueAtMs = 0;
  async function pass(seconds: number, eventsPerSecond: number) {
    for (let second = 0; second < seconds; second++) {
      while (dueAtMs <= seen.nowMs) dueAtMs = seen.nowMs + (await keeper.run());
      seen.nowMs += 1000;
      log.seq += eventsPerSecond;
      seen.largestLag = Math.max(seen.largestLag, log.seq - seen.indexed);
    }
  }
  return { log, seen, pass };
}

test('under a light load the index is at most five seconds behind', async () => {
  const { seen, pass } = rig();
  await pass(60, 3000);
  expect(seen).toMatchObject({ largestLag: 15_000, isRunning: true });
});

test('a short burst is indexed once it is over', async () => {
  const { log, seen, pass } = rig();
  await pass(10, 20_000);
  expect(seen.indexed).toBe(0);
  await pass(2, 0);
  expect(seen.indexed).toBe(log.seq);
});

test('a long burst is indexed after thirty seconds', async () => {
  const { seen, pass } = rig();
  await pass(31, 6000);
  expect(seen.indexed).toBe(180_000);
});

test('a steep burst leaves no more than a question will index', async () => {
  const { seen, pass } = rig();
  await pass(25, 20_000);
  expect(seen.largestLag).toBeGreaterThanOrEqual(400_000);
  expect(seen.largestLag).toBeLessThanOrEqual(500_000);
});

describe('a thread that is a burden', () => {
  test('is ended once it is level, and stays so while the log stands still', async () => {
    const { log, seen, pass } = rig();
    [seen.isBurden, log.seq] = [true, 250_000];
    await pass(3600, 0);
    expect(seen).toMatchObject({ indexed: 250_000, runs: 3, isRunning: false });
  });

  test('comes back every five minutes for a few events, and sooner for many', async () => {
    const { seen, pass } = rig();
    seen.isBurden = true;
    await pass(601, 1);
    expect(seen).toMatchObject({ indexed: 600, runs: 3, isRunning: false });
    await pass(110, 4000);
    expect(seen).toMatchObject({ indexed: 400_601, isRunning: false });
  });

  test('comes back and stays once it is none', async () => {
    const { seen, pass } = rig();
    seen.isBurden = true;
    await pass(10, 1);
    seen.isBurden = false;
    await pass(1, 1);
    expect(seen).toMatchObject({ indexed: 10, isRunning: true });
  });
});
