import type { AppView, Request } from '#client';
import { type MomentOptions, type Reader, withReader } from '../connection/reader';
import { age, amounts } from '../terminal/amounts';
import { show } from '../terminal/output';
import { table } from '../terminal/table';
import { exitText, runTime } from './ending-text';

export interface AppsOptions
  extends
    Pick<Request<'app.list'>, 'queue' | 'user' | 'state' | 'tag' | 'archived' | 'limit'>,
    MomentOptions {
  newest?: boolean;
}

/** The archive has no end, so its listing needs one. */
const defaultArchivedLimit = 1000;
const head = 'ID NAME USER QUEUE STATE PRIORITY RUNNING WAITING USED AGE TIME EXIT REASON'.split(' ');

function row(app: AppView, nowMs: number): (string | number)[] {
  const { id, name, user, queue, state, priority, running, pending, delayed, used, submittedAt } = app;
  return [
    id,
    name === id ? '-' : name,
    user,
    queue,
    state,
    priority,
    running,
    `${pending}${delayed ? ` (+${delayed} to retry)` : ''}${app.blocked ? ` (+${app.blocked} after dependencies)` : ''}`,
    amounts(used),
    age(submittedAt, nowMs),
    runTime(app, nowMs),
    state === 'succeeded' ? 0 : exitText(app),
    app.message ?? app.waitsFor ?? '-',
  ];
}

/** The first `limit` apps of the listings together. One that is archived meanwhile is in two, and is shown once. */
async function firstApps(
  reader: Reader,
  listings: Request<'app.list'>[],
  limit: number,
): Promise<{ apps: AppView[]; warnings?: string[] }> {
  const found = new Map<string, AppView>();
  let last = {};
  for (const body of listings) {
    let cursor: string | undefined;
    do {
      const wanted = Math.min(1000, limit + 1 - found.size);
      const { next, ...page } = await reader.call('app.list', { ...body, cursor, limit: wanted });
      for (const app of page.apps) found.set(app.id, app);
      [cursor, last] = [next, page];
      if (found.size <= limit) continue;
      const warnings = [`Only the first ${limit} are shown; raise --limit for more.`];
      return { ...page, warnings, apps: [...found.values()].slice(0, limit) };
    } while (cursor !== undefined);
  }
  return { ...last, apps: [...found.values()] };
}

export function listApps({ at, file, json, newest, archived, limit, ...filter }: AppsOptions): Promise<void> {
  return withReader({ at, file, json }, async (reader) => {
    const order = newest || archived ? 'newest' : undefined;
    const body: Request<'app.list'> = { ...filter, order, reasons: true };
    const listings = archived ? [body, { ...body, archived }] : [body];
    const reply = await firstApps(reader, listings, limit ?? (archived ? defaultArchivedLimit : Infinity));
    const rows = (): (string | number)[][] => reply.apps.map((app) => row(app, reader.nowMs));
    show(reply, { json }, () =>
      reply.apps.length > 0 ? table(head, rows()) : ['No apps. Start one with "allot run -- COMMAND".'],
    );
  });
}
