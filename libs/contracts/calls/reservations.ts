import { z } from 'zod';
import { name, paging, text } from '../fields';
import type { MaintenanceSpan, ReservationView } from '../replies';
import { reservationSpec } from '../reservation-spec';
import { type CallDeclarations, type Page, replyOf } from './declaration';

export const reservationCalls = {
  'reservation.create': {
    service: 'scheduler',
    summary: "Books part of a queue's guarantee in advance.",
    body: reservationSpec,
    reply: replyOf<{ reservation: ReservationView }>(),
  },
  'reservation.update': {
    service: 'scheduler',
    summary: 'Plans a reservation again, with a new definition.',
    body: reservationSpec.extend({ id: name, queue: text.min(1).optional() }),
    reply: replyOf<{ reservation: ReservationView }>(),
  },
  'reservation.delete': {
    service: 'scheduler',
    summary: 'Gives a reservation back.',
    body: z.strictObject({ id: name }),
    reply: replyOf<object>(),
    urgent: true,
  },
  'reservation.list': {
    service: 'scheduler',
    summary: 'Lists reservations, and on the first page the maintenance that they are planned around.',
    body: z.strictObject({ queue: text.optional(), ended: z.boolean().optional(), ...paging }),
    reply: replyOf<Page & { reservations: ReservationView[]; maintenance?: MaintenanceSpan[] }>(),
  },
} satisfies CallDeclarations;
