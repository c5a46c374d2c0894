import { type UseQueryResult, keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import type { PastCall, Request } from '#contracts';
import { useAddress } from './address';
import { type At, type PastReply, mayPass, read } from './api';

export const refreshMs = 2000;
/** The past does not change, unless the log is restored. */
const pastFreshMs = 60_000;

export function useAt(): At {
  const { at } = useAddress().params;
  return at !== undefined && /^\d+$/.test(at) ? Number(at) : at;
}

interface RefreshOptions {
  staleTime: number;
  refetchInterval: (query: { state: { error: Error | null } }) => number | false;
  retry: (failures: number, error: Error) => boolean;
}

/** The present is asked for again and again; the past only after a failure. */
export function refreshOptions(at: At, everyMs = refreshMs): RefreshOptions {
  return {
    staleTime: at === undefined ? everyMs / 2 : pastFreshMs,
    refetchInterval: ({ state }) => (at === undefined ? everyMs : state.error ? 5 * refreshMs : false),
    // A large past state may take longer than the gateway waits. The audit service goes on, and keeps it.
    retry: (failures, error) => at !== undefined && failures < 2 && mayPass(error),
  };
}

export const keyOf = (at: At, ...rest: unknown[]): unknown[] => [
  at === undefined ? 'live' : 'past',
  at,
  ...rest,
];

/** A read as of the address's moment. The last answer stays on show until the next has come. */
export function useRead<Call extends PastCall>(
  name: Call,
  body: Request<Call>,
  { enabled = true, everyMs = refreshMs } = {},
): UseQueryResult<PastReply<Call>> {
  const at = useAt();
  return useQuery<PastReply<Call>>({
    queryKey: keyOf(at, name, body),
    queryFn: ({ signal }) => read(at, name, body, signal),
    placeholderData: keepPreviousData,
    enabled,
    ...refreshOptions(at, everyMs),
  });
}

/** What `Loaded` needs to know of a request. */
export interface Loading<Data> {
  data: Data | undefined;
  error: Error | null;
  isPlaceholderData: boolean;
  refetch: () => unknown;
  /** With these two, an answer that is slow to be refreshed is marked with its age. */
  isFetching?: boolean;
  dataUpdatedAt?: number;
}

export interface List<Item> extends Loading<Item[]> {
  /** Set while the server has more. */
  more?: () => void;
}

type ListCall = Extract<PastCall, `${string}.list` | 'config.history'>;

/** A list, page by page: as `more` is called, or with `whole` to its end. Each page slows the refreshing. */
export function useList<Call extends ListCall, Item>(
  name: Call,
  body: Request<Call>,
  itemsOf: (page: PastReply<Call>) => Item[],
  { whole = false } = {},
): List<Item> & { first?: PastReply<Call> } {
  const at = useAt();
  const { refetchInterval, ...pace } = refreshOptions(at);
  const query = useInfiniteQuery({
    queryKey: keyOf(at, 'pages', name, body),
    initialPageParam: { at, cursor: undefined as string | undefined },
    queryFn: ({ pageParam, signal }) =>
      read(pageParam.at, name, { ...body, cursor: pageParam.cursor }, signal),
    getNextPageParam: (page: PastReply<Call>) => {
      const { next, seq } = page as { next?: string; seq: number };
      return next === undefined ? undefined : { at: at === undefined ? undefined : seq, cursor: next };
    },
    placeholderData: keepPreviousData,
    ...pace,
    refetchInterval: (asked) => {
      const everyMs = refetchInterval(asked);
      return everyMs && everyMs * (asked.state.data?.pages.length ?? 1);
    },
  });
  const { error, isPlaceholderData, refetch, hasNextPage, isFetching, fetchNextPage } = query;
  const pages = query.data?.pages;
  const more = useMemo(
    () =>
      hasNextPage
        ? (): void => {
            if (!isFetching && !error) void fetchNextPage({ cancelRefetch: false });
          }
        : undefined,
    // A new function for each page tells those who wait for more to ask again.
    [hasNextPage, isFetching, error, fetchNextPage, pages],
  );
  useEffect(() => (whole ? more?.() : undefined), [whole, more]);
  const data = useMemo(() => pages?.flatMap(itemsOf), [pages]);
  const { dataUpdatedAt } = query;
  return { data, error, isPlaceholderData, refetch, isFetching, dataUpdatedAt, more, first: pages?.[0] };
}
