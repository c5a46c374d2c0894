import type { Block, Booking } from './booking';
import { LoadTree } from './load-tree';

const dayMs = 86_400_000;
const clockChangesAheadMs = 400 * dayMs;
/** The most blocks that one check expands. */
const maxBlocks = 100_000;

type Period = [fromMs: number, toMs: number];
/** `unknown`: nothing was found over, but there was too much to look at it all. */
export type Verdict = 'within' | 'over' | 'unknown';

const divisorOf = (one: number, other: number): number => (other ? divisorOf(other, one % other) : one);

/** The sum of blocks, as blocks that follow each other without overlap. */
function levelsOf(blocks: Block[]): Block[] {
  const steps = new Map<number, number>();
  for (const { startMs, endMs, amount } of blocks) {
    steps.set(startMs, (steps.get(startMs) ?? 0) + amount);
    steps.set(endMs, (steps.get(endMs) ?? 0) - amount);
  }
  const times = Float64Array.from(steps.keys()).sort();
  let amount = 0;
  return Array.from(times.subarray(1), (endMs, place) => {
    const startMs = times[place]!;
    return { startMs, endMs, amount: (amount += steps.get(startMs)!) };
  });
}

const peakOf = (blocks: Block[]): number =>
  levelsOf(blocks).reduce((most, { amount }) => Math.max(most, amount), 0);

/** The greatest sum of amount times time in any window. Such a window starts or ends at a step. */
function fullestWindow(levels: Block[], windowMs: number): number {
  let [most, area, last] = [0, 0, 0];
  for (const { startMs, endMs, amount } of levels) {
    for (let next; (next = levels[last]) && next.endMs <= startMs + windowMs; last++)
      area += next.amount * (next.endMs - next.startMs);
    const cut = levels[last];
    most = Math.max(most, area + (cut ? cut.amount * Math.max(0, startMs + windowMs - cut.startMs) : 0));
    area -= amount * (endMs - startMs);
  }
  return most;
}

/** The bookings of a queue, or of one user in it. */
export class Calendar {
  private readonly singles = new Set<Booking>();
  private readonly recurring = new Set<Booking>();
  private readonly singleLoad = new Map<string, LoadTree>();
  private readonly recurringPeaks = new Map<string, number>();

  get isEmpty(): boolean {
    return this.singles.size + this.recurring.size === 0;
  }

  /** To move a booking that does not recur, subtract it and then add it again. */
  count(booking: Booking, sign: 1 | -1): void {
    (booking.everyMs ? this.recurring : this.singles)[sign > 0 ? 'add' : 'delete'](booking);
    for (const [name, blocks] of booking.blocks) {
      if (booking.everyMs) {
        this.recurringPeaks.set(name, (this.recurringPeaks.get(name) ?? 0) + sign * peakOf(blocks));
        continue;
      }
      if (!this.singleLoad.has(name)) this.singleLoad.set(name, new LoadTree());
      for (const block of booking.between(name, 0, Infinity)) this.singleLoad.get(name)!.add(block, sign);
    }
  }

  /** Whether a booking and those here pass a limit at some moment at which it uses the resource. */
  judgePeak(own: Booking, name: string, limit: number): Verdict {
    const singles = this.singleLoad.get(name) ?? new LoadTree();
    const besideMs = own.everyMs ? undefined : own.lastMs;
    const beside = singles.peak(own.firstMs, besideMs) + (this.recurringPeaks.get(name) ?? 0);
    if (peakOf(own.blocks.get(name)!) + beside <= limit) return 'within';
    return this.judge(own, name, [own, ...this.recurring], 0, (levels, [fromMs, toMs]) => {
      const used = levelsOf(own.between(name, fromMs, toMs)).filter(({ amount }) => amount > 0);
      let place = 0;
      return levels.some(({ startMs, endMs, amount }) => {
        while ((used[place]?.endMs ?? Infinity) <= startMs) place++;
        return (used[place]?.startMs ?? Infinity) <= startMs && amount + singles.peak(startMs, endMs) > limit;
      });
    });
  }

  /** The same on average, over a window of time around the booking. */
  judgeAverage(own: Booking, name: string, limit: number, windowMs: number): Verdict {
    const isOver = (levels: Block[]): boolean =>
      fullestWindow(levels, windowMs) > limit * windowMs * (1 + 1e-9);
    const mirror = ({ startMs, endMs, amount }: Block): Block => ({
      startMs: -endMs,
      endMs: -startMs,
      amount,
    });
    const all = [own, ...this.recurring, ...this.singles];
    return this.judge(
      own,
      name,
      all,
      windowMs,
      (levels) => isOver(levels) || isOver(levels.map(mirror).reverse()),
    );
  }

  private judge(
    own: Booking,
    name: string,
    all: Booking[],
    marginMs: number,
    isOver: (levels: Block[], period: Period) => boolean,
  ): Verdict {
    let left = maxBlocks;
    for (const [startMs, endMs] of this.periodsOf(own, marginMs)) {
      const period: Period = [startMs - marginMs, endMs + marginMs];
      const countIn = (): number => all.reduce((sum, one) => sum + one.countBetween(name, ...period), 0);
      const count = countIn();
      if (count > left) period[1] = Math.floor(period[0] + ((period[1] - period[0]) * left) / count);
      if (isOver(levelsOf(all.flatMap((one) => one.between(name, ...period))), period)) return 'over';
      if ((left -= count) < 0) return 'unknown';
    }
    return 'within';
  }

  /** When a booking meets all that it ever will: a whole cycle from each moment at which the pattern changes. */
  private *periodsOf(own: Booking, marginMs: number): Generator<Period> {
    const { firstMs, lastMs, everyMs } = own;
    yield [firstMs, lastMs];
    if (!everyMs) return;
    let [cycleMs, begunMs] = [everyMs, firstMs];
    const zones = new Set([own.zone]);
    for (const other of this.recurring) {
      cycleMs *= other.everyMs / divisorOf(cycleMs, other.everyMs);
      begunMs = Math.max(begunMs, other.lastMs + other.offsetMs);
      zones.add(other.zone);
    }
    yield [begunMs, begunMs + cycleMs + marginMs];
    for (const zone of zones) {
      for (const changeMs of zone?.changeDays(firstMs, begunMs + clockChangesAheadMs - 2 * dayMs) ?? [])
        yield [Math.max(firstMs, changeMs), changeMs + 2 * dayMs + cycleMs];
    }
    for (const { slots, offsetMs } of this.singles) {
      for (const slot of slots) {
        const [startMs, endMs] = [Math.max(firstMs, slot.startMs + offsetMs), slot.endMs + offsetMs];
        if (startMs < endMs) yield [startMs, Math.min(endMs, startMs + cycleMs)];
        if (startMs + cycleMs < endMs) yield [endMs - cycleMs, endMs];
      }
    }
  }
}
