import type { ReservationDefinition } from '#lib/contracts';
import type { ReadonlyVector } from '#lib/resources';
import { limits } from '#lib/wire';
import type { Skyline } from './skyline';

export interface Demand {
  /** Its place among the stages as they were asked for. */
  stage: number;
  size: ReadonlyVector;
  count: number;
  gang: number;
  durationMs: number;
}

export interface Placed {
  stage: number;
  startMs: number;
  endMs: number;
  count: number;
}

interface Attempt {
  free: Skyline;
  placed: Placed[];
}

const lastEndOf = (placed: Placed[]): number => Math.max(...placed.map(({ endMs }) => endMs));

/** As many whole gangs as fit at the earliest time, and the rest in later waves. */
function placeStage(before: Attempt, demand: Demand, fromMs: number, gapless: boolean): Attempt | undefined {
  const { stage, size, gang, durationMs } = demand;
  let { free } = before;
  const placed = [...before.placed];
  let [left, coveredMs] = [demand.count, fromMs];
  for (let startMs = fromMs; left > 0; startMs = free.stepAfter(startMs)) {
    const endMs = startMs + durationMs;
    if (endMs > free.endMs || (gapless && startMs > coveredMs) || placed.length >= limits.slots)
      return undefined;
    const count = Math.min(left, Math.floor(free.countIn(startMs, endMs, size) / gang) * gang);
    if (count === 0) continue;
    placed.push({ stage, startMs, endMs, count });
    free = free.less({ startMs, endMs, amount: size.map((units) => units * count) });
    [left, coveredMs] = [left - count, endMs];
  }
  return { free, placed };
}

function placeAll(
  free: Skyline,
  demands: Demand[],
  fromMs: number,
  order: 'all' | 'order' | 'order-no-gap',
): Placed[] | undefined {
  let attempt: Attempt | undefined = { free, placed: [] };
  for (const demand of demands) {
    const startMs = order === 'all' ? fromMs : Math.max(fromMs, lastEndOf(attempt.placed));
    attempt = placeStage(attempt, demand, startMs, order === 'order-no-gap');
    if (!attempt) return undefined;
  }
  return attempt.placed;
}

/** A chain can first fit when one of its stages starts just as room comes free. */
function placeChain(free: Skyline, demands: Demand[]): Placed[] | undefined {
  let leadMs = 0;
  const leads = demands.map(({ durationMs }) => (leadMs += durationMs) - durationMs);
  const starts = new Set(
    free.times.flatMap((atMs) => leads.map((lead) => atMs - lead)).filter((atMs) => atMs >= free.times[0]!),
  );
  for (const startMs of [...starts].sort((a, b) => a - b)) {
    const placed = placeAll(free, demands, startMs, 'order-no-gap');
    if (placed) return placed;
  }
  return undefined;
}

function placeEarly(
  free: Skyline,
  demands: Demand[],
  interpreter: ReservationDefinition['interpreter'] = 'all',
): Placed[] | undefined {
  const fromMs = free.times[0]!;
  if (interpreter === 'order-no-gap') return placeChain(free, demands);
  if (interpreter !== 'any') return placeAll(free, demands, fromMs, interpreter);
  const each = demands
    .map((demand) => placeAll(free, [demand], fromMs, 'all'))
    .filter((placed) => placed !== undefined);
  return each.sort((a, b) => lastEndOf(a) - lastEndOf(b))[0];
}

/** Places stages in what is free, in order of time. It does not backtrack, so a tight fit can be missed. */
export function placeStages(
  free: Skyline,
  demands: Demand[],
  { interpreter, prefer }: Pick<ReservationDefinition, 'interpreter' | 'prefer'>,
): Placed[] | undefined {
  const placed =
    prefer === 'late'
      ? placeEarly(free.mirrored(), demands.toReversed(), interpreter)?.map((one) => ({
          ...one,
          startMs: -one.endMs,
          endMs: -one.startMs,
        }))
      : placeEarly(free, demands, interpreter);
  return placed?.sort((a, b) => a.startMs - b.startMs || a.stage - b.stage);
}
