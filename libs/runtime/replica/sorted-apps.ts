import type { Answers, AppView, Body, Success } from '#contracts';
import { type AppSort, Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import {
  type AppQuery,
  type SortKey,
  firstInOrder,
  rowOfView,
  sortKeyOf,
  sortsByText,
} from '#core/views/app-order';
import { AppScan, pickApps } from '#core/views/app-scan';
import { filterOf, listedView } from '#core/views/apps';
import { defaultLimit, fitting } from '#core/views/page';
import { success } from '#core/views/success';
import type { ArchiveStore } from './ports';

/**
 * The archive has no end, so it is sorted in batches, from the apps that were archived last. The apps in memory are
 * sorted in with the first batch.
 */
interface Cursor {
  /** The position from which the batch is counted back. */
  top: number;
  isFirstBatch: boolean;
  past?: SortKey;
}

function cursorText({ top, isFirstBatch, past }: Cursor): string {
  return [top, Number(isFirstBatch), ...(past?.toReversed() ?? [])].join(' ');
}

function readCursor(text: string, sort: AppSort): Cursor {
  const value = sortsByText(sort) ? '.*' : String.raw`-?\d{1,15}`;
  const found = new RegExp(String.raw`^(\d{1,15}) ([01])(?: (\S+) (\d{1,15}) (${value}))?$`, 's').exec(text);
  if (!found)
    throw new Refusal(
      'invalid',
      `cursor: ${quote(text)} is not one that a reply with this sort gave as next; leave it out to start.`,
    );
  const [, top, first, id, submittedMs, last = ''] = found;
  const past: SortKey | undefined =
    id === undefined ? undefined : [sortsByText(sort) ? last : Number(last), Number(submittedMs), id];
  return { top: Number(top), isFirstBatch: first === '1', past };
}

/** The part of a page that comes from the state, and all that the rest needs to know of that state. */
export interface AppsInMemory {
  seq: number;
  retiredThrough: number;
  wasClockSet: boolean;
  cursor: Cursor;
  /** It asks for one more than a page, which tells whether there is a next. */
  query: AppQuery;
  apps: AppView[];
}

/** No app's view is under 180 bytes, so more than this would be sorted and made only to be cut off. */
const maxAppsOnPage = Math.ceil(limits.pageBytes / 180);

function queryOf(state: Cluster, body: Body<'app.list'>): Pick<AppsInMemory, 'cursor' | 'query'> {
  const { sort = 'submitted', descending = false } = body;
  const limit = Math.min(body.limit ?? defaultLimit, maxAppsOnPage) + 1;
  const cursor =
    body.cursor === undefined
      ? { top: state.retiredThrough, isFirstBatch: true }
      : readCursor(body.cursor, sort);
  return { cursor, query: { filter: filterOf(state, body), sort, descending, past: cursor.past, limit } };
}

export function sortAppsInMemory(state: Cluster, body: Body<'app.list'>, scan?: AppScan): AppsInMemory {
  const { seq, retiredThrough } = state;
  const { cursor, query } = queryOf(state, body);
  const picked = cursor.isFirstBatch ? (scan?.pageIn(state, query) ?? pickApps(state, query)) : [];
  const apps = picked.map((app) => listedView(state, app, body));
  return { seq, retiredThrough, wasClockSet: state.clock.settings.length > 0, cursor, query, apps };
}

const appsPerSlice = 5000;

/** `sortAppsInMemory` for `readInSlices`. */
export function sortAppsInSlices(body: Body<'app.list'>): (state: Cluster) => AppsInMemory | undefined {
  let scan: AppScan | undefined;
  return (state) => {
    if (!scan && state.apps.size > appsPerSlice) {
      const { cursor, query } = queryOf(state, body);
      if (cursor.isFirstBatch) scan = new AppScan(state, query);
    }
    return scan?.advance(state, appsPerSlice) ? undefined : sortAppsInMemory(state, body, scan);
  };
}

const isNewestFirst = ({ sort, descending }: AppQuery): boolean => sort === 'submitted' && descending;

/** Gives the page, and the position at which the next batch starts, or 0. */
async function withArchived(
  store: ArchiveStore,
  { retiredThrough, wasClockSet, cursor, query, apps }: AppsInMemory,
  batch: number,
): Promise<{ apps: AppView[]; bottom: number }> {
  const [{ user }, top] = [query.filter, Math.min(cursor.top, retiredThrough)];
  // An app that is archived between two pages stays in the first batch, so it is shown once.
  const through = cursor.isFirstBatch ? retiredThrough : top;
  if (through > top && (await store.archiveEdge({ user, through }, batch)) > top)
    throw new Refusal('conflict', 'cursor: too many apps have been archived since; leave it out to start.');
  const bottom = await store.archiveEdge({ user, through: top }, batch);
  const pageAbove = async (above: number): Promise<AppView[]> =>
    firstInOrder([...apps, ...(await store.searchArchive({ ...query, above, through }))], rowOfView, query);
  // An app is submitted before it ends, so the newest are mostly found among the few that were archived last.
  for (const rows of isNewestFirst(query) && !wasClockSet ? [batch / 50, batch / 5] : []) {
    const above = await store.archiveEdge({ user, through }, Math.ceil(rows));
    if (above <= bottom) break;
    const [page, commit] = await Promise.all([pageAbove(above), store.commitAt(above)]);
    const last = page[query.limit - 1];
    if (last && commit && Date.parse(last.submittedAt) > commit.atMs) return { apps: page, bottom };
  }
  return { apps: await pageAbove(bottom), bottom };
}

/** One page of `app.list` with `sort`. Without a store, it has only the apps in memory. */
export async function sortedPage(
  inMemory: AppsInMemory,
  store: ArchiveStore | undefined,
  batch: number = limits.archivedAppsSorted,
): Promise<Success<Answers['app.list']>> {
  const { cursor, query } = inMemory;
  const { apps: found, bottom } =
    store && inMemory.retiredThrough > 0
      ? await withArchived(store, inMemory, batch)
      : { apps: inMemory.apps, bottom: 0 };
  const apps = fitting(found.slice(0, query.limit - 1), limits.pageBytes);
  const next =
    apps.length < found.length
      ? { ...cursor, past: sortKeyOf(query.sort, rowOfView(apps.at(-1)!)) }
      : bottom > 0 && { top: bottom, isFirstBatch: false };
  const isInBatches = (bottom > 0 || !cursor.isFirstBatch) && !isNewestFirst(query);
  const warning = `The archive is sorted ${batch.toLocaleString('en-US')} apps at a time, the latest to end first, so the order starts again after each such batch.`;
  return success(inMemory, { apps, next: next ? cursorText(next) : undefined }, isInBatches ? [warning] : []);
}
