import type { Body, UsageRow } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { mayAudit, requireAuditor } from '#core/commands/access';
import { TimeZone } from '#core/time/time-zone';
import { page, timeOf } from '#core/views/page';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import type { History } from '../history';
import { queuePathOf } from '../questions/log';
import { type Bound, periodOf } from './period';
import { UsageMeter } from './usage-meter';
import { SeriesMeter, boundsOf } from './usage-series';
import type { RowOf } from './usage-sums';

function rowsBy(history: History, { by, queue, user, workflow }: Body<'audit.usage'>): RowOf {
  const path = queue === undefined ? undefined : queuePathOf(history, queue);
  const [under, flow] = [`${path}.`, workflow?.trim().toLowerCase()];
  return ({ queuePath, user: owner, workflow: own = '' }) => {
    if (path !== undefined && queuePath !== path && !queuePath.startsWith(under)) return undefined;
    if ((user ?? owner) !== owner || (flow !== undefined && flow !== own)) return undefined;
    return by === 'queue' ? queuePath : by === 'user' ? owner : own;
  };
}

/** The time before the log is unknown, not idle, so it has no intervals. */
async function seriesMeterFor(
  history: History,
  { intervals, timeZone = 'UTC' }: Body<'audit.usage'>,
  start: Bound,
  end: Bound,
): Promise<SeriesMeter | undefined> {
  if (intervals === undefined) return undefined;
  const first = start.seq > 0 ? undefined : await history.ports.store.commitAt(1);
  const fromMs = Math.min(Math.max(start.atMs, first?.atMs ?? 0), end.atMs);
  return new SeriesMeter(boundsOf(fromMs, end.atMs, intervals, TimeZone.named(timeZone)!));
}

/** Reports on adjacent periods, the earliest first, load one snapshot between them. */
async function replay(
  history: History,
  start: Bound,
  end: Bound,
  rowOf: RowOf,
  series?: SeriesMeter,
): Promise<UsageRow[]> {
  const follower = await history.followerAt(start.seq);
  const meter = new UsageMeter(follower.state, start.atMs, rowOf, series);
  await follower.catchUp(end.seq, (event, atMs) => meter.observe(event, atMs));
  if (follower.position.seq < end.seq)
    throw new Refusal(
      'not-found',
      `No commit of the log ends at position ${end.seq}; ask again, with no cursor.`,
    );
  // The period may end among the times that a setting skipped.
  const next = history.present.clock.settings.find(({ seq }) => seq > end.seq);
  return meter.close(Math.min(end.atMs, next ? next.atMs - next.byMs : Infinity));
}

async function measure(
  history: History,
  start: Bound,
  end: Bound,
  rowOf: RowOf,
  series?: SeriesMeter,
): Promise<UsageRow[]> {
  const recent = end.seq === history.present.seq ? history.recentUsage : undefined;
  const rows =
    recent?.since(start, end.atMs, rowOf, series) ?? (await replay(history, start, end, rowOf, series));
  return series?.attachTo(rows) ?? rows;
}

/** A cursor holds the period's end, so that all pages are of one period although time goes on. */
function resume(cursor: string, latest: Bound): { end: Bound; rank: string } {
  const [, seq, atMs, rank] = /^(\d{1,15})-(\d{1,15})-(\d{1,15})$/.exec(cursor) ?? [];
  if (rank && Number(seq) <= latest.seq && Number(atMs) <= latest.atMs)
    return { end: { seq: Number(seq), atMs: Number(atMs) }, rank };
  throw new Refusal(
    'invalid',
    `cursor: ${quote(cursor)} is not one that a reply gave as next; leave it out to start.`,
  );
}

export async function reportUsage(
  history: History,
  body: Body<'audit.usage'>,
  caller: string,
): AsyncReply<'audit.usage'> {
  const { present } = history;
  const seesAll = mayAudit(present, caller);
  const user = body.user ?? (seesAll ? undefined : caller);
  if (user !== caller) requireAuditor(present, caller, "read other users' usage");
  const [start, latest] = await periodOf(history, body.from, body.to);
  const { end, rank } =
    body.cursor === undefined ? { end: latest, rank: undefined } : resume(body.cursor, latest);
  const series = await seriesMeterFor(history, body, start, end);
  const all = await measure(history, start, end, rowsBy(history, { ...body, user }), series);
  const { views: rows, next } = page(
    { limit: body.limit, cursor: rank },
    { items: all.entries(), rank: ([place]) => place + 1, view: ([, row]) => row },
  );
  const period = { from: timeOf(start.atMs), to: timeOf(end.atMs) };
  const intervals = series && { bounds: series.bounds.map(timeOf), total: series.total() };
  return success(end, {
    ...period,
    by: body.by,
    user,
    rows,
    intervals,
    next: next && `${end.seq}-${end.atMs}-${next}`,
  });
}
