import type { ReservationDefinition, Slot } from '#contracts';
import { type ResourceSums, byName, sumsOf } from '../arithmetic/resource-sums';
import { ZoneClock } from './zone-clock';

const hourMs = 3_600_000;

/** An amount of one resource, in thousandths, from a start up to an end. */
export interface Block {
  startMs: number;
  endMs: number;
  amount: number;
}

/** One reservation's slots, from its present or next occurrence on. */
export class Booking {
  /** How much later than its slots the present or next occurrence is. */
  offsetMs = 0;
  readonly firstMs: number;
  readonly lastMs: number;
  /** Zero if it does not recur. */
  readonly everyMs: number;
  readonly zone: ZoneClock | undefined;
  /** Of the first occurrence, by resource. */
  readonly blocks = new Map<string, Block[]>();

  constructor(
    readonly user: string,
    readonly queue: string,
    readonly definition: ReservationDefinition,
    readonly slots: Slot[],
  ) {
    this.firstMs = slots.reduce((first, { startMs }) => Math.min(first, startMs), Infinity);
    this.lastMs = slots.reduce((last, { endMs }) => Math.max(last, endMs), 0);
    this.everyMs = (definition.every ?? 0) * 1000;
    const { timeZone } = definition;
    this.zone = timeZone !== undefined && this.everyMs > hourMs ? ZoneClock.of(timeZone) : undefined;
    for (const { startMs, endMs, resources, count } of slots) {
      for (const [name, each] of byName([sumsOf(resources)])) {
        if (each === 0) continue;
        if (!this.blocks.has(name)) this.blocks.set(name, []);
        this.blocks.get(name)!.push({ startMs, endMs, amount: each * count });
      }
    }
  }

  offsetOfTurn(turn: number): number {
    const { zone, firstMs, everyMs } = this;
    return zone && turn > 0 ? zone.later(firstMs, turn * everyMs) - firstMs : turn * everyMs;
  }

  /** What the present or next occurrence has booked at a moment. */
  bookedAt(atMs: number): ResourceSums {
    const ownMs = atMs - this.offsetMs;
    const sumAt = (blocks: Block[]): number =>
      blocks.reduce((all, one) => all + (one.startMs <= ownMs && ownMs < one.endMs ? one.amount : 0), 0);
    return new Map([...this.blocks].map(([name, blocks]) => [name, sumAt(blocks)]));
  }

  /** No more than this many blocks come of `between`. */
  countBetween(name: string, fromMs: number, toMs: number): number {
    const turns = this.everyMs ? (toMs - fromMs) / this.everyMs + 2 : 1;
    return 1 + turns * (this.blocks.get(name)?.length ?? 0);
  }

  /** Its blocks in all occurrences, cut to a period. An occurrence that is due before the last is over starts late. */
  between(name: string, fromMs: number, toMs: number): Block[] {
    const { everyMs, firstMs, lastMs, offsetMs } = this;
    const found: Block[] = [];
    const blocks = this.blocks.get(name) ?? [];
    let freeMs = fromMs;
    const occur = (byMs: number): void => {
      for (const block of blocks) {
        const [startMs, endMs] = [Math.max(block.startMs + byMs, freeMs), Math.min(block.endMs + byMs, toMs)];
        if (startMs < endMs) found.push({ startMs, endMs, amount: block.amount });
      }
      freeMs = Math.max(freeMs, lastMs + byMs);
    };
    occur(offsetMs);
    if (!everyMs || blocks.length === 0) return found;
    const slackMs = this.zone ? 3 * hourMs : 0;
    let turn = Math.max(0, Math.floor((fromMs - slackMs - lastMs) / everyMs));
    for (; firstMs + turn * everyMs < toMs + slackMs; turn++) {
      const byMs = this.offsetOfTurn(turn);
      if (byMs > offsetMs) occur(byMs);
    }
    return found;
  }
}
