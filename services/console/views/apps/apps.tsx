import { type ReactNode, useEffect, useMemo } from 'react';
import type { AppState, AppView } from '#contracts';
import { useAddress } from '../../data/address';
import { useMoment } from '../../data/moment';
import { useList } from '../../data/reads';
import { useRights } from '../../data/rights';
import { Choice, Filter, Search } from '../../parts/controls';
import { counted } from '../../parts/format';
import { Grid, useSort } from '../../parts/grid';
import { AppLink, Link } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Page } from '../../parts/page';
import { useSelection } from '../../parts/selection';
import { SelectedApps } from './app-actions';
import { appColumns } from './app-columns';
import { AppPanel } from './app-panel';

const states: AppState[] = ['pending', 'running', 'succeeded', 'failed', 'killed'];
const pageApps = 200;
const newestFirst = '-submitted';
const idOf = (app: AppView): string => app.id;

function Whose({ user }: { user: string | undefined }): ReactNode {
  const { user: me, kind } = useRights();
  if (kind !== 'user') return null;
  return (
    <Link className="button" params={{ user: user === me ? undefined : me }}>
      {user === me ? "Everybody's" : 'Only mine'}
    </Link>
  );
}

function NoApps({ isFiltered, isSearching }: { isFiltered: boolean; isSearching: boolean }): ReactNode {
  if (isSearching) return <Empty title="Searching the archive…" />;
  if (isFiltered) return <Empty title="No app matches" />;
  return (
    <Empty title="No apps">
      Run one with <code>allot run -- echo hello</code>.
    </Empty>
  );
}

export function Apps(): ReactNode {
  const { id, queue, user, find: search, after, state: asked } = useAddress().params;
  const state = states.find((one) => one === asked);
  const columns = appColumns(useMoment().nowMs);
  const { key, descending } = useSort(newestFirst)!;
  const sort = columns.find(({ sortKey }) => sortKey === key)?.sortKey ?? 'submitted';
  const filters = { queue, user, state, search, after };
  const withArchived = state !== 'pending' && state !== 'running';
  const list = useList(
    'app.list',
    { ...filters, sort, descending, withArchived, reasons: true, limit: pageApps },
    (page) => page.apps,
  );
  // An app whose state changes between two pages can be in both.
  const apps = useMemo(
    () => list.data && [...new Map(list.data.map((app) => [app.id, app])).values()],
    [list.data],
  );
  const [selection, { kind }] = [useSelection(apps, idOf), useRights()];
  const isNewestFirst = sort === 'submitted' && descending;
  useEffect(() => (apps?.length === 0 ? list.more?.() : undefined), [apps, list.more]);
  return (
    <Page
      title="Apps"
      summary={
        apps &&
        `${list.more ? 'The first ' : ''}${counted(apps.length, 'app')}${isNewestFirst ? ', newest first' : ''}`
      }
      controls={
        <>
          <Search />
          <Filter label="Queue" param="queue" />
          <Filter label="User" param="user" />
          <Choice
            label="State"
            param="state"
            value={state ?? ''}
            options={['', ...states].map((one) => [one, one || 'Any state'])}
          />
          <Whose user={user} />
        </>
      }
      panel={id && <AppPanel key={id} id={id} />}
    >
      {after && (
        <p className="muted">
          Only those that depend on <AppLink id={after} />.{' '}
          <Link params={{ after: undefined }}>Show all</Link>
        </p>
      )}
      {list.first?.warnings?.map((warning) => (
        <p className="muted" key={warning}>
          {warning}
        </p>
      ))}
      <Loaded from={{ ...list, data: apps }}>
        {(rows) => (
          <Grid
            key={JSON.stringify(filters)}
            label="Apps"
            columns={columns}
            rows={rows}
            idOf={idOf}
            defaultSort={newestFirst}
            sortedByServer
            selection={kind === 'auditor' ? undefined : selection}
            more={list.more}
            empty={
              <NoApps
                isFiltered={Boolean(queue ?? state ?? search ?? after)}
                isSearching={Boolean(list.more)}
              />
            }
          />
        )}
      </Loaded>
      <SelectedApps selection={selection} />
    </Page>
  );
}
