import type { ReactNode } from 'react';
import type { ReservationView } from '#contracts';
import { Facts, State, Table } from '../../parts/details';
import { amounts, number, time } from '../../parts/format';
import { QueueLink, UserLink } from '../../parts/link';
import { Section } from '../../parts/page';
import { Story } from '../../parts/story';
import { ReservationActions } from './reservation-actions';
import { extentOf, isLive, occurrencesOf } from './occurrences';
import { everyText } from './timeline';

const occurrencesListed = 7;

function NextOccurrences({ reservation }: { reservation: ReservationView }): ReactNode {
  const { fromMs } = extentOf(reservation);
  const next = occurrencesOf(reservation, { fromMs, toMs: Infinity }, fromMs, occurrencesListed + 1);
  const rows = next
    .filter(({ shiftMs }) => shiftMs >= 0)
    .slice(0, occurrencesListed)
    .map((occurrence) => [time(occurrence.fromMs), time(occurrence.toMs)]);
  return (
    <Section title="Next occurrences">
      <Table head={['From', 'To']} rows={rows} />
    </Section>
  );
}

export function ReservationDetails({ reservation }: { reservation: ReservationView }): ReactNode {
  const { id, state, message, user, queue, arrival, deadline, every, timeZone, used, held, slots } =
    reservation;
  return (
    <>
      <ReservationActions reservation={reservation} />
      <Facts
        facts={{
          State: <State state={state} />,
          Message: message,
          User: <UserLink name={user} />,
          Queue: <QueueLink path={queue} />,
          'Earliest start': time(arrival),
          'Latest end': time(deadline),
          Repeats: everyText(reservation),
          'Time zone': timeZone,
          'Its apps use': amounts(used),
          'Kept ready': amounts(held),
        }}
      />
      <Section title="Slots">
        <Table
          head={['From', 'To', 'Containers']}
          rows={slots.map(({ start, end, count, size }) => [
            time(start),
            time(end),
            `${number(count)} × ${amounts(size)}`,
          ])}
        />
      </Section>
      {every !== undefined && isLive(reservation) && <NextOccurrences reservation={reservation} />}
      <Story of={{ reservation: id }} owner={reservation.user} />
    </>
  );
}
