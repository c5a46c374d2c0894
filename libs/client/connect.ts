import { Refusal, quote } from '#contracts/wire';
import { connectNats } from '#runtime/nats/connect';
import { holderOfUrl } from '#runtime/nats/url';
import { Client } from './client';
import { requireNatsUrl } from './home/connection';
import { subjectName } from './subject-name';

export interface ConnectOptions {
  /** Default: `ALLOT_NATS_URL`, or the address in connection.json, or that of `allot login`. */
  natsUrl?: string;
  /** Default: `ALLOT_USER`, or the one that the URL was issued to, or `admin`. */
  user?: string;
  /** For a credential that may listen only under its own inbox. Default: `ALLOT_INBOX_PREFIX`, or that of an issued URL. */
  inboxPrefix?: string;
  /** How long a call is repeated while its outcome is unknown. Default: 30 s. */
  deadlineMs?: number;
}

export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const named = options.user ?? (process.env.ALLOT_USER || undefined);
  if (named !== undefined) subjectName(named, 'The user');
  const inboxPrefix = options.inboxPrefix ?? (process.env.ALLOT_INBOX_PREFIX || undefined);
  // The services drop requests with any other reply subject, which would look like an outage.
  if (inboxPrefix !== undefined && !/^_INBOX(\.[^\s.*>]+)*$/.test(inboxPrefix))
    throw new Refusal('invalid', `The inbox prefix ${quote(inboxPrefix)} must look like _INBOX.alice.`);
  const url = options.natsUrl ?? requireNatsUrl();
  const nats = await connectNats(url, inboxPrefix === undefined ? {} : { inboxPrefix }).catch(
    (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const advice = 'Start a cluster with "allot up", or check the address and password.';
      throw new Refusal(error.code, `${error.message}. ${advice}`);
    },
  );
  const holder = holderOfUrl(url);
  const user = named ?? (holder && holder.kind !== 'node' ? holder.name : 'admin');
  return new Client(nats, user, options.deadlineMs ?? 30_000);
}
