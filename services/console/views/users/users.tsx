import { Fragment, type ReactNode, useMemo } from 'react';
import { useAddress } from '../../data/address';
import { useList } from '../../data/reads';
import { Search, useFound } from '../../parts/controls';
import { amountOf, amounts, counted, quantity, resourceName, resourcesOf } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { Open, QueueLink } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Page } from '../../parts/page';
import { UserPanel } from './user-panel';
import { type UserShares, sumOf, usersOf } from './user-shares';

const pathsOf = ({ shares }: UserShares): string[] => [...new Set(shares.map(({ queue }) => queue.path))];

function usedColumn(resource: string): Column<UserShares> {
  const used = ({ shares }: UserShares): number => amountOf(sumOf(shares, 'used'), resource);
  return {
    title: resourceName(resource),
    width: [100],
    numeric: true,
    sortBy: used,
    cell: (user) => quantity(resource, used(user)),
  };
}

function columnsOf(users: UserShares[]): Column<UserShares>[] {
  return [
    {
      title: 'User',
      width: [140, 1],
      sortBy: ({ name }) => name,
      cell: ({ name }) => (
        <span className="name" title={name}>
          {name}
        </span>
      ),
    },
    ...resourcesOf(...users.map(({ shares }) => sumOf(shares, 'used'))).map(usedColumn),
    {
      title: 'Waits for',
      minor: true,
      width: [200, 2],
      cell: ({ shares }) => amounts(sumOf(shares, 'pending')),
    },
    {
      title: 'Queues',
      minor: true,
      width: [160, 2],
      cell: (user) =>
        pathsOf(user).map((path, place) => (
          <Fragment key={path}>
            {place > 0 && ', '}
            <QueueLink path={path} />
          </Fragment>
        )),
    },
  ];
}

function NoUsers({ find }: { find: string | undefined }): ReactNode {
  if (!find) return <Empty title="Nobody has work in a queue" />;
  return (
    <Empty title="No user with work matches">
      Open the user <Open view="users" id={find} /> all the same.
    </Empty>
  );
}

export function Users(): ReactNode {
  const { id, find } = useAddress().params;
  const queues = useList('queue.list', {}, (page) => page.queues, { whole: true });
  const users = useMemo(() => usersOf(queues.data ?? []), [queues.data]);
  const found = useFound(users, (user) => [user.name, ...pathsOf(user)].join(' '));
  const shares = users.find(({ name }) => name === id)?.shares ?? [];
  return (
    <Page
      title="Users"
      summary={queues.data && `${counted(found.length, 'user')}, and what they use now`}
      controls={<Search />}
      panel={id && <UserPanel key={id} name={id} shares={shares} queues={queues} />}
    >
      <Loaded from={queues}>
        {() => (
          <Grid
            label="Users"
            columns={columnsOf(users)}
            rows={found}
            idOf={({ name }) => name}
            defaultSort="user"
            empty={<NoUsers find={find} />}
          />
        )}
      </Loaded>
    </Page>
  );
}
