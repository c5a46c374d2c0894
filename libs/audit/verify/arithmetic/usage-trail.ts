import type { ResourceSums } from './resource-sums';

/** Every time zone's midnight falls on a quarter of an hour. */
export const quarterMs = 900_000;
/** Longer than any month. */
export const trailMs = 32 * 86_400_000;
/** Sums of usage are in thousandths times milliseconds. */
export const perHour = 1000 * 3_600_000;

/** What runs, and what has been used up to a time. */
export class Gauge {
  constructor(
    public atMs: number,
    readonly running: ResourceSums = new Map(),
    readonly used: ResourceSums = new Map(),
  ) {}

  usedAt(key: string, atMs: number): number {
    return (this.used.get(key) ?? 0) + (this.running.get(key) ?? 0) * (atMs - this.atMs);
  }

  change(amounts: ResourceSums, sign: 1 | -1, atMs: number): void {
    if (atMs !== this.atMs) for (const key of this.running.keys()) this.used.set(key, this.usedAt(key, atMs));
    this.atMs = atMs;
    for (const [key, amount] of amounts) this.running.set(key, (this.running.get(key) ?? 0) + sign * amount);
  }
}

/** One user in one leaf. A gauge is begun in each quarter of an hour in which what they run changes. */
export interface TrailAccount {
  queue: string;
  user: string;
  /** Oldest first. Each counts from the first change in its quarter. */
  stretches: { fromMs: number; gauge: Gauge }[];
}

/** Knows what each user has used in each leaf since any quarter of an hour in the last month. */
export class UsageTrail {
  private readonly byQueue = new Map<string, Map<string, TrailAccount>>();
  private prunedAtMs = -Infinity;

  *accounts(): Generator<TrailAccount> {
    for (const byUser of this.byQueue.values()) yield* byUser.values();
  }

  change(queue: string, user: string, amounts: ResourceSums, sign: 1 | -1, atMs: number): void {
    if (atMs > this.prunedAtMs + trailMs / 8) this.prune(atMs);
    const { stretches } = this.accountOf(queue, user);
    const last = stretches.at(-1);
    if (!last || Math.floor(last.fromMs / quarterMs) !== Math.floor(atMs / quarterMs))
      stretches.push({ fromMs: atMs, gauge: new Gauge(atMs, new Map(last?.gauge.running)) });
    stretches.at(-1)!.gauge.change(amounts, sign, atMs);
  }

  /** `fromMs` is on a quarter of an hour, and `toMs` not before the last change. */
  usedBetween({ stretches }: TrailAccount, fromMs: number, toMs: number): ResourceSums {
    const used: ResourceSums = new Map();
    for (const [place, { fromMs: beganMs, gauge }] of stretches.entries()) {
      const endMs = stretches[place + 1]?.fromMs ?? toMs;
      if (endMs <= fromMs) continue;
      for (const [key, rate] of gauge.running) {
        const more = beganMs >= fromMs ? gauge.usedAt(key, endMs) : rate * (endMs - fromMs);
        if (more > 0) used.set(key, (used.get(key) ?? 0) + more);
      }
    }
    return used;
  }

  /** Keeps only what runs. */
  restart(atMs: number): void {
    for (const account of this.accounts())
      account.stretches = [{ fromMs: atMs, gauge: new Gauge(atMs, account.stretches.at(-1)!.gauge.running) }];
    this.prunedAtMs = atMs;
  }

  private accountOf(queue: string, user: string): TrailAccount {
    let byUser = this.byQueue.get(queue);
    if (!byUser) this.byQueue.set(queue, (byUser = new Map<string, TrailAccount>()));
    let account = byUser.get(user);
    if (!account) byUser.set(user, (account = { queue, user, stretches: [] }));
    return account;
  }

  private prune(atMs: number): void {
    this.prunedAtMs = atMs;
    for (const [queue, byUser] of this.byQueue) {
      for (const [user, { stretches }] of byUser) {
        const oldest = stretches.findLastIndex(({ fromMs }) => fromMs < atMs - trailMs - quarterMs);
        const isIdle = [...stretches.at(-1)!.gauge.running.values()].every((rate) => rate === 0);
        if (isIdle && oldest === stretches.length - 1) byUser.delete(user);
        else stretches.splice(0, Math.max(0, oldest));
      }
      if (byUser.size === 0) this.byQueue.delete(queue);
    }
  }
}
