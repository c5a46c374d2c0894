import type { LoggedEvent, Request } from '#contracts';
import { type At, Refused, call, read } from '../../data/api';
import { type Stretch, newestUpTo } from './newest';

export type EventFilters = Omit<Request<'audit.log'>, 'from' | 'to'> & { from?: string; to?: string };

/** The positions that are left to search, both included. */
export interface Span {
  first: number;
  last: number;
}

/** A search for words reads every event, and the server reads only so many for one reply. */
const widestSearch = 20_000;

async function spanOf(at: At, { from, to }: EventFilters, signal: AbortSignal): Promise<Span> {
  if ([from, to].some((time) => time !== undefined && Number.isNaN(Date.parse(time))))
    throw new Refused('invalid', 'The range in the address is not made of times. Choose "Any time".');
  if (from && to && Date.parse(from) > Date.parse(to))
    throw new Refused('invalid', 'The range starts after its end. Change "From" or "To".');
  const firstSince = async (time: string): Promise<number> =>
    (await call('audit.log', { from: time, limit: 1 }, signal)).events[0]?.seq ?? Infinity;
  const [first, pastEnd, { seq }] = await Promise.all([
    from ? firstSince(from) : 1,
    to ? firstSince(new Date(Date.parse(to) + 1).toISOString()) : Infinity,
    read(at, 'cluster.get', {}, signal),
  ]);
  return { first, last: Math.min(seq, pastEnd - 1) };
}

/** The newest events of a span, or at first of the filters' whole range. */
export async function readEventPage(
  at: At,
  filters: EventFilters,
  span: Span | undefined,
  signal: AbortSignal,
): Promise<Stretch<LoggedEvent> & { first: number }> {
  const { first, last } = span ?? (await spanOf(at, filters, signal));
  const { from: _from, to: _to, search, ...subjects } = filters;
  const isIndexed = search === undefined || Object.values(subjects).some(Boolean);
  const stretch = await newestUpTo(
    last,
    (from, to) => call('audit.log', { ...subjects, search, from, to }, signal),
    {
      first,
      widest: isIndexed ? Infinity : widestSearch,
      maxCalls: search === undefined ? Infinity : 8,
    },
  );
  return { ...stretch, first };
}
