import { type ReactNode, useMemo } from 'react';
import type { ReservationView } from '#contracts';
import { useAddress } from '../../data/address';
import { useMoment } from '../../data/moment';
import { useList } from '../../data/reads';
import { Choice, Search, useFound } from '../../parts/controls';
import { State } from '../../parts/details';
import { amounts, counted, duration, time } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { QueueLink, UserLink } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Page, Panel } from '../../parts/page';
import '../../styles/reservations.css';
import { extentOf, isLive } from './occurrences';
import { RangeControls, rangeOf } from './range';
import { BookReservation } from './reservation-actions';
import { ReservationDetails } from './reservation-panel';
import { PlannedMaintenance, type Scale, Timeline, TimelineLegend, everyText } from './timeline';

function whenOf(reservation: ReservationView, nowMs: number): string {
  if (!isLive(reservation)) return '–';
  const { fromMs, toMs } = extentOf(reservation);
  return fromMs > nowMs ? `starts in ${duration(fromMs - nowMs)}` : `ends in ${duration(toMs - nowMs)}`;
}

function columnsOn(scale: Scale): Column<ReservationView>[] {
  return [
    {
      title: 'Reservation',
      width: [140, 1],
      sortBy: ({ id }) => id,
      cell: ({ id }) => <span className="name">{id}</span>,
    },
    {
      title: 'State',
      width: [104],
      sortBy: ({ state }) => state,
      cell: ({ state }) => <State state={state} />,
    },
    {
      title: 'User',
      minor: true,
      width: [100, 1],
      sortBy: ({ user }) => user,
      cell: ({ user }) => <UserLink name={user} />,
    },
    {
      title: 'Queue',
      minor: true,
      width: [110, 1],
      sortBy: ({ queue }) => queue,
      cell: ({ queue }) => <QueueLink path={queue} />,
    },
    {
      title: 'First slot',
      minor: true,
      width: [170, 1],
      cell: ({ slots }) => amounts(slots[0]?.resources ?? {}),
    },
    { title: 'Repeats', minor: true, width: [100], sortBy: ({ every }) => every, cell: everyText },
    {
      title: 'When',
      minor: true,
      width: [116],
      sortBy: (reservation) => (isLive(reservation) ? extentOf(reservation).fromMs : undefined),
      cell: (reservation) => whenOf(reservation, scale.nowMs),
    },
    {
      title: `${time(scale.fromMs)} to ${time(scale.toMs)}`,
      width: [280, 5],
      cell: (reservation) => <Timeline reservation={reservation} scale={scale} />,
    },
  ];
}

/** An id can be booked again once it has ended, and then stands for the latest. */
function shownOf(all: ReservationView[], show: string | undefined): ReservationView[] {
  const latest = new Map(all.map((reservation) => [reservation.id, reservation]));
  return [...latest.values()].filter(
    ({ state }) => show === 'all' || (state !== 'expired' && state !== 'deleted'),
  );
}

export function Reservations(): ReactNode {
  const { params } = useAddress();
  const { id, show, find } = params;
  const { nowMs } = useMoment();
  const list = useList('reservation.list', { ended: true }, (page) => page.reservations, { whole: true });
  const shown = useMemo(() => shownOf(list.data ?? [], show), [list.data, show]);
  const rows = useFound(shown, ({ id, user, queue, state }) => `${id} ${user} ${queue} ${state}`);
  const scale = { ...rangeOf(params, rows, nowMs), nowMs, maintenance: list.first?.maintenance ?? [] };
  const open = list.data?.findLast((reservation) => reservation.id === id);
  return (
    <Page
      title="Reservations"
      summary={list.data && counted(rows.length, 'reservation')}
      controls={
        <>
          <Search />
          <Choice
            label="Show"
            param="show"
            value={show ?? ''}
            options={[
              ['', 'Current'],
              ['all', 'Ended ones too'],
            ]}
          />
          <BookReservation />
        </>
      }
      panel={
        id && (
          <Panel key={id} kind="Reservation" title={id}>
            {open ? (
              <ReservationDetails reservation={open} />
            ) : (
              list.data && !list.more && <Empty title="There is no such reservation at this moment" />
            )}
          </Panel>
        )
      }
    >
      <Loaded from={list}>
        {() => (
          <>
            {rows.length > 0 && <RangeControls range={scale} />}
            <Grid
              label="Reservations"
              columns={columnsOn(scale)}
              rows={rows}
              idOf={(reservation) => reservation.id}
              empty={
                find ? (
                  <Empty title="No reservation matches" />
                ) : (
                  <Empty title="No reservations">
                    Book room ahead with <code>allot reserve</code>.
                  </Empty>
                )
              }
            />
            {rows.length > 0 && <TimelineLegend />}
            <PlannedMaintenance spans={scale.maintenance} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
