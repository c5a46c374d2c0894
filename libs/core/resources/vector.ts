/**
 * Resources as whole units, by index in `Kinds`. Missing entries are zero, so an ask of memory and vcores is two
 * numbers, however many other kinds exist.
 */
export type Vector = number[];
export type ReadonlyVector = readonly number[];

export const memoryKind = 0;
export const vcoresKind = 1;

export function zeroVector(): Vector {
  return [0, 0];
}

/** Adds `times` copies of `vector` to `sum`; `times` may be negative. */
export function addTo(sum: Vector, vector: ReadonlyVector, times = 1): void {
  while (sum.length < vector.length) sum.push(0);
  for (let kind = 0; kind < vector.length; kind++) sum[kind] = sum[kind]! + vector[kind]! * times;
}

export function unitsAt(vector: ReadonlyVector, kind: number): number {
  return kind < vector.length ? vector[kind]! : 0;
}

export function sumOf(vectors: Iterable<ReadonlyVector>): Vector {
  const sum = zeroVector();
  for (const vector of vectors) addTo(sum, vector);
  return sum;
}

/** What is left of `total`, and never less than nothing. */
export function leftOf(total: ReadonlyVector, used: ReadonlyVector): Vector {
  return total.map((amount, kind) => Math.max(0, amount - unitsAt(used, kind)));
}

/** The kind, among the first `kinds`, of which a vector has the largest share. */
export function dominantKindOf(vector: ReadonlyVector, total: ReadonlyVector, kinds = total.length): number {
  let dominant = memoryKind;
  let largest = -Infinity;
  for (let kind = 0; kind < kinds; kind++) {
    const share = total[kind]! > 0 ? unitsAt(vector, kind) / total[kind]! : -Infinity;
    if (share <= largest) continue;
    dominant = kind;
    largest = share;
  }
  return dominant;
}

/** The first kind in which `ask` does not fit beside `used` under `limit`, or -1 if it fits in all. */
export function shortKind(ask: ReadonlyVector, used: ReadonlyVector, limit: ReadonlyVector): number {
  for (let kind = 0; kind < ask.length; kind++) {
    const amount = ask[kind]!;
    if (amount > 0 && amount + unitsAt(used, kind) > unitsAt(limit, kind)) return kind;
  }
  return -1;
}
