import type { Answers, Body } from '#contracts';
import { limits } from '#contracts/wire';
import { matcherOf, rowOfView } from '#core/views/app-order';
import { defaultLimit, fitting, rankAfter } from '#core/views/page';
import type { Store } from '#runtime/replica/ports';

/**
 * One page of the archive, in the order in which its apps ended. It looks at a bounded number of rows, so it may be
 * short, or even empty, and still have a `next`. `queue` is a full path.
 */
export async function listArchivedApps(store: Store, body: Body<'app.list'>): Promise<Answers['app.list']> {
  const { user, state, tag, queue, search, after, order, limit = defaultLimit } = body;
  const isFiltered = (state ?? tag ?? queue ?? search ?? after) !== undefined;
  const asked = Math.min(isFiltered ? Infinity : limit + 1, limits.archivedAppsPerPage);
  const from = body.cursor === undefined ? undefined : rankAfter(body);
  const rows = await store.archivedAppsFrom({ user, from, newestFirst: order === 'newest' }, asked);
  const matches = matcherOf(body);
  const found = rows.filter((app) => matches(rowOfView(app)));
  const apps = fitting(found.slice(0, limit), limits.pageBytes);
  const last = apps.length < found.length ? apps.at(-1) : rows[asked - 1];
  return { apps, next: last && String(last.seq) };
}
