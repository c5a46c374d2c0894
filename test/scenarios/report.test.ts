import fc from 'fast-check';
import { pageOf } from '#audit/report/page/page';
import { type PassedReport, type ReportRequest, buildReport } from '#audit/report/report';
import { verify } from '#audit/verify/verify';
import { lastingStepMs } from '#core/commands/set-clock';
import type { Commit } from '#runtime/replica/ports';
import { originMs } from '../simulator/ports/memory-database';
import { perform, randomSteps } from '../simulator/random-steps';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { auditedMonth, queues } from '../support/audited-month';
import { runs } from '../support/thoroughness';
import { Scenario, refusal, task } from './scenario';

const second = (seconds: number) => ({ atMs: originMs + seconds * 1000 });

function reportOn({ database }: VirtualCluster, request: Partial<ReportRequest> = {}, again?: Commit[]) {
  return buildReport(
    {
      kind: 'database',
      name: 'allot',
      commits: () => again ?? database.commits,
      verify: (anchor, watch) => verify(watch(database.commits), { anchor }),
    },
    { timeZone: 'Asia/Kolkata', nowMs: database.wallMs() + database.clockErrorMs, ...request },
  ) as Promise<PassedReport>;
}

const textOf = (page: string) => page.replace(/<style>.*<\/style>|<[^>]*>/gs, ' ').replace(/\s+/g, ' ');

async function expectUsageOf(cluster: VirtualCluster, period: Pick<ReportRequest, 'from' | 'to'>) {
  const [from, to] = [period.from, period.to].map(
    (moment) => moment && ('seq' in moment ? moment.seq : new Date(moment.atMs).toISOString()),
  );
  const report = await reportOn(cluster, period);
  expect(report.figures.byQueue).toEqual((await cluster.call('audit.usage', { from, to })).rows);
  expect(report.figures.byUser).toEqual((await cluster.call('audit.usage', { from, to, by: 'user' })).rows);
  return report;
}

