import type { Answers, CallName, PastCall, Request, Success } from '#contracts';
import type { ErrorCode, Failure, Finding } from '#contracts/wire';
import { signOut, storedToken } from './session';
import { exchange } from './transport';

export type Reply<Call extends CallName> = Success<Answers[Call]>;
/** A position in the log, or an ISO time. Undefined is the present. */
export type At = number | string | undefined;

export class Refused extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly findings?: Finding[],
  ) {
    super(message);
  }
}

/** Whether the error may be temporary, so that asking again may help. */
export const mayPass = (error: Error): boolean => !(error instanceof Refused) || error.code === 'unavailable';

async function send<Answer>(path: string, token: string | null, init: RequestInit = {}): Promise<Answer> {
  if (!/^[!-~]+$/.test(token ?? '')) {
    const message = 'That is not a token: a token is one word of ASCII characters.';
    signOut(message);
    throw new Refused('forbidden', message);
  }
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  let status: number, reply: Success | Failure;
  try {
    [status, reply] = await exchange<Success | Failure>(path, { ...init, headers });
  } catch {
    throw new Refused('unavailable', 'The gateway does not answer. Check that the cluster is running.');
  }
  if (reply.ok) return reply as Answer;
  if (status === 401 && token === storedToken()) signOut(reply.error.message);
  throw new Refused(reply.error.code, reply.error.message, reply.error.findings);
}

export async function userOf(token: string): Promise<string> {
  return (await send<{ user: string }>('me', token)).user;
}

function post<Answer>(name: CallName, body: unknown, signal?: AbortSignal): Promise<Answer> {
  return send(name, storedToken(), { method: 'POST', body: JSON.stringify(body), signal });
}

export function call<Call extends CallName>(
  name: Call,
  body: Request<Call>,
  signal?: AbortSignal,
): Promise<Reply<Call>> {
  return post(name, body, signal);
}

export interface Identity {
  user: string;
  /** An auditor's token only reads. */
  kind: 'user' | 'auditor';
  /** The gateway's own, with no login. */
  natsUrl: string;
}

export const identity = (): Promise<Identity> => send('me', storedToken());

/** A past reply also has the moment's time. */
export type PastReply<Call extends PastCall> = Reply<Call> & { at?: string };

export function read<Call extends PastCall>(
  at: At,
  name: Call,
  body: Request<Call>,
  signal?: AbortSignal,
): Promise<PastReply<Call>> {
  if (at === undefined) return post(name, body, signal);
  return post('audit.query', { at, call: name, with: body }, signal);
}
