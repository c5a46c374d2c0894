import { type Rank, precedes } from '#core/collections/rank';

/** How many numbers of a rank are those of a whole set of victims. The rest are those of its worst member. */
export const setLength = 3;

const maxUnsorted = 32;

/**
 * The place of the `count`th in the order of victims, among the places that have a rank. While `count` is small, this
 * is faster than sorting them all.
 */
export function placeOfNth(
  places: number,
  rankAt: (place: number) => Rank | undefined,
  count: number,
): number {
  const isBefore = (a: Rank, b: Rank): boolean => precedes(a, b, setLength);
  const kept: { place: number; rank: Rank }[] = [];
  for (let place = places - 1; place >= 0; place--) {
    const rank = rankAt(place);
    if (!rank) continue;
    let at = kept.length;
    while (count <= maxUnsorted && at > 0 && isBefore(rank, kept[at - 1]!.rank)) at--;
    if (count > maxUnsorted) kept.push({ place, rank });
    else if (at < count) {
      for (let from = Math.min(kept.length, count - 1); from > at; from--) kept[from] = kept[from - 1]!;
      kept[at] = { place, rank };
    }
  }
  if (count > maxUnsorted)
    kept.sort((a, b) => Number(isBefore(b.rank, a.rank)) - Number(isBefore(a.rank, b.rank)));
  return kept[count - 1]!.place;
}
