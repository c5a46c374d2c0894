import type { z } from 'zod';
import { type ServiceName, limits } from '#contracts/wire';
import { accessCalls } from './access';
import { appCalls } from './apps';
import { auditCalls, reportCalls } from './audit';
import { clusterCalls } from './cluster';
import { configurationCalls } from './configuration';
import { credentialCalls } from './credentials';
import type { CallDeclaration } from './declaration';
import { eventCalls } from './events';
import { reservationCalls } from './reservations';
import { sessionCalls } from './sessions';
import { whatifCalls } from './whatif';

/** Every call. To add one, declare it in the file of its noun, and write its handler in its service. */
export const calls = {
  ...appCalls,
  ...clusterCalls,
  ...configurationCalls,
  ...reservationCalls,
  ...auditCalls,
  ...reportCalls,
  ...whatifCalls,
  ...eventCalls,
  ...credentialCalls,
  ...sessionCalls,
  ...accessCalls,
};

export type CallName = keyof typeof calls;
/** A call's body as a client writes it. */
export type Request<Call extends CallName> = z.input<(typeof calls)[Call]['body']>;
/** A call's body as its handler gets it. */
export type Body<Call extends CallName> = z.output<(typeof calls)[Call]['body']>;
/** What each call adds to `{ok: true, seq, warnings?}`. */
export type Answers = { [Call in CallName]: NonNullable<(typeof calls)[Call]['reply']['answer']> };

export const callNames = Object.keys(calls) as CallName[];

/** Undefined if there is no such call. */
export function declarationOf(call: string): CallDeclaration | undefined {
  return Object.hasOwn(calls, call) ? calls[call as CallName] : undefined;
}

/** The service that answers a call. The scheduler also answers the calls that nobody knows. */
export function serverOf(call: string): ServiceName {
  return declarationOf(call)?.service ?? 'scheduler';
}

export function bodyLimitOf(call: string): number {
  return declarationOf(call)?.maxBytes ?? limits.requestBytes;
}
