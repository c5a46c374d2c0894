import type { Amounts, GpuTime, Usage, UsageRow } from '#contracts';
import type { Kinds } from '#core/resources/kinds';
import { type ReadonlyVector, type Vector, addTo, zeroVector } from '#core/resources/vector';
import { gpuHoursOf } from './gpu-hours';
import type { GpusMeasured, Held, Payer, UsageFact } from './usage-facts';
import type { SeriesMeter } from './usage-series';

const hourMs = 3_600_000;

/** Vectors are units times milliseconds. */
interface UsageTotals {
  name: string;
  used: Vector;
  lost: Vector;
  /** The same by name, from before indexes of kinds were freed. */
  usedBefore: Amounts;
  lostBefore: Amounts;
  preempted: number;
  outOfMemory: number;
  measured?: UsageRow['measured'];
  gpuSeconds?: GpuTime;
  waits: number;
  waitedMs: number;
  longestWaitMs: number;
}

/** Names the row of a report that a payer counts for, if any. */
export type RowOf = (payer: Payer) => string | undefined;

/** Keeps totals for each row of a report, and nothing for each container. */
export class UsageSums {
  private readonly totalsByRow = new Map<string, UsageTotals>();
  private formerKinds: Kinds | undefined;

  constructor(
    private readonly kinds: Kinds,
    private readonly rowOf: RowOf,
    private readonly series?: SeriesMeter,
  ) {
    this.formerKinds = kinds.former;
  }

  /** Leaves out the time before `fromMs`. */
  add(fact: UsageFact, fromMs = -Infinity): void {
    if (fact.type === 'held') return this.charge(fact, Math.max(fact.sinceMs, fromMs));
    if (fact.type === 'gpus') return this.countGpuTime(fact, Math.max(fact.sinceMs, fromMs));
    const totals = this.totalsOf(fact);
    if (!totals) return;
    totals.waits++;
    totals.waitedMs += fact.waitedMs;
    totals.longestWaitMs = Math.max(totals.longestWaitMs, fact.waitedMs);
  }

  /** An index that the last event freed may stand for another kind from now on. */
  followKinds(): void {
    const { former } = this.kinds;
    if (former === this.formerKinds) return;
    this.formerKinds = former;
    for (const totals of this.totalsByRow.values()) {
      totals.usedBefore = this.hoursOf(totals.used, totals.usedBefore, former);
      totals.lostBefore = this.hoursOf(totals.lost, totals.lostBefore, former);
      [totals.used, totals.lost] = [zeroVector(), zeroVector()];
    }
  }

  /** By name. */
  rows(): UsageRow[] {
    return [...this.totalsByRow.keys()].sort().map((name) => {
      const {
        used,
        lost,
        usedBefore,
        lostBefore,
        preempted,
        outOfMemory,
        measured,
        gpuSeconds,
        waits,
        waitedMs,
        longestWaitMs,
      } = this.totalsByRow.get(name)!;
      const hours = this.hoursOf(used, usedBefore);
      return {
        name,
        hours,
        gpuHours: gpuHoursOf(hours.gpu, gpuSeconds),
        waits: { count: waits, mean: waits && waitedMs / waits / 1000, max: longestWaitMs / 1000 },
        preempted: { containers: preempted, hours: this.hoursOf(lost, lostBefore) },
        outOfMemory: outOfMemory || undefined,
        measured,
      };
    });
  }

  private charge(fact: Held, sinceMs: number): void {
    const { vector, untilMs, ending } = fact;
    const totals = this.totalsOf(fact);
    if (!totals) return;
    if (untilMs > sinceMs) {
      addTo(totals.used, vector, untilMs - sinceMs);
      this.series?.charge(totals.name, this.kinds.toAmounts(vector), sinceMs, untilMs);
    }
    if (!ending) return;
    const runMs = untilMs - ending.startedAtMs;
    if (ending.usage) this.measure(totals, vector, ending.usage, runMs / hourMs);
    if (ending.reason === 'out-of-memory') totals.outOfMemory++;
    if (ending.reason !== 'preempted') return;
    totals.preempted++;
    this.series?.countPreemption(totals.name, untilMs);
    addTo(totals.lost, vector, runMs);
  }

  private measure(totals: UsageTotals, vector: ReadonlyVector, usage: Usage, runHours: number): void {
    const measured = (totals.measured ??= { containers: 0, hours: {}, used: {} });
    const { memory = 0, vcores = 0, gpu } = this.kinds.toAmounts(vector);
    const add = (kind: string, granted: number, usedHours: number): void => {
      measured.hours[kind] = (measured.hours[kind] ?? 0) + granted * runHours;
      measured.used[kind] = (measured.used[kind] ?? 0) + usedHours;
    };
    const processHours = Math.min(runHours, (usage.runSeconds ?? Infinity) / 3600);
    measured.containers++;
    add('memory', memory, usage.peakMemory * processHours);
    add('vcores', vcores, usage.cpuSeconds / 3600);
    if (gpu && usage.gpuUtilization !== undefined)
      add('gpu', gpu, (gpu * processHours * Math.min(usage.gpuUtilization, 100)) / 100);
  }

  /** The figures are spread evenly over their time, of which only that in the period and in the present queue counts. */
  private countGpuTime(fact: GpusMeasured, sinceMs: number): void {
    const { seconds, measuredSinceMs, untilMs } = fact;
    const countedMs = untilMs - sinceMs;
    const totals = countedMs > 0 ? this.totalsOf(fact) : undefined;
    if (!totals) return;
    const sums = (totals.gpuSeconds ??= { measured: 0, used: 0 });
    sums.measured += (seconds.measured * countedMs) / (untilMs - measuredSinceMs);
    sums.used += (seconds.used * countedMs) / (untilMs - measuredSinceMs);
  }

  private hoursOf(vector: Vector, before: Amounts, kinds = this.kinds): Amounts {
    const hours = new Map(Object.entries(before));
    for (const [kind, amount] of Object.entries(kinds.toAmounts(vector)))
      hours.set(kind, (hours.get(kind) ?? 0) + amount / hourMs);
    return Object.fromEntries(hours);
  }

  private totalsOf(payer: Payer): UsageTotals | undefined {
    const name = this.rowOf(payer);
    if (name === undefined) return undefined;
    let totals = this.totalsByRow.get(name);
    if (!totals) {
      totals = {
        name,
        used: zeroVector(),
        lost: zeroVector(),
        usedBefore: {},
        lostBefore: {},
        preempted: 0,
        outOfMemory: 0,
        waits: 0,
        waitedMs: 0,
        longestWaitMs: 0,
      };
      this.totalsByRow.set(name, totals);
    }
    return totals;
  }
}
