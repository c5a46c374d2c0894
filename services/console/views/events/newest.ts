export interface Stretch<Event> {
  /** Newest first. */
  events: Event[];
  /** The last position that has not been searched; 0 once all have been. */
  rest: number;
}

/** Gives the matches between two positions, oldest first, with `next` if there are more than a page. */
type Search<Event> = (from: number, to: number) => Promise<{ events: Event[]; next?: string }>;

const enough = 100;
const growth = 8;

/** The log is searched only forwards, so this steps back in stretches: longer over gaps, shorter where it is dense. */
export async function newestUpTo<Event>(
  last: number,
  search: Search<Event>,
  { first = 1, widest = Infinity, maxCalls = Infinity } = {},
): Promise<Stretch<Event>> {
  const events: Event[] = [];
  let [rest, width] = [last, 2 * enough];
  for (
    let calls = 0;
    rest >= first && events.length < enough && (calls < maxCalls || rest === last);
    calls++
  ) {
    const from = Math.max(first, rest - width + 1);
    const page = await search(from, rest);
    if (page.next !== undefined) {
      width = Math.ceil((rest - from + 1) / growth);
      continue;
    }
    events.push(...page.events.toReversed());
    [rest, width] = [from - 1, Math.min(widest, width * growth)];
  }
  return { events, rest: rest < first ? 0 : rest };
}
