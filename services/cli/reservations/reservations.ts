import type { Client, Request, ReservationView } from '#client';
import { type BookingOptions as Terms, bookingFromFile, bookingFromOptions } from '#config/requests/booking';
import { Refusal, quote } from '#contracts/wire';
import { readRequestFile } from '../apps/app-file';
import { type MomentOptions, withReader } from '../connection/reader';
import { withClient } from '../connection/with-client';
import { type OutputOptions, show } from '../terminal/output';
import { timeline } from './timeline';

export type BookingOptions = Terms & OutputOptions;

export interface ReservationsOptions extends MomentOptions {
  queue?: string;
  ended?: boolean;
}

function readFile(name: string | undefined): Request<'reservation.create'> | undefined {
  if (name === undefined) return undefined;
  const example = 'stages: [{resources: {gpu: 1}, duration: 2h}]';
  return readRequestFile(name, 'reservation', example) as Request<'reservation.create'>;
}

async function find(client: Client, id: string): Promise<ReservationView> {
  for await (const reservation of client.list('reservation.list'))
    if (reservation.id === id) return reservation;
  throw new Refusal(
    'not-found',
    `There is no live reservation ${quote(id)}; "allot reservations" shows them.`,
  );
}

export function reserve(name: string | undefined, options: BookingOptions): Promise<void> {
  const file = readFile(name);
  return withClient(async (client) => {
    const nowMs = Date.now();
    const booking = file ? bookingFromFile(file, options, nowMs) : bookingFromOptions(options, nowMs);
    const reply = await client.call('reservation.create', booking);
    show(reply, options, () => timeline([reply.reservation], nowMs));
  });
}

export function updateReservation(
  id: string,
  name: string | undefined,
  options: BookingOptions,
): Promise<void> {
  const file = readFile(name);
  return withClient(async (client) => {
    const nowMs = Date.now();
    const booking = file
      ? bookingFromFile(file, options, nowMs)
      : bookingFromOptions(options, nowMs, await find(client, id));
    const reply = await client.call('reservation.update', { ...booking, id });
    show(reply, options, () => timeline([reply.reservation], nowMs));
  });
}

export function deleteReservation(id: string, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    show(await client.call('reservation.delete', { id }), options, () => [`${id} has ended.`]);
  });
}

export function listReservations({ queue, ended, at, file, json }: ReservationsOptions): Promise<void> {
  return withReader({ at, file, json }, async (reader) => {
    const reply = await reader.list('reservation.list', 'reservations', { queue, ended });
    const { reservations } = reply;
    show(reply, { json }, () =>
      reservations.length > 0 ? timeline(reservations, reader.nowMs) : ['No reservations.'],
    );
  });
}
