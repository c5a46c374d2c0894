import type { ResourceSums } from './resource-sums';

/** Every time zone's midnight falls on a quarter of an hour. */
export const quarterMs = 900_000;
/** Longer than any month. */
export const trailMs = 32 * 86_400_000;
/** Sums of usage are in thousandths times milliseconds. */
export const perHour = 1000 * 3_600_000;

const numbersPerStretch = 4;

/**
 * One resource of one user in one leaf. A stretch begins with the first change in a quarter of an hour, so after that
 * quarter its rate is constant.
 */
class Line {
  rate = 0;
  private used = 0;
  private changedMs: number;
  /** The start, end, usage and last rate of each earlier stretch. There may be millions, so they are plain numbers. */
  private earlier: number[] = [];

  constructor(private beganMs: number) {
    this.changedMs = beganMs;
  }

  change(by: number, atMs: number): void {
    this.used += this.rate * (atMs - this.changedMs);
    this.changedMs = atMs;
    if (Math.floor(atMs / quarterMs) !== Math.floor(this.beganMs / quarterMs)) {
      if (this.used > 0) this.earlier.push(this.beganMs, atMs, this.used, this.rate);
      [this.beganMs, this.used] = [atMs, 0];
    }
    this.rate += by;
  }

  usedBetween(fromMs: number, toMs: number): number {
    const { earlier, beganMs, changedMs, used, rate } = this;
    const since = (startMs: number, endMs: number, all: number, lastRate: number): number =>
      startMs >= fromMs ? all : lastRate * Math.max(0, endMs - fromMs);
    let sum = since(beganMs, toMs, used + rate * (toMs - changedMs), rate);
    for (let at = 0; at < earlier.length; at += numbersPerStretch)
      sum += since(earlier[at]!, earlier[at + 1]!, earlier[at + 2]!, earlier[at + 3]!);
    return sum;
  }

  /** Returns whether anything is left. */
  forgetBefore(atMs: number): boolean {
    let count = 0;
    while (count < this.earlier.length && this.earlier[count + 1]! < atMs) count += numbersPerStretch;
    this.earlier = this.earlier.slice(count);
    return this.rate !== 0 || this.changedMs >= atMs;
  }
}

/** What one user runs in one leaf, and what they have used there in some span. */
export interface TrailRow {
  queue: string;
  user: string;
  running: ResourceSums;
  used: ResourceSums;
}

/** Knows what each user has used in each leaf since any quarter of an hour in the last month. */
export class UsageTrail {
  /** By leaf, user and resource. */
  private lines = new Map<string, Map<string, Map<string, Line>>>();
  private prunedAtMs = -Infinity;

  change(queue: string, user: string, amounts: ResourceSums, sign: 1 | -1, atMs: number): void {
    if (atMs > this.prunedAtMs + trailMs / 8) this.prune(atMs);
    let byUser = this.lines.get(queue);
    if (!byUser) this.lines.set(queue, (byUser = new Map<string, Map<string, Line>>()));
    let byKey = byUser.get(user);
    if (!byKey) byUser.set(user, (byKey = new Map<string, Line>()));
    for (const [key, amount] of amounts) {
      let line = byKey.get(key);
      if (!line) byKey.set(key, (line = new Line(atMs)));
      line.change(sign * amount, atMs);
    }
  }

  /** `fromMs` is on a quarter of an hour, and `toMs` is not before the last change. */
  rows(fromMs: number, toMs: number): TrailRow[] {
    return [...this.lines].flatMap(([queue, byUser]) =>
      [...byUser].map(([user, byKey]) => ({
        queue,
        user,
        running: new Map([...byKey].map(([key, { rate }]) => [key, rate])),
        used: new Map([...byKey].map(([key, line]) => [key, line.usedBetween(fromMs, toMs)])),
      })),
    );
  }

  /** Keeps only what runs, as when the log's time is set. */
  restart(atMs: number): void {
    const rows = this.rows(Infinity, atMs);
    this.lines = new Map();
    this.prunedAtMs = atMs;
    for (const { queue, user, running } of rows) this.change(queue, user, running, 1, atMs);
  }

  private prune(atMs: number): void {
    this.prunedAtMs = atMs;
    for (const [queue, byUser] of this.lines) {
      for (const [user, byKey] of byUser) {
        for (const [key, line] of byKey) if (!line.forgetBefore(atMs - trailMs)) byKey.delete(key);
        if (byKey.size === 0) byUser.delete(user);
      }
      if (byUser.size === 0) this.lines.delete(queue);
    }
  }
}
