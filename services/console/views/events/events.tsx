import { keepPreviousData, useInfiniteQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import type { LoggedEvent } from '#contracts';
import { useAddress } from '../../data/address';
import { keyOf, refreshMs, refreshOptions, useAt } from '../../data/reads';
import { Filter, Search } from '../../parts/controls';
import { time } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { Empty, Loaded } from '../../parts/loaded';
import { Page } from '../../parts/page';
import { EventFields } from './event-fields';
import { type Span, readEventPage } from './event-pages';
import { EventPanel } from './event-panel';
import { TimeRange } from './time-range';

const filterLabels = {
  type: 'Type',
  app: 'App',
  queue: 'Queue',
  node: 'Node',
  user: 'User',
  workflow: 'Workflow',
};

const columns: Column<LoggedEvent>[] = [
  { title: 'Position', width: [90], numeric: true, cell: ({ seq }) => <span className="muted">{seq}</span> },
  { title: 'Time', width: [146], cell: ({ at }) => time(at) },
  {
    title: 'Type',
    width: [180],
    cell: ({ type }) => (
      <span className="tag" data-subject={type.split('.')[0]}>
        {type}
      </span>
    ),
  },
  { title: 'Fields', width: [200, 1], cell: (event) => <EventFields event={event} /> },
];

export function Events(): ReactNode {
  const { id, type, app, queue, node, user, workflow, find: search, from, to } = useAddress().params;
  const filters = { type, app, queue, node, user, workflow, search, from, to };
  const at = useAt();
  const [client, queryKey] = [useQueryClient(), keyOf(at, 'events', filters)];
  const { refetchInterval, ...pace } = refreshOptions(at, search ? 5 * refreshMs : refreshMs);
  const query = useInfiniteQuery({
    queryKey,
    initialPageParam: undefined as Span | undefined,
    queryFn: ({ pageParam, signal }) => readEventPage(at, filters, pageParam, signal),
    getNextPageParam: ({ first, rest }) => (rest > 0 ? { first, last: rest } : undefined),
    placeholderData: keepPreviousData,
    ...pace,
    // No refresh while the user has scrolled back, since new events would push the rows away.
    refetchInterval: (asked) => (asked.state.data?.pages.length ?? 1) === 1 && refetchInterval(asked),
  });
  const { data, hasNextPage, isFetching, error, fetchNextPage } = query;
  const events = useMemo(() => data?.pages.flatMap((page) => page.events), [data]);
  const paused = at === undefined && (data?.pages.length ?? 1) > 1;
  const more = (): void => {
    if (!isFetching && !error) void fetchNextPage({ cancelRefetch: false });
  };
  return (
    <Page
      title="Events"
      summary={paused ? 'Paused while you read back' : 'Newest first'}
      controls={
        <>
          {paused && <button onClick={() => void client.resetQueries({ queryKey })}>Follow</button>}
          <Search />
          <TimeRange />
          {Object.entries(filterLabels).map(([param, label]) => (
            <Filter key={param} label={label} param={param} />
          ))}
        </>
      }
      panel={id && <EventPanel key={id} id={id} />}
    >
      <Loaded from={{ ...query, data: events }}>
        {(rows) => (
          <Grid
            key={JSON.stringify(filters)}
            label="Events"
            columns={columns}
            rows={rows}
            idOf={({ seq }) => String(seq)}
            more={hasNextPage ? more : undefined}
            empty={
              hasNextPage ? (
                <Empty title={`No events after position ${data?.pages.at(-1)?.rest}`}>
                  <button onClick={more}>Search further back</button>
                </Empty>
              ) : (
                <Empty title="No events">
                  A filter takes a whole name, such as <code>container.granted</code>, and the search any part
                  of one.
                </Empty>
              )
            }
          />
        )}
      </Loaded>
    </Page>
  );
}
