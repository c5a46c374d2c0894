import type { ReportAnswer, StartOrder } from '#contracts';
import { headerOf } from '../launch/launch-request';
import { JobTable, keyOf } from './job-table';
import type { JournalEntry } from './journal';

const [id, startedAt] = ['c-1-5', '2026-01-01T00:00:00Z'];
const key = keyOf({ id, startedAt });
const killGraceMs = 1000;
/** The cluster's clock is far from the machine's. */
const timeAt = (ms: number) => new Date(Date.parse(startedAt) + ms).toISOString();

/** A table with one job, whose monitor records whatever it is asked to. */
class Rig {
  table = new JobTable(killGraceMs);
  journal: JournalEntry[] = [];

  constructor(more: Partial<StartOrder> = {}) {
    const order = { id, startedAt, command: ['work'], resources: {}, ...more } as StartOrder;
    this.answer(0, { start: [order] });
    expect(this.table.actions(0)).toEqual([{ kind: 'start', order }]);
    this.record({ job: headerOf(order, 'ann', 0) }, { process: { pid: 2 } });
  }

  answer(
    nowMs: number,
    orders: Partial<ReportAnswer>,
    starts: Parameters<JobTable['takeAnswer']>[3] = 'start',
  ) {
    const answer = { now: timeAt(nowMs), start: [], leases: [], warn: [], stop: [], stray: [], ...orders };
    this.table.takeAnswer(this.table.report(), answer, nowMs, starts);
  }

  warn(nowMs: number, deadlineMs: number) {
    this.answer(nowMs, { warn: [{ id, deadline: timeAt(deadlineMs) }] });
  }

  record(...entries: JournalEntry[]) {
    this.journal.push(...entries);
    this.table.observe(key, this.journal);
  }

  /** The signals that are sent at that time. */
  signals(nowMs: number) {
    const sent = this.table
      .actions(nowMs)
      .flatMap((action) => (action.kind === 'signal' ? action.signalled : []));
    this.record(...sent.map((signalled) => ({ signalled })));
    return sent.flatMap(({ signal }) => signal ?? []);
  }

  restart() {
    this.table = new JobTable(killGraceMs);
    this.record();
  }

  end(atMs: number, how: object = { code: 0 }) {
    this.record({ exit: { ...how, atMs } });
    return this.table.finish(key, {}, atMs);
  }
}

test('a warning is one SIGTERM, however often it comes and through a restart, and the kill needs an order', () => {
  const rig = new Rig();
  rig.warn(0, 5000);
  expect(rig.signals(0)).toEqual(['TERM']);
  rig.restart();
  rig.warn(100, 5000);
  expect([rig.signals(100), rig.signals(9000)]).toEqual([[], []]);
  rig.answer(9000, { stop: [id], warn: [{ id, deadline: timeAt(5000) }] });
  expect([rig.signals(9000), rig.signals(9000)]).toEqual([[], ['KILL']]);
  expect(rig.end(9001, { signal: 9 })).toMatchObject({ reason: 'preempted', exitCode: 137 });
});

test.each([
  [4999, { reason: 'preempted' }],
  [7000, { reason: 'exited', outlived: { deadline: timeAt(5000), by: 2 } }],
])('after a withdrawn warning, an exit with 0 at %i ms is %j', (atMs, result) => {
  const rig = new Rig();
  rig.warn(0, 5000);
  rig.signals(0);
  rig.answer(100, {});
  expect(rig.signals(atMs)).toEqual([]);
  expect(rig.end(atMs)).toMatchObject(result);
});

test("what a wrapper leaves behind at a warning has the warning's whole grace", () => {
  const rig = new Rig();
  rig.warn(0, 5000);
  rig.signals(0);
  rig.record({ exit: { signal: 15, atMs: 1 } });
  expect([rig.signals(1), rig.signals(4999), rig.table.nextAtMs, rig.signals(5000)]).toEqual([
    [],
    [],
    5000,
    ['KILL'],
  ]);
});

test('an exit that came before the signal answered none', () => {
  const rig = new Rig();
  rig.record({ exit: { code: 0, atMs: 1 } });
  rig.answer(2, { stop: [id] });
  expect(rig.signals(2)).toEqual(['TERM']);
  expect(rig.table.finish(key, {}, 3)).toMatchObject({ reason: 'exited', exitCode: 0 });
});

