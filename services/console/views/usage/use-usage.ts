import { type QueryClient, type UseQueryResult, keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Request } from '#contracts';
import { type At, type Reply, call, mayPass, read } from '../../data/api';
import { keyOf, refreshMs, refreshOptions, useAt } from '../../data/reads';
import { type Period, type WrittenPeriod, readPeriod } from './period';

export type Question = Pick<Request<'audit.usage'>, 'by' | 'user' | 'queue' | 'workflow'>;

export interface Measured extends Reply<'audit.usage'> {
  /** The same period, with an end that no longer moves. */
  period: Period;
  /** When to ask again. Infinity if the period is over. */
  freshMs: number;
}

export const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
/** Enough for a month to be cut into its days. */
const intervals = 40;
/** Each answer replays its period, so an open page takes at most this part of the audit service's time. */
const maxLoad = 1 / 20;

/** In the past, "yesterday" counts from the moment shown, and no period reaches beyond it. */
async function periodAt(client: QueryClient, at: At, written: WrittenPeriod): Promise<Period> {
  if (at === undefined) return readPeriod(written, Date.now());
  const moment = await client.ensureQueryData({
    queryKey: keyOf(at, 'cluster.get', {}),
    queryFn: () => read(at, 'cluster.get', {}),
  });
  const nowMs = Date.parse(moment.at!);
  const { from, to = at } = readPeriod(written, nowMs);
  return { from, to: (typeof to === 'number' ? to > moment.seq : Date.parse(to) > nowMs) ? at : to };
}

async function measure(question: Question, { from, to }: Period, signal: AbortSignal): Promise<Measured> {
  const [body, startMs] = [{ ...question, from, to, intervals, timeZone, limit: 10_000 }, performance.now()];
  let page = await call('audit.usage', body, signal);
  const rows = [...page.rows];
  while (page.next !== undefined) {
    page = await call('audit.usage', { ...body, cursor: page.next }, signal);
    rows.push(...page.rows);
  }
  const isOpen = to === undefined || (typeof to === 'string' && Date.parse(to) > Date.parse(page.to));
  const freshMs = isOpen ? Math.max(2 * refreshMs, (performance.now() - startMs) / maxLoad) : Infinity;
  return { ...page, rows, period: { from, to: isOpen ? page.to : to }, freshMs };
}

/** The totals and the intervals of a period, from the call that `allot audit usage` makes. */
export function useUsage(question: Question, { from, to }: WrittenPeriod): UseQueryResult<Measured> {
  const at = useAt();
  return useQuery<Measured>({
    queryKey: keyOf(at, 'usage', question, from, to),
    queryFn: async ({ client, signal }) =>
      measure(question, await periodAt(client, at, { from, to }), signal),
    placeholderData: keepPreviousData,
    retry: refreshOptions(at).retry,
    staleTime: ({ state }) => state.data?.freshMs ?? 0,
    refetchInterval: ({ state: { data, error } }) =>
      error ? mayPass(error) && 5 * refreshMs : data && data.freshMs < Infinity && data.freshMs,
  });
}
