import type { AppView, Body } from '#contracts';
import { type AppSort, appStates } from '#contracts/wire';
import type { App } from '#core/cluster/entities';
import { FirstFew } from '#core/collections/first-few';
import { hasWords } from './text-search';

type Shown = 'id' | 'name' | 'user' | 'queue' | 'state' | 'priority' | 'running' | 'pending';
/** What a list filters and sorts by. It is much cheaper to make than a view. */
export type AppRow = Pick<AppView, Shown | 'workflow' | 'after'> & { tags?: string[]; submittedMs: number };

/** `queue` is a full path. */
export type AppFilter = Pick<Body<'app.list'>, 'queue' | 'user' | 'state' | 'tag' | 'search' | 'after'>;

/** An app's place in a sorted list. */
export type SortKey = [value: string | number, submittedMs: number, id: string];

/** Only the start of a name counts for the order, so that a cursor can hold it. */
export const sortedNameLength = 100;

export function rowOfApp(app: App): AppRow {
  const { id, user, queuePath: queue, state, priority, running, pending, submittedAtMs: submittedMs } = app;
  const { name = id, tags, workflow, after } = app.submission;
  return { id, name, user, queue, state, priority, running, pending, tags, workflow, after, submittedMs };
}

export const rowOfView = (app: AppView): AppRow => ({ ...app, submittedMs: Date.parse(app.submittedAt) });

export function hasTag(tags: string[] | undefined, tag: string | undefined): boolean {
  return tag === undefined || (tags?.includes(tag) ?? false);
}

export function matcherOf({ queue, user, state, tag, search, after }: AppFilter): (app: AppRow) => boolean {
  const [isFound, prefix] = [hasWords(search), `${queue}.`];
  return (app) =>
    (state ?? app.state) === app.state &&
    (user ?? app.user) === app.user &&
    hasTag(app.tags, tag) &&
    (after === undefined || app.after?.includes(after) === true) &&
    (queue === undefined || app.queue === queue || app.queue.startsWith(prefix)) &&
    (search === undefined || isFound([app.id, app.name, app.user, app.queue, app.tags, app.workflow]));
}

/** Only A to Z are lowered, as Postgres does in every locale. */
function sortedName(name: string): string {
  const start =
    name.length > sortedNameLength
      ? [...name.slice(0, 2 * sortedNameLength)].slice(0, sortedNameLength).join('')
      : name;
  return /[A-Z]/.test(start) ? start.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : start;
}

const values: Record<AppSort, (app: AppRow) => string | number> = {
  submitted: () => 0,
  name: ({ name }) => sortedName(name),
  user: ({ user }) => user,
  queue: ({ queue }) => queue,
  state: ({ state }) => appStates.indexOf(state) + 1,
  priority: ({ priority }) => priority,
  running: ({ running }) => running,
  waiting: ({ pending }) => pending,
};

export const sortsByText = (sort: AppSort): boolean => ['name', 'user', 'queue'].includes(sort);

export const sortKeyOf = (sort: AppSort, app: AppRow): SortKey => [
  values[sort](app),
  app.submittedMs,
  app.id,
];

/** By code point, which is how Postgres orders UTF-8. */
function compareText(a: string, b: string): number {
  if (a === b) return 0;
  let place = 0;
  while (a.charCodeAt(place) === b.charCodeAt(place)) place++;
  return (a.codePointAt(place) ?? -1) - (b.codePointAt(place) ?? -1);
}

function compareKeys(a: SortKey, b: SortKey): number {
  const byValue = typeof a[0] === 'string' ? compareText(a[0], b[0] as string) : a[0] - (b[0] as number);
  return byValue || a[1] - b[1] || compareText(a[2], b[2]);
}

/** A page of a sorted list: the first `limit` matches that come after the key `past`. */
export interface AppQuery {
  filter: AppFilter;
  sort: AppSort;
  descending: boolean;
  past?: SortKey;
  limit: number;
}

/** Picks a page from the items that it is offered. */
export class AppPicker<Item> {
  private readonly matches: (app: AppRow) => boolean;
  private readonly first: FirstFew<{ key: SortKey; item: Item }>;
  private readonly sign: number;

  constructor(private readonly query: AppQuery) {
    this.matches = matcherOf(query.filter);
    this.sign = query.descending ? -1 : 1;
    this.first = new FirstFew(query.limit, (a, b) => this.compare(a.key, b.key));
  }

  compare(a: SortKey, b: SortKey): number {
    return this.sign * compareKeys(a, b);
  }

  offer(item: Item, row: AppRow): void {
    if (!this.matches(row)) return;
    const { sort, past } = this.query;
    const key = sortKeyOf(sort, row);
    if (!past || this.compare(key, past) > 0) this.first.offer({ key, item });
  }

  inOrder(): readonly { key: SortKey; item: Item }[] {
    return this.first.inOrder();
  }
}

export function firstInOrder<Item>(
  items: Iterable<Item>,
  rowOf: (item: Item) => AppRow,
  query: AppQuery,
): Item[] {
  const picker = new AppPicker<Item>(query);
  for (const item of items) picker.offer(item, rowOf(item));
  return picker.inOrder().map(({ item }) => item);
}
