import type { Amounts, UsageRow, UsageSeries } from '#contracts';
import { limits } from '#contracts/wire';
import type { TimeZone } from '#core/time/time-zone';

const hourMs = 3_600_000;
const firstMondayMs = 4 * 24 * hourMs;
const stepSeconds = [1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600];

/** A round length that cuts a time into at most so many parts. */
export function roundStepMs(lengthMs: number, maxParts: number): number {
  const seconds = lengthMs / 1000 / maxParts;
  const unit = seconds > 3 * 86_400 ? 7 * 86_400 : 86_400;
  return 1000 * (stepSeconds.find((step) => step >= seconds) ?? Math.ceil(seconds / unit) * unit);
}

/** The period's own ends, and round times of the zone's clocks between them: at most one more than `maxIntervals`. */
export function boundsOf(fromMs: number, toMs: number, maxIntervals: number, zone: TimeZone): number[] {
  // The first and the last interval may be short.
  const stepMs = roundStepMs(toMs - fromMs, Math.max(1, maxIntervals - 1));
  // Short steps are elapsed time, so that an hour which the clocks repeat has its own.
  const instantOf = (localMs: number): number =>
    stepMs > hourMs ? zone.instantOf(localMs) : localMs - zone.offsetAt(fromMs);
  const bounds = [fromMs];
  let localMs = zone.localOf(fromMs) - ((zone.localOf(fromMs) - firstMondayMs) % stepMs);
  for (; instantOf(localMs) < toMs && bounds.length < maxIntervals; localMs += stepMs)
    if (instantOf(localMs) > bounds.at(-1)!) bounds.push(instantOf(localMs));
  return [...bounds, toMs];
}

interface Sums {
  /** By resource. */
  hours: Map<string, Float64Array>;
  preempted: Float64Array;
}

/**
 * Spreads what a `UsageMeter` charges over the intervals of its period, so that a row's intervals add up to its totals.
 * A clock that was set back can put a charge outside the period; it then counts for the nearest interval.
 */
export class SeriesMeter {
  private readonly sumsByRow = new Map<string, Sums>();
  private readonly last: number;

  constructor(readonly bounds: number[]) {
    this.last = bounds.length - 2;
  }

  charge(row: string, amounts: Amounts, sinceMs: number, untilMs: number): void {
    const { bounds, last } = this;
    const [sums, first, final] = [this.sumsOf(row), this.intervalAt(sinceMs), this.intervalAt(untilMs)];
    for (const [kind, amount] of Object.entries(amounts)) {
      const hours = this.hoursOf(sums, kind);
      for (let place = first; place <= final; place++) {
        const fromMs = place === first ? sinceMs : bounds[place]!;
        const toMs = place === last ? untilMs : Math.min(untilMs, bounds[place + 1]!);
        hours[place]! += (amount * (toMs - fromMs)) / hourMs;
      }
    }
  }

  countPreemption(row: string, atMs: number): void {
    this.sumsOf(row).preempted[this.intervalAt(atMs)]!++;
  }

  /** Of all rows together. */
  total(): UsageSeries {
    const total = this.newSums();
    const add = (to: Float64Array, values: Float64Array): void =>
      values.forEach((value, place) => (to[place]! += value));
    for (const { hours, preempted } of this.sumsByRow.values()) {
      for (const [kind, values] of hours) add(this.hoursOf(total, kind), values);
      add(total.preempted, preempted);
    }
    return seriesOf(total);
  }

  /** Gives the largest rows of each resource their series. All rows' would not fit into a chart, or a reply. */
  attachTo(rows: UsageRow[]): UsageRow[] {
    const users = new Map<string, UsageRow[]>();
    for (const row of rows)
      for (const kind of Object.keys(row.hours)) {
        if (!users.has(kind)) users.set(kind, []);
        users.get(kind)!.push(row);
      }
    const largest = new Set(
      [...users].flatMap(([kind, some]) =>
        some.sort((a, b) => b.hours[kind]! - a.hours[kind]!).slice(0, limits.usageSeries),
      ),
    );
    return rows.map((row) => (largest.has(row) ? { ...row, series: seriesOf(this.sumsOf(row.name)) } : row));
  }

  private intervalAt(atMs: number): number {
    let place = 0;
    while (place < this.last && atMs >= this.bounds[place + 1]!) place++;
    return place;
  }

  private newSums(): Sums {
    return { hours: new Map(), preempted: new Float64Array(this.last + 1) };
  }

  private sumsOf(row: string): Sums {
    if (!this.sumsByRow.has(row)) this.sumsByRow.set(row, this.newSums());
    return this.sumsByRow.get(row)!;
  }

  private hoursOf({ hours }: Sums, kind: string): Float64Array {
    if (!hours.has(kind)) hours.set(kind, new Float64Array(this.last + 1));
    return hours.get(kind)!;
  }
}

function seriesOf({ hours, preempted }: Sums): UsageSeries {
  return {
    hours: Object.fromEntries([...hours].map(([kind, values]) => [kind, [...values]])),
    preempted: [...preempted],
  };
}
