import type { Configuration } from '#contracts';
import {
  type ReadonlyVector,
  type Vector,
  dominantKindOf,
  memoryKind,
  unitsAt,
  vcoresKind,
} from '#core/resources/vector';

/** Doubles put 0.1 x 30 a little above 3, which must not round up to 4. */
const noise = 1e-12;

const floor = (value: number): number => Math.floor(value + Math.abs(value) * noise);
const ceil = (value: number): number => Math.ceil(value - Math.abs(value) * noise);

/**
 * The arithmetic of limits, like YARN's class of this name. With `counted: memory` it looks at memory alone, and
 * otherwise at the dominant resource. The vectors that it returns hold only the counted kinds.
 */
export class ResourceCalculator {
  readonly memoryOnly: boolean;
  /** The minimum allocation. */
  readonly minimum: ReadonlyVector;
  private readonly steps: ReadonlyVector;
  /** If asks are rounded to whole vcores, so are guarantees and limits. */
  private readonly vcoreGranularity: number;

  constructor({ counted, allocation: { minimum, increment } }: Configuration) {
    const units = ({ memory = 0, vcores = 0 }): Vector => [memory, Math.round(vcores * 1000)];
    this.memoryOnly = counted === 'memory';
    this.minimum = units(minimum).slice(0, this.memoryOnly ? 1 : 2);
    this.steps = units(increment);
    this.vcoreGranularity =
      this.steps[vcoresKind]! >= 1000 && this.steps[vcoresKind]! % 1000 === 0 ? 1000 : 1;
  }

  granularityOf(kind: number): number {
    return kind === vcoresKind ? this.vcoreGranularity : 1;
  }

  /** Builds a vector of the counted kinds that a partition has. */
  mapKinds(total: ReadonlyVector, unitsOf: (kind: number) => number): Vector {
    const kinds = this.widthOf(total);
    // Pushing onto an empty array would make room for 17.
    const vector = kinds > 1 ? [unitsOf(0), unitsOf(1)] : kinds > 0 ? [unitsOf(0)] : [];
    for (let kind = 2; kind < kinds; kind++) vector.push(unitsOf(kind));
    return vector;
  }

  widthOf(total: ReadonlyVector): number {
    return this.memoryOnly ? 1 : total.length;
  }

  floor(units: number, kind: number): number {
    return floor(units / this.granularityOf(kind)) * this.granularityOf(kind);
  }

  ceil(units: number, kind: number): number {
    return ceil(units / this.granularityOf(kind)) * this.granularityOf(kind);
  }

  /** Rounds down to a multiple of the allocation increment. */
  stepDown(units: number, kind: number): number {
    const step = unitsAt(this.steps, kind) || 1;
    return floor(units / step) * step;
  }

  stepUp(units: number, kind: number): number {
    const step = unitsAt(this.steps, kind) || 1;
    return ceil(units / step) * step;
  }

  /**
   * A vector times a factor, rounded up to the increment. Memory alone is first rounded to the nearest MiB, as in
   * YARN.
   */
  timesUp(vector: ReadonlyVector, factor: number, total: ReadonlyVector): Vector {
    return this.mapKinds(total, (kind) => {
      const units = unitsAt(vector, kind) * factor;
      return this.stepUp(this.memoryOnly ? floor(units + 0.5) : units, kind);
    });
  }

  /** The counted kind of which a vector has the largest share. */
  dominantKind(vector: ReadonlyVector, total: ReadonlyVector): number {
    return dominantKindOf(vector, total, this.widthOf(total));
  }

  /** By dominant share, then by the next largest. Negative if `a` is less. */
  compare(a: ReadonlyVector, b: ReadonlyVector, total: ReadonlyVector): number {
    if (this.memoryOnly || total[memoryKind] === 0) return unitsAt(a, memoryKind) - unitsAt(b, memoryKind);
    const kindOfA = this.dominantKind(a, total);
    const kindOfB = this.dominantKind(b, total);
    const lead = unitsAt(a, kindOfA) / total[kindOfA]! - unitsAt(b, kindOfB) / total[kindOfB]!;
    return lead !== 0 ? lead : compareShares(sharesOf(a, total), sharesOf(b, total));
  }

  /** The vector that `compare` puts first. It is not the minimum of each kind. */
  lesser(a: ReadonlyVector, b: ReadonlyVector, total: ReadonlyVector): ReadonlyVector {
    return this.compare(a, b, total) <= 0 ? a : b;
  }

  greater(a: ReadonlyVector, b: ReadonlyVector, total: ReadonlyVector): ReadonlyVector {
    return this.compare(a, b, total) >= 0 ? a : b;
  }

  /** The first counted kind in which `ask` does not fit beside `used` under `limit`, or -1. */
  shortKind(ask: ReadonlyVector, used: ReadonlyVector, limit: ReadonlyVector): number {
    for (let kind = 0, kinds = this.widthOf(ask); kind < kinds; kind++) {
      const units = ask[kind]!;
      if (units > 0 && units + unitsAt(used, kind) > unitsAt(limit, kind)) return kind;
    }
    return -1;
  }
}

function compareShares(a: number[], b: number[]): number {
  for (let place = 0; place < a.length; place++) if (a[place] !== b[place]) return a[place]! - b[place]!;
  return 0;
}

/** The vector's share of the total in each kind, largest first. */
function sharesOf(vector: ReadonlyVector, total: ReadonlyVector): number[] {
  const shares: number[] = [];
  for (let kind = 0; kind < total.length; kind++) {
    if (total[kind]! <= 0) continue;
    // An insertion sort: with two or three kinds, `flatMap` and `sort` took most of the time of computing a user
    // limit.
    const share = unitsAt(vector, kind) / total[kind]!;
    let place = shares.length;
    for (; place > 0 && shares[place - 1]! < share; place--) shares[place] = shares[place - 1]!;
    shares[place] = share;
  }
  return shares;
}
