import type { ReactNode } from 'react';
import type { QueueView } from '#contracts';
import { type List, useList } from '../../data/reads';
import { useRights } from '../../data/rights';
import { Facts, State, Table } from '../../parts/details';
import { amounts } from '../../parts/format';
import { Link, QueueLink, ReservationLink } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Panel, Section } from '../../parts/page';
import { AppTable, useNewestApps } from '../apps/app-table';
import { UserBudgets, UserLimits } from './user-limits';
import { type Share, sumOf } from './user-shares';

function UserApps({
  title,
  ...filter
}: {
  title: string;
  user: string;
  state: 'running' | 'pending';
}): ReactNode {
  const apps = useNewestApps(filter);
  return (
    <Section title={title}>
      <AppTable from={apps} all={filter} />
    </Section>
  );
}

function UserReservations({ name }: { name: string }): ReactNode {
  const { data } = useList('reservation.list', {}, (page) => page.reservations, { whole: true });
  const rows = (data ?? [])
    .filter(({ user }) => user === name)
    .map(({ id, state, queue, held }) => [
      <ReservationLink id={id} />,
      <State state={state} />,
      <QueueLink path={queue} />,
      amounts(held),
    ]);
  return (
    rows.length > 0 && (
      <Section title="Reservations">
        <Table head={['Reservation', 'State', 'Queue', 'Kept ready']} rows={rows} />
      </Section>
    )
  );
}

export function UserPanel({
  name,
  shares,
  queues,
}: {
  name: string;
  shares: Share[];
  queues: List<QueueView>;
}): ReactNode {
  const { auditor, user: reader } = useRights();
  const isTold = auditor || reader === name;
  const link = (view: string, text: string): ReactNode => (
    <Link view={view} params={{ user: name }}>
      {text}
    </Link>
  );
  return (
    <Panel kind="User" title={name}>
      <Loaded from={queues}>
        {(all) => (
          <>
            <Facts
              facts={{
                Uses: amounts(sumOf(shares, 'used')),
                'Waits for': amounts(sumOf(shares, 'pending')),
                Holds: amounts(sumOf(shares, 'held')),
                Apps: link('apps', 'All their apps'),
                Usage: isTold ? link('usage', 'Their usage') : undefined,
                Log: auditor ? link('events', 'Their events') : undefined,
              }}
            />
            <UserApps title="Running apps" user={name} state="running" />
            <UserApps title="Pending apps" user={name} state="pending" />
            <UserLimits shares={shares} />
            <UserBudgets name={name} shares={shares} queues={all} isTold={isTold} />
            <UserReservations name={name} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
