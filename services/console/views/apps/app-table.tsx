import type { ReactNode } from 'react';
import type { Request } from '#contracts';
import type { Params } from '../../data/address';
import { refreshMs, useRead } from '../../data/reads';
import { State, Table } from '../../parts/details';
import { amounts } from '../../parts/format';
import { AppLink, Link, QueueLink } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { waitLabel } from './wait-labels';

const shownApps = 10;

/** The newest few of some apps, for a panel. `filter` is also what the view of apps takes. */
export function useNewestApps(
  filter: Pick<Request<'app.list'>, 'user' | 'state' | 'after'>,
): ReturnType<typeof useRead<'app.list'>> {
  const withArchived = filter.state === undefined;
  return useRead(
    'app.list',
    { ...filter, sort: 'submitted', descending: true, withArchived, reasons: true, limit: shownApps },
    { everyMs: withArchived ? 5 * refreshMs : refreshMs },
  );
}

export function AppTable({ from, all }: { from: ReturnType<typeof useNewestApps>; all: Params }): ReactNode {
  return (
    <Loaded from={from}>
      {({ apps, next }) => (
        <>
          <Table
            head={['App', 'State', 'Queue', 'Waits for, or uses']}
            rows={apps.map(({ id, name, state, queue, waitsFor, used }) => [
              <AppLink id={id}>{name}</AppLink>,
              <State state={state} />,
              <QueueLink path={queue} />,
              waitsFor ? waitLabel(waitsFor) : amounts(used),
            ])}
          />
          {next !== undefined && (
            <Link view="apps" params={all}>
              Show all
            </Link>
          )}
        </>
      )}
    </Loaded>
  );
}
