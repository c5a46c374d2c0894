import type { Amounts, Event } from '#contracts';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import { entitlementOf } from '#core/cluster/entitlement';
import { sumOf } from '#core/resources/vector';
import { UsageMeter } from '../history/usage/usage-meter';
import { roundStepMs } from '../history/usage/usage-series';

const hourMs = 3_600_000;
const maxSteps = 130;

/** For each resource, one amount for each step. */
export class Series {
  private readonly byKind = new Map<string, Float64Array>();

  constructor(private readonly steps: number) {}

  get kinds(): string[] {
    return [...this.byKind.keys()];
  }

  of(kind: string): number[] {
    return [...(this.byKind.get(kind) ?? new Float64Array(this.steps))];
  }

  add(step: number, amounts: Amounts, times = 1): void {
    for (const [kind, amount] of Object.entries(amounts)) {
      if (!this.byKind.has(kind)) this.byKind.set(kind, new Float64Array(this.steps));
      this.byKind.get(kind)![step]! += amount * times;
    }
  }
}

export interface QueueSeries {
  used: Series;
  guaranteed: Series;
}

/**
 * Capacity and use as means over each step of a period, summed over all partitions. Guarantees are read at the end of
 * each step, since working them out at every change of a node would cost the number of queues each time.
 */
export class Timeline {
  readonly stepMs: number;
  readonly steps: number;
  readonly capacity: Series;
  readonly used: Series;
  /** The leaf queues, by path. */
  readonly queues = new Map<string, QueueSeries>();
  private step = 0;
  private reachedMs: number;
  private meter: UsageMeter;

  constructor(
    private readonly state: Cluster,
    readonly fromMs: number,
    readonly toMs: number,
  ) {
    this.stepMs = roundStepMs(toMs - fromMs, maxSteps);
    this.steps = Math.max(0, Math.ceil((toMs - fromMs) / this.stepMs));
    [this.capacity, this.used] = [new Series(this.steps), new Series(this.steps)];
    this.reachedMs = fromMs;
    this.meter = this.newMeter();
  }

  /** The last step may be shorter than the others. */
  startOf(step: number): number {
    return Math.min(this.toMs, this.fromMs + step * this.stepMs);
  }

  /** Call just before the state evolves by the event. */
  observe(event: Event, atMs: number): void {
    this.advance(atMs);
    if (this.step < this.steps) this.meter.observe(event, atMs);
  }

  close(toMs: number): void {
    this.advance(toMs);
    if (this.step < this.steps) this.endStep();
  }

  private get stepLengthMs(): number {
    return this.startOf(this.step + 1) - this.startOf(this.step);
  }

  private advance(toMs: number): void {
    const { kinds, partitions } = this.state;
    while (this.step < this.steps && this.reachedMs < toMs) {
      const endMs = this.startOf(this.step + 1);
      const untilMs = Math.min(toMs, endMs);
      const total = kinds.toAmounts(sumOf([...partitions.values()].map((partition) => partition.total)));
      this.capacity.add(this.step, total, (untilMs - this.reachedMs) / this.stepLengthMs);
      this.reachedMs = untilMs;
      if (untilMs === endMs) this.endStep();
    }
  }

  private endStep(): void {
    const { state, step, stepLengthMs } = this;
    for (const { name, hours } of this.meter.close(this.reachedMs))
      for (const series of [this.used, this.seriesOf(name).used])
        series.add(step, hours, hourMs / stepLengthMs);
    for (const queue of state.queues.values()) {
      if (queue.children.length > 0) continue;
      for (const partition of state.partitions.values()) {
        const { guaranteed } = entitlementOf(accountOf(partition, queue));
        this.seriesOf(queue.path).guaranteed.add(step, state.kinds.toAmounts(guaranteed));
      }
    }
    this.step++;
    this.meter = this.newMeter();
  }

  private newMeter(): UsageMeter {
    return new UsageMeter(this.state, this.reachedMs, (app) => app.queuePath);
  }

  private seriesOf(path: string): QueueSeries {
    if (!this.queues.has(path))
      this.queues.set(path, { used: new Series(this.steps), guaranteed: new Series(this.steps) });
    return this.queues.get(path)!;
  }
}
