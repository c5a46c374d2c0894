import { keepPreviousData, useInfiniteQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import type { LoggedEvent } from '#contracts';
import { useAddress } from '../../data/address';
import { call, read } from '../../data/api';
import { keyOf, refreshOptions, useAt } from '../../data/reads';
import { Filter } from '../../parts/controls';
import { time } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { Empty, Loaded } from '../../parts/loaded';
import { Page } from '../../parts/page';
import { EventPanel } from './event-panel';
import { fieldText } from './field-text';
import { newestUpTo } from './newest';

const filterLabels = {
  type: 'Type',
  app: 'App',
  queue: 'Queue',
  node: 'Node',
  user: 'User',
  workflow: 'Workflow',
};
function Fields({ event }: { event: LoggedEvent }): ReactNode {
  const last = (name: string): number => Number(name === 'cause' || name === 'by');
  const fields = Object.entries(event).sort(([a], [b]) => last(a) - last(b));
  return fields.map(([name, value]) => {
    const text = fieldText(event.type, name, value);
    return (
      text && (
        <span className="field" key={name}>
          <span className="muted">{name}</span> {text}
        </span>
      )
    );
  });
}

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
  { title: 'Fields', width: [200, 1], cell: (event) => <Fields event={event} /> },
];

export function Events(): ReactNode {
  const { id, type, app, queue, node, user, workflow } = useAddress().params;
  const filters = { type, app, queue, node, user, workflow };
  const at = useAt();
  const [client, queryKey] = [useQueryClient(), keyOf(at, 'events', filters)];
  const { refetchInterval, ...pace } = refreshOptions(at);
  const query = useInfiniteQuery({
    queryKey,
    initialPageParam: undefined as number | undefined,
    queryFn: async ({ pageParam, signal }) =>
      newestUpTo(pageParam ?? (await read(at, 'cluster.get', {}, signal)).seq, (from, to) =>
        call('audit.log', { ...filters, from, to }, signal),
      ),
    getNextPageParam: ({ rest }) => rest || undefined,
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
              <Empty title="No events">
                A filter takes a whole name, such as <code>container.granted</code>.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Page>
  );
}
