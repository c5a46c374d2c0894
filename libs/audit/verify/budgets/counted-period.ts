import type { BudgetOpened, BudgetRenewed, UsedHours } from '#contracts';
import { type ResourceSums, byName } from '../arithmetic/resource-sums';
import { type UsageTrail, perHour } from '../arithmetic/usage-trail';
import { add } from '../grants/entries';

/** Large sums are rounded, and in another order than the scheduler's. */
export const isClearlyBelow = (less: number, more: number): boolean => less < more * (1 - 1e-9) - 1;
export const differ = (a: number, b: number): boolean => isClearlyBelow(a, b) || isClearlyBelow(b, a);

/** Names a queue's budget, or a user's in it. */
export const budgetKey = (queue: string, user = ''): string => `${queue} ${user}`;

/** What runs, and what had been used by a time. */
class Gauge {
  readonly used: ResourceSums = new Map();
  private readonly running: ResourceSums = new Map();

  constructor(private atMs: number) {}

  usedAt(name: string, atMs: number): number {
    return (this.used.get(name) ?? 0) + (this.running.get(name) ?? 0) * (atMs - this.atMs);
  }

  change(amounts: ResourceSums, sign: 1 | -1, atMs: number): void {
    for (const name of this.running.keys()) this.used.set(name, this.usedAt(name, atMs));
    this.atMs = atMs;
    add(this.running, amounts, sign);
  }
}

/** A day, week or month that the log has begun, with what each queue and each user under it has used. */
export class CountedPeriod {
  /** Until its opening balance has come: what that must be, by leaf and user, if the log's time lets it be known. */
  owed: Map<string, ResourceSums> | 'unknown' | undefined;
  clockWasSet = false;
  private readonly gauges = new Map<string, Gauge>();

  constructor(
    readonly began: BudgetOpened | BudgetRenewed,
    readonly seq: number,
    atMs: number,
    trail: UsageTrail,
    trailFromMs: number,
  ) {
    const isPartial = began.type === 'budget.opened' || began.partial;
    const owed = new Map<string, ResourceSums>();
    for (const { queue, user, running, ...row } of trail.rows(began.fromMs, atMs)) {
      const used = byName([row.used]);
      this.change(queue, user, running, 1, atMs);
      if (isPartial) owed.set(budgetKey(queue, user), used);
      else this.add(queue, user, used, atMs);
    }
    if (isPartial) this.owed = began.fromMs > trailFromMs ? owed : 'unknown';
  }

  spent(key: string, resource: string, atMs: number): number {
    return this.gauges.get(key)?.usedAt(resource, atMs) ?? 0;
  }

  change(leaf: string, user: string, amounts: ResourceSums, sign: 1 | -1, atMs: number): void {
    const named = byName([amounts]);
    for (const gauge of this.gaugesOf(leaf, user, atMs)) gauge.change(named, sign, atMs);
  }

  /** Takes the opening balance, and says what is wrong with it. */
  carry(used: UsedHours[], atMs: number): string | undefined {
    const { owed } = this;
    this.owed = undefined;
    const told = new Map<string, ResourceSums>();
    for (const { queue, user, hours } of used) {
      const sums = new Map(Object.entries(hours).map(([name, each]) => [name, Math.round(each * perHour)]));
      if (told.has(budgetKey(queue, user))) return `it has ${user} in ${queue} twice`;
      told.set(budgetKey(queue, user), sums);
      this.add(queue, user, sums, atMs);
    }
    if (!(owed instanceof Map)) return undefined;
    for (const key of new Set([...owed.keys(), ...told.keys()])) {
      for (const name of new Set([...(owed.get(key)?.keys() ?? []), ...(told.get(key)?.keys() ?? [])])) {
        const [real, said] = [owed.get(key)?.get(name) ?? 0, told.get(key)?.get(name) ?? 0];
        const [queue, user] = key.split(' ');
        if (differ(real, said))
          return `${user} had used ${real / perHour} hours of ${name} in ${queue}, not ${said / perHour}`;
      }
    }
    return undefined;
  }

  private add(leaf: string, user: string, sums: ResourceSums, atMs: number): void {
    for (const { used } of this.gaugesOf(leaf, user, atMs)) add(used, sums, 1);
  }

  private gaugesOf(leaf: string, user: string, atMs: number): Gauge[] {
    const paths = leaf.split('.').map((_, depth, names) => names.slice(0, depth + 1).join('.'));
    return paths
      .flatMap((path) => [budgetKey(path), budgetKey(path, user)])
      .map((key) => this.gauges.get(key) ?? this.gauges.set(key, new Gauge(atMs)).get(key)!);
  }
}
