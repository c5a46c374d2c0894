import type { GpuCount, GpuReport } from '#contracts';
import type { GpuReading } from '../machine/gpu-use';

/** The meter is shown the latest reading twice a second. After a longer gap the agent itself was held up. */
const longestGapMs = 10_000;
/** Healthy GPUs fail to give a single reading now and then. More in a row may hide any use. */
const forgivenMisses = 1;

const secondsOf = (ms: number): number => Math.round(ms) / 1000;

/**
 * Sums what one job uses of its GPUs, and for how long it has used none. Only the time between two good readings in a
 * row counts, as measured or as idle.
 */
export class GpuMeter {
  private readonly meter: number;
  private measuredMs = 0;
  private usedMs = 0;
  private idleMs = 0;
  private misses = 0;
  private lookedAtMs: number;
  /** No reading up to then is news. */
  private seenUntilMs = -Infinity;
  private last: { atMs: number; busy: number } | undefined;
  private memory: string | undefined;

  constructor(nowMs: number) {
    this.meter = Math.floor(nowMs);
    this.lookedAtMs = nowMs;
  }

  get count(): GpuCount {
    return { meter: this.meter, measured: secondsOf(this.measuredMs), used: secondsOf(this.usedMs) };
  }

  report(id: string, nowMs: number): GpuReport {
    this.noteGap(nowMs);
    return { id, ...this.count, idle: secondsOf(this.idleMs), unread: !this.last || undefined };
  }

  /** `areShared` says of each of its GPUs whether another job has a share of it too. */
  look(reading: GpuReading | undefined, areShared: boolean[], nowMs: number): void {
    this.noteGap(nowMs);
    this.lookedAtMs = nowMs;
    if (!reading || reading.atMs <= this.seenUntilMs) return;
    const { atMs, loads } = reading;
    const { last } = this;
    [this.seenUntilMs, this.last] = [atMs, undefined];
    const percents = loads.flatMap((load) => load?.utilization ?? []);
    const isBusy = percents.some((percent) => percent > 0);
    if (percents.length < loads.length) {
      if (isBusy || ++this.misses > forgivenMisses) this.idleMs = 0;
      return;
    }
    this.misses = 0;

    // Utilization tells of the last second at most. Memory that was taken or freed shows work between two readings.
    const memory = loads.map((load) => load!.memoryUsed).join();
    if (isBusy || memory !== this.memory) this.idleMs = 0;
    else if (last?.busy === 0) this.idleMs += atMs - last.atMs;
    this.memory = memory;

    // On a shared GPU only a zero is sure to be this job's figure.
    if (percents.some((percent, place) => percent > 0 && areShared[place])) return;
    const busy = percents.reduce((sum, percent) => sum + Math.min(percent, 100), 0) / percents.length / 100;
    this.last = { atMs, busy };
    if (!last) return;
    this.measuredMs += atMs - last.atMs;
    this.usedMs += ((atMs - last.atMs) * (busy + last.busy)) / 2;
  }

  private noteGap(nowMs: number): void {
    if (nowMs - this.lookedAtMs <= longestGapMs) return;
    [this.last, this.idleMs, this.seenUntilMs] = [undefined, 0, nowMs];
  }
}
