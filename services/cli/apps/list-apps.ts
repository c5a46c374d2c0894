import type { AppView, Request } from '#client';
import { type MomentOptions, type Reader, withReader } from '../connection/reader';
import { age, amounts } from '../terminal/amounts';
import { show } from '../terminal/output';
import { table } from '../terminal/table';
import { exitText, runTime } from './ending-text';

export interface AppsOptions
  extends
    Pick<
      Request<'app.list'>,
      'queue' | 'user' | 'state' | 'tag' | 'search' | 'after' | 'sort' | 'descending' | 'archived' | 'limit'
    >,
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

/** The first `limit` apps. One whose place in the order changes between two pages is shown once. */
async function firstApps(
  reader: Reader,
  body: Request<'app.list'>,
  limit: number,
): Promise<{ apps: AppView[]; warnings?: string[] }> {
  const found = new Map<string, AppView>();
  for (let cursor: string | undefined; ;) {
    const wanted = Math.min(1000, limit + 1 - found.size);
    const { next, ...page } = await reader.call('app.list', { ...body, cursor, limit: wanted });
    for (const app of page.apps) found.set(app.id, app);
    if (found.size > limit) {
      const warnings = [
        ...(page.warnings ?? []),
        `Only the first ${limit} are shown; raise --limit for more.`,
      ];
      return { ...page, warnings, apps: [...found.values()].slice(0, limit) };
    }
    if ((cursor = next) === undefined) return { ...page, apps: [...found.values()] };
  }
}

function orderOf({ newest, archived, sort, descending }: AppsOptions): Request<'app.list'> {
  if (sort) return { sort, descending, withArchived: archived };
  if (archived) return { sort: 'submitted', descending: true, withArchived: true };
  return { order: newest || descending ? 'newest' : undefined };
}

export function listApps(options: AppsOptions): Promise<void> {
  const { at, file, json, archived, limit, queue, user, state, tag, search, after } = options;
  return withReader({ at, file, json }, async (reader) => {
    const body = { queue, user, state, tag, search, after, ...orderOf(options), reasons: true };
    const reply = await firstApps(reader, body, limit ?? (archived ? defaultArchivedLimit : Infinity));
    const rows = (): (string | number)[][] => reply.apps.map((app) => row(app, reader.nowMs));
    show(reply, { json }, () =>
      reply.apps.length > 0
        ? table(head, rows())
        : [(search ?? after) ? 'No app matches.' : 'No apps. Start one with "allot run -- COMMAND".'],
    );
  });
}
