export interface Stretch<Event> {
  /** Newest first. */
  events: Event[];
  /** The last position that has not been searched; 0 at the log's start. */
  rest: number;
}

/** Gives the matches between two positions, oldest first, with `next` if there are more than a page. */
type Search<Event> = (from: number, to: number) => Promise<{ events: Event[]; next?: string }>;

const enough = 100;
const growth = 8;

/** The log is searched only forwards, so this steps back in stretches: longer over gaps, shorter where it is dense. */
export async function newestUpTo<Event>(last: number, search: Search<Event>): Promise<Stretch<Event>> {
  const events: Event[] = [];
  let [rest, width] = [last, 2 * enough];
  while (rest > 0 && events.length < enough) {
    const from = Math.max(1, rest - width + 1);
    const page = await search(from, rest);
    if (page.next !== undefined) {
      width = Math.ceil((rest - from + 1) / growth);
      continue;
    }
    events.push(...page.events.toReversed());
    [rest, width] = [from - 1, width * growth];
  }
  return { events, rest };
}
