export const seriesColors = 8;
const places = new Map<string, number>();

export const seriesColor = (place: number): string => `var(--series-${place % seriesColors})`;

/** Given out at first sight, so that a user keeps one colour while the slider moves. */
export function colorOfUser(user: string): string {
  if (!places.has(user)) places.set(user, places.size);
  return seriesColor(places.get(user)!);
}
