import type { BudgetPeriod } from '#contracts';

/** Meters count thousandths of a resource times milliseconds, so that their sums are whole numbers. */
export const unitsPerHour = 1000 * 3_600_000;

/** Stands for a queue as a whole, in maps by user. No user's name is empty. */
export const wholeQueue = '';

/** What all users of a queue, or one of them, have used in it and under it. */
export interface Meter {
  readonly queue: string;
  readonly user: string;
  sinceMs: number;
  /** By name: what runs now, in thousandths, and what had been used by `sinceMs`. */
  readonly resources: Map<string, { rate: number; sum: number }>;
}

/**
 * The usage of the present day, week or month. It covers every queue and resource, and not only those with a budget.
 * So a budget that is added or changed, and a queue that is removed and created again, find their usage here.
 */
export interface Spending {
  /** The position of the event that began it. */
  readonly seq: number;
  readonly per: BudgetPeriod;
  readonly timeZone: string;
  readonly fromMs: number;
  readonly untilMs: number;
  /** Set until the opening balance has come: the time before which nothing is counted yet. */
  partialAtMs: number | undefined;
  /** The log's time has been set since it began, so it must be counted again. */
  clockWasSet: boolean;
  /** By the queue's path, and then by user. */
  readonly meters: Map<string, Map<string, Meter>>;
}

export function meterOf({ meters }: Spending, queue: string, user: string, atMs: number): Meter {
  let byUser = meters.get(queue);
  if (!byUser) meters.set(queue, (byUser = new Map<string, Meter>()));
  let meter = byUser.get(user);
  if (!meter) byUser.set(user, (meter = { queue, user, sinceMs: atMs, resources: new Map() }));
  return meter;
}

export function* metersIn({ meters }: Spending): Generator<Meter> {
  for (const byUser of meters.values()) yield* byUser.values();
}

/** Other events may come between a period's end and its renewal, so from the end on a meter counts the next period. */
export function unitsSpent(
  { untilMs }: Spending,
  meter: Meter | undefined,
  resource: string,
  atMs: number,
): number {
  const entry = meter?.resources.get(resource);
  if (!meter || !entry) return 0;
  if (meter.sinceMs < untilMs && atMs >= untilMs) return entry.rate * (atMs - untilMs);
  return entry.sum + entry.rate * Math.max(0, atMs - meter.sinceMs);
}

/** Brings a meter's sums up to a time. Call it before a rate changes. */
export function settle(spending: Spending, meter: Meter, atMs: number): void {
  if (meter.sinceMs === atMs) return;
  for (const [resource, entry] of meter.resources) entry.sum = unitsSpent(spending, meter, resource, atMs);
  meter.sinceMs = atMs;
}

export function addToMeter({ resources }: Meter, resource: string, rate: number, sum: number): void {
  const entry = resources.get(resource);
  if (!entry) return void resources.set(resource, { rate, sum });
  entry.rate += rate;
  entry.sum += sum;
}

/** The units at which so many hours reach a percent. */
export function unitsAtMark(hours: number, percent: number): number {
  return Math.max(1, Math.round((hours * unitsPerHour * percent) / 100));
}
