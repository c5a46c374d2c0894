import type { Block } from './booking';

interface Span {
  /** What lies on the whole of it. */
  whole: number;
  peak: number;
  early?: Span;
  late?: Span;
}

/** Past any time that can be booked. */
const endOfTimeMs = 2 ** 44;

function added(span: Span | undefined, fromMs: number, toMs: number, block: Block): Span | undefined {
  if (block.endMs <= fromMs || toMs <= block.startMs) return span;
  span ??= { whole: 0, peak: 0, early: undefined, late: undefined };
  if (toMs - fromMs <= 1 || (block.startMs <= fromMs && toMs <= block.endMs)) span.whole += block.amount;
  else {
    const middleMs = (fromMs + toMs) / 2;
    span.early = added(span.early, fromMs, middleMs, block);
    span.late = added(span.late, middleMs, toMs, block);
  }
  span.peak = span.whole + Math.max(span.early?.peak ?? 0, span.late?.peak ?? 0);
  return span.peak === 0 ? undefined : span;
}

function peakOf(
  span: Span | undefined,
  fromMs: number,
  toMs: number,
  startMs: number,
  endMs: number,
): number {
  if (!span || endMs <= fromMs || toMs <= startMs) return 0;
  if (startMs <= fromMs && toMs <= endMs) return span.peak;
  const middleMs = (fromMs + toMs) / 2;
  const early = peakOf(span.early, fromMs, middleMs, startMs, endMs);
  return span.whole + Math.max(early, peakOf(span.late, middleMs, toMs, startMs, endMs));
}

/** A sum of blocks over time, as a segment tree: the cost of a change or a question does not grow with their number. */
export class LoadTree {
  private root: Span | undefined;

  add(block: Block, sign: 1 | -1): void {
    this.root = added(this.root, 0, endOfTimeMs, { ...block, amount: sign * block.amount });
  }

  peak(startMs: number, endMs = endOfTimeMs): number {
    return peakOf(this.root, 0, endOfTimeMs, startMs, endMs);
  }
}
