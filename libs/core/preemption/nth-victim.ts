import type { Rank } from '#core/collections/rank';

/** How many numbers of a rank are those of a whole set of victims. The rest are those of its worst member. */
const setLength = 3;

const maxUnsorted = 32;

/** Whether one victim is taken before another. With `precedes`, which sees ranks of every kind, this is far slower. */
export function isTakenBefore(a: Rank, b: Rank): boolean {
  for (let place = setLength; place < a.length; place++)
    if (a[place] !== b[place]) return a[place]! < b[place]!;
  return false;
}

/**
 * The place of the `count`th in the order of victims, among the places that have a victim. Ties go to the last place.
 * While `count` is small, this is faster than sorting them all.
 */
export function placeOfNth(victims: readonly ({ rank: Rank } | null)[], count: number): number {
  const kept: number[] = [];
  const isBefore = (a: number, b: number): boolean => isTakenBefore(victims[a]!.rank, victims[b]!.rank);
  for (let place = victims.length - 1; place >= 0; place--) {
    if (!victims[place]) continue;
    let at = kept.length;
    while (count <= maxUnsorted && at > 0 && isBefore(place, kept[at - 1]!)) at--;
    if (count > maxUnsorted) kept.push(place);
    else if (at < count) {
      for (let from = Math.min(kept.length, count - 1); from > at; from--) kept[from] = kept[from - 1]!;
      kept[at] = place;
    }
  }
  if (count > maxUnsorted) kept.sort((a, b) => Number(isBefore(b, a)) - Number(isBefore(a, b)));
  return kept[count - 1]!;
}
