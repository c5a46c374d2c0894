import type { ReactNode } from 'react';
import type { Request, ReservationView } from '#contracts';
import { call, mayPass } from '../../data/api';
import { useAccess, useRights } from '../../data/rights';
import type { Done } from '../../data/steps';
import { Action, Actions, type Plan } from '../../parts/action';
import { type Field, type Values, wholeNumberIn } from '../../parts/action-fields';
import { amounts, counted, number, shortQueue, time } from '../../parts/format';
import { Open } from '../../parts/link';

type Booking = Request<'reservation.create'>;

const periods = { '1h': 'Every hour', '1d': 'Every day', '7d': 'Every week' };

function bookingFields(queues: string[]): Field[] {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return [
    { name: 'queue', label: 'Queue', options: queues.map((path) => [path, shortQueue(path)]) },
    { name: 'id', label: 'Name', hint: 'What "allot run --reservation" calls it' },
    { name: 'at', label: 'Earliest start', hint: 'Such as "tomorrow 9am". Empty: now' },
    { name: 'until', label: 'Latest end', hint: 'Empty: so that it starts right then' },
    { name: 'for', label: 'Length', hint: 'Such as 2h', required: true },
    { name: 'count', label: 'Containers', initial: '1' },
    { name: 'gpu', label: 'GPUs each' },
    { name: 'vcores', label: 'vCores each' },
    { name: 'memory', label: 'Memory each', hint: 'Such as 512m or 4g' },
    { name: 'every', label: 'Repeats', options: [['', 'Never'], ...Object.entries(periods)] },
    {
      name: 'timeZone',
      label: 'Time zone',
      hint: 'Of the times above, and of repeats',
      initial: timeZone,
      suggestions: Intl.supportedValuesOf('timeZone'),
    },
    { name: 'gang', label: 'All at the same time, even if the window allows turns', checkbox: true },
  ];
}

async function book(booking: Booking, signal: AbortSignal): Promise<Done> {
  const { reservation, warnings } = await call('reservation.create', booking, signal);
  const slots = reservation.slots.map(
    ({ start, end, count, size }) =>
      `${number(count)} × ${amounts(size)} from ${time(start)} to ${time(end)}`,
  );
  return {
    text: (
      <>
        <Open view="reservations" id={reservation.id} /> is booked: {slots.join('; ')}.
      </>
    ),
    warnings,
  };
}

async function planBooking(values: Values, key: string): Promise<Plan> {
  const count = wholeNumberIn(values, 'count') ?? 1;
  if (!values.for) return { says: 'Give the length to see what would be booked.', steps: [] };
  // The reader of times is large, and most visits never need it.
  const { bookingFromOptions } = await import('#config/requests/booking');
  const options = {
    ...values,
    id: values.id ?? `reservation-${key}`,
    count,
    gang: values.gang ? true : undefined,
  };
  const shown = bookingFromOptions(options, Date.now());
  const size = Object.entries(shown.stages[0]!.resources).map(([name, amount]) => `${amount} ${name}`);
  const isDue = (): boolean => new Date(shown.arrival).getTime() <= Date.now();
  let sent: Booking | undefined;
  async function run(signal: AbortSignal): Promise<Done> {
    // "Now" has moved on while the dialog was read. After a call without an answer, the same is sent again.
    sent ??= isDue() ? bookingFromOptions(options, Date.now()) : shown;
    return book(sent, signal).catch((error: Error) => {
      if (!mayPass(error)) sent = undefined;
      throw error;
    });
  }
  return {
    says: (
      <p>
        This books {counted(count, 'container')} of {size.join(', ') || "the queue's default size"} in{' '}
        {shown.queue} as {shown.id}, for {Number(values.for) ? `${values.for} seconds` : values.for}{' '}
        {isDue() && !values.until
          ? 'from now'
          : `between ${time(shown.arrival)} and ${time(shown.deadline)}, your time`}
        .
        {values.every &&
          ` It repeats every ${values.every} by the clocks of ${shown.timeZone}, until it is given back.`}{' '}
        The queue's other work may be preempted to make room.
      </p>
    ),
    steps: [{ run }],
  };
}

export function BookReservation(): ReactNode {
  const { book: queues } = useRights();
  return (
    <Action
      label="Book"
      title="Book a reservation"
      primary
      allowed={queues.length > 0}
      fields={bookingFields(queues)}
      plan={planBooking}
    />
  );
}

export function ReservationActions({ reservation }: { reservation: ReservationView }): ReactNode {
  const { id, user, queue, state, every } = reservation;
  const access = useAccess({ reservations: [id] });
  async function run(signal: AbortSignal): Promise<Done> {
    const { warnings } = await call('reservation.delete', { id }, signal);
    return { text: `${id} has ended.`, warnings };
  }
  return (
    <Actions>
      <Action
        label="Give back"
        title={`Give back ${id}`}
        danger
        allowed={access.delete.includes(id) && (state === 'booked' || state === 'started')}
        plan={() => ({
          says: `This ends the reservation ${id} of ${user}${every ? ', with all its repeats' : ''}, and frees its room in ${queue}. Apps in it go on as ordinary ones, or are killed if the queue's onExpiry says so.`,
          steps: [{ run }],
        })}
      />
    </Actions>
  );
}