test('maxRuntime holds through a restart, with no word from the cluster', () => {
  const rig = new Rig({ maxRuntime: 60 });
  rig.restart();
  expect([59_999, 60_000, 60_999, 61_000].map((atMs) => rig.signals(atMs))).toEqual([
    [],
    ['TERM'],
    [],
    ['KILL'],
  ]);
  expect(rig.end(61_001).reason).toBe('timeout');
});

test('an extension goes into the journal once, and holds through a restart', () => {
  const rig = new Rig({ maxRuntime: 60 });
  const entry = { retimed: { maxRuntime: 90 } };
  rig.answer(1000, { runtimes: [{ id, maxRuntime: 90 }] });
  expect([rig.table.actions(1000), rig.table.actions(60_000)]).toEqual([
    [{ kind: 'record', key, entry }],
    [],
  ]);
  rig.table.reconnected(key);
  expect(rig.table.actions(60_000)).toEqual([{ kind: 'record', key, entry }]);
  rig.record(entry);
  rig.restart();
  expect([rig.signals(89_999), rig.signals(90_000)]).toEqual([[], ['TERM']]);
});

test('a new agent first waits to hear whether an overdue job was extended', () => {
  const rig = new Rig({ maxRuntime: 60 });
  rig.table = new JobTable(killGraceMs, { forMs: 4000, untilMs: 100_000 });
  rig.record();
  expect([rig.signals(70_000), rig.table.nextAtMs]).toEqual([[], 100_000]);
  rig.answer(70_000, { runtimes: [{ id, maxRuntime: 80 }] });
  expect([rig.signals(70_000), rig.table.nextAtMs]).toEqual([[], 84_000]);
});

test.each([
  ['a timeout', { timedOut: [id], graces: [{ id, grace: 120 }] }, 120_000],
  ['idle GPUs', { graces: [{ id, grace: 120 }] }, 120_000],
  ["a timeout with less grace than the agent's", { timedOut: [id], graces: [{ id, grace: 0 }] }, killGraceMs],
  ['a kill', {}, killGraceMs],
])('a stop for %s has its grace, through a restart too', (_, orders, graceMs) => {
  const rig = new Rig({ grace: 30 });
  rig.answer(0, { stop: [id], ...orders });
  expect(rig.signals(0)).toEqual(['TERM']);
  rig.restart();
  expect([rig.signals(graceMs - 1), rig.signals(graceMs)]).toEqual([[], ['KILL']]);
});

test('a job that times out with no word from the cluster has the grace that it started with', () => {
  const rig = new Rig({ maxRuntime: 2, grace: 30 });
  rig.restart();
  expect([rig.signals(2000), rig.table.nextAtMs]).toEqual([['TERM'], 32_000]);
});

test("a job whose time runs out while it saves keeps the warning's grace, and has timed out even with 0", () => {
  const rig = new Rig({ maxRuntime: 2 });
  rig.warn(0, 9000);
  expect(rig.signals(0)).toEqual(['TERM']);
  rig.answer(1900, { stop: [id], timedOut: [id] });
  expect([rig.signals(1900), rig.table.nextAtMs]).toEqual([[], 9000]);
  expect(rig.end(5000)).toMatchObject({ reason: 'timeout', exitCode: 0 });
});

test('an end is reported until an answer comes, and an order to start it is not followed meanwhile', () => {
  const rig = new Rig();
  const stale = rig.table.report();
  rig.end(5, { signal: 34 });
  const start = [{ id, startedAt } as StartOrder];
  rig.table.takeAnswer(
    stale,
    { now: timeAt(6), start, leases: [], warn: [], stop: [], stray: [] },
    6,
    'start',
  );
  expect([rig.table.actions(6), rig.table.report().finished]).toMatchObject([[], [{ id, exitCode: 162 }]]);
  rig.answer(7, {});
  expect([rig.table.actions(7), rig.table.report().finished]).toEqual([[{ kind: 'forget', key }], []]);
});

test('nothing starts while a stray may hold the room, and a node with a problem hands work back', () => {
  const rig = new Rig();
  const start = [{ id: 'c-1-9', startedAt } as StartOrder];
  rig.answer(1, { stop: [id], stray: [id], start });
  expect(rig.table.actions(1).map(({ kind }) => kind)).toEqual(['signal']);
  rig.answer(2, { start, stop: ['c-1-7'] }, { problem: 'Full.' });
  expect(rig.table.report().finished).toEqual([
    { id: 'c-1-7', reason: 'node-lost' },
    { id: 'c-1-9', reason: 'node-lost', error: 'Full.' },
  ]);
});
