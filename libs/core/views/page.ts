import { Refusal, limits, quote } from '#contracts/wire';

export const defaultLimit = 1000;

export interface Paging {
  limit?: number;
  cursor?: string;
}

export function bytesOf(view: unknown): number {
  return Buffer.byteLength(JSON.stringify(view));
}

/** Containers start and end by the commit, so a list or a retirement repeats a few times over and over. */
const recentTimes = new Map<number, string>();
const maxRecentTimes = 4096;

export function timeOf(atMs: number): string {
  let time = recentTimes.get(atMs);
  if (time !== undefined) return time;
  if (recentTimes.size >= maxRecentTimes) recentTimes.clear();
  recentTimes.set(atMs, (time = new Date(atMs).toISOString()));
  return time;
}

export function timeIfAny(atMs: number | undefined): string | undefined {
  return atMs === undefined ? undefined : timeOf(atMs);
}

/** A cursor is the rank of the last item shown, so a list that changes between pages skips nothing. */
export function rankAfter({ cursor }: Paging): number {
  if (cursor === undefined) return 0;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new Refusal(
    'invalid',
    `cursor: ${quote(cursor)} is not one that a reply gave as next; leave it out to start.`,
  );
}

export interface Listing<Item, View> {
  /** In order of rank, which starts at 1. */
  items: Iterable<Item>;
  rank: (item: Item) => number;
  /** The items come highest rank first, and from below the cursor's. */
  descending?: boolean;
  matches?: (item: Item) => boolean;
  view: (item: Item) => View;
  /** Where a page ends early, if its views are too slow to make for one of `limits.pageBytes`. */
  maxBytes?: number;
}

export function page<Item, View>(
  paging: Paging,
  listing: Listing<Item, View>,
): { views: View[]; next?: string } {
  const views: View[] = [];
  const { maxBytes = limits.pageBytes } = listing;
  let [last, bytes] = [rankAfter(paging), 0];
  for (const item of listing.items) {
    if ((!listing.descending && listing.rank(item) <= last) || listing.matches?.(item) === false) continue;
    const view = listing.view(item);
    bytes += bytesOf(view);
    const full = views.length >= (paging.limit ?? defaultLimit) || (views.length > 0 && bytes > maxBytes);
    if (full) return { views, next: String(last) };
    views.push(view);
    last = listing.rank(item);
  }
  return { views };
}

/** The first items that fit into a number of bytes. */
export function fitting<Item>(items: Iterable<Item>, maxBytes: number): Item[] {
  const kept: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    if ((bytes += bytesOf(item)) > maxBytes) break;
    kept.push(item);
  }
  return kept;
}