describe('a month', () => {
  let cluster: VirtualCluster;
  beforeAll(async () => void ({ cluster } = await auditedMonth()));

  test('has its use against guarantees, step by step', async () => {
    const { timeline } = (await reportOn(cluster)).figures;
    const { used, guaranteed } = timeline.queues.get('root.research')!;
    const gpusAt = (step: number) =>
      [timeline.capacity, timeline.used, used, guaranteed].map((series) =>
        series.of('gpu')[step]!.toFixed(3),
      );
    expect([timeline.stepMs, timeline.steps]).toEqual([1000, 60]);
    expect(gpusAt(19)).toEqual(['4.000', '4.000', '4.000', '3.000']);
    expect(gpusAt(59)).toEqual(['4.000', '4.000', '2.000', '2.000']);
  });

  test('charts and averages nothing from before the log began', async () => {
    const [whole, early] = [await reportOn(cluster), await reportOn(cluster, { from: second(-30 * 86_400) })];
    expect(early.figures.timeline.used.of('gpu')).toEqual(whole.figures.timeline.used.of('gpu'));
    expect([...early.figures.timeline.queues.keys()]).toEqual([...whole.figures.timeline.queues.keys()]);
    expect(textOf(pageOf(early))).toMatch(/GPUs \d\.\d of 4\.0 granted on average/);
  });

  test('names who changed and booked what, in the time zone, with their text as text', async () => {
    const page = pageOf(await reportOn(cluster));
    const text = textOf(page);
    expect(text).toContain('2030-01-01 05:30:20 admin Version 2');
    expect(text).toContain('root.research.capacity 75% → 50%');
    expect(text).toMatch(
      /launch by cy in root.serving 2030-01-01 05:40:00 for 1 min 1 container of 1 GiB.* Deleted by cy/,
    );
    expect(text).toMatch(/admin Issued to user di .* admin Revoked from user di/);
    expect(text).toContain('no earlier anchor was given');
    expect(page).toContain('&lt;script>alert');
    expect(page).not.toMatch(/<script|\u202e|\$2b\$|https?:|href|src=|url\(|NaN|undefined/);
  });

  test('keeps the cause of a container that was warned before the period', async () => {
    const all = (await reportOn(cluster)).figures.preemptions.byCause;
    expect([...all]).toMatchObject([['guarantee', { accepted: 2, warned: 2, spared: 0, taken: 2 }]]);
    const { preemptions, changes } = (await reportOn(cluster, { from: second(21) })).figures;
    expect([...preemptions.byCause]).toMatchObject([['guarantee', { accepted: 0, warned: 0, taken: 2 }]]);
    expect([changes.versions.count, changes.versionAtStart]).toEqual([0, 2]);
  });

  test('that fails has no figures, no anchor and no place to sign', async () => {
    const report = await reportOn(cluster, { anchor: { seq: 1, hash: 'f'.repeat(64) } });
    const text = textOf(pageOf(report));
    expect(text).toMatch(/FAILED: .*VERIFICATION FAILED.*At position 1: .*rewritten/);
    expect(text).not.toMatch(/Signature|New anchor|Usage by|passed/);
  });

  test('is refused if the second reading is of another log', async () => {
    const { commits } = cluster.database;
    const edited = commits.map((commit) => ({ ...commit, events: commit.events.replace('"bob"', '"eve"') }));
    const other = (await Scenario.start(queues(10), 4)).cluster.database.commits;
    for (const again of [edited, other, commits.slice(0, -1)])
      await expect(reportOn(cluster, {}, again)).rejects.toMatchObject(refusal('conflict', 'changed after'));
  });

  test('says where the log does not cover the period, and refuses one that it does not reach', async () => {
    const before = textOf(pageOf(await reportOn(cluster, { from: second(-90), to: second(-30) })));
    expect(before).toMatch(
      /The log begins only at .*No node offered.*Nothing ran.*No reservation.*Signature/,
    );
    expect(pageOf(await reportOn(cluster, { to: second(90) }))).toContain('The period is cut short');
    expect(pageOf(await reportOn(cluster, { from: second(5), to: second(5) }))).not.toContain('NaN');
    await expect(reportOn(cluster, { from: second(90) })).rejects.toMatchObject(
      refusal('not-found', 'log ends'),
    );
    await expect(reportOn(cluster, { to: { seq: 999 } })).rejects.toMatchObject(refusal('not-found', '999'));
    await expect(reportOn(cluster, { from: second(9), to: { seq: 1 } })).rejects.toMatchObject(
      refusal('invalid', 'swap'),
    );
  });
});

test('in any history and period, usage is that of audit.usage, and the charts and causes add up to it', async () => {
  let busy = 0;
  const property = fc.asyncProperty(
    randomSteps,
    fc.nat(),
    fc.nat(),
    fc.boolean(),
    async (steps, a, b, byTime) => {
      const cluster = await VirtualCluster.start();
      await perform(cluster, steps);
      await cluster.advance(1000);
      const events = cluster.events();
      if (events.length === 0) return;
      const [from, to] = [a % events.length, b % (2 * events.length)]
        .sort((x, y) => x - y)
        .map((place) => events[place])
        .map((event) => event && (byTime ? { atMs: event.atMs } : { seq: event.seq }));
      const report = await expectUsageOf(cluster, { from, to });
      const { byQueue, timeline, preemptions } = report.figures;
      const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
      const hours = sum(byQueue.map((row) => row.hours.memory ?? 0));
      const drawn = timeline.used
        .of('memory')
        .map((mean, step) => mean * (timeline.startOf(step + 1) - timeline.startOf(step)));
      expect(sum(drawn) / 3_600_000).toBeCloseTo(hours, 6);
      expect(sum([...preemptions.byCause.values()].map(({ taken }) => taken))).toBe(
        sum(byQueue.map((row) => row.preempted.containers)),
      );
      expect(pageOf(report)).not.toMatch(/NaN|undefined|Infinity/);
      if (hours > 0) busy++;
    },
  );
  await fc.assert(property, { numRuns: runs(25), seed: 18 });
  expect(busy).toBeGreaterThan(2);
});

test.each([86_400_000, -100_000])(
  'usage is that of audit.usage when the clock is set by %d ms',
  async (byMs) => {
    const scenario = await Scenario.start('{}', 300);
    const { cluster } = scenario;
    await scenario.submit('long', { tasks: [task(1, 100)] });
    cluster.database.clockErrorMs = byMs;
    await cluster.advance(lastingStepMs + 10_000);
    await scenario.submit('late', { tasks: [task(1, 100)] });
    for (const period of [{ to: second(205) }, { from: second(205) }, { to: second(4000) }])
      await expectUsageOf(cluster, period);
    expect(pageOf(await reportOn(cluster))).toContain("The log's time was set");
  },
);

test('with 2,000 queues and many users and changes, the page is short and says what it leaves out', async () => {
  const many = Array.from({ length: 2000 }, (_, place) => `q${place}: {}`).join();
  const scenario = await Scenario.start(`{queues: {${many}}}`, 1_000_000);
  const { cluster } = scenario;
  cluster.checksRules = false;
  const submissions = Array.from({ length: 300 }, (_, place) =>
    cluster.send('app.submit', { queue: `q${place}`, tasks: [task(1, place + 1)] }, `user${place}`),
  );
  await cluster.advance(3600);
  await Promise.all(submissions);
  const page = pageOf(await reportOn(cluster));
  expect(page.length).toBeLessThan(100_000);
  expect(textOf(page)).toMatch(
    /leaving out 1,992 others.*250 other teams.*user299.*250 other users.*Total \S+ \S+ 300.*more changes/,
  );
});
