import { setTimeout as sleep } from 'node:timers/promises';
import { type NatsConnection, NatsError } from 'nats';
import type { Success } from '#contracts';
import { type Failure, Refusal, limits } from '#contracts/wire';
import { requestWithRepeats } from '#runtime/nats/repeated-request';

export interface CallOptions {
  /** How long to repeat the request while its outcome is unknown, beyond the body's own `wait`. */
  deadlineMs?: number;
  /** How long to wait for a reply before the work is asked for anew: for a call that is slow and costly. */
  patienceMs?: number;
  /** Gives up waiting. The request may still take effect. */
  signal?: AbortSignal;
}

const firstTimeoutMs = 5000;
const maxTimeoutMs = 60_000;
const firstPauseMs = 25;
const maxPauseMs = 1000;
/** Retries are cheap while no service listens, so their pause stays short. */
const maxNoResponderPauseMs = 200;

/** How long the service may rightly hold the reply back. It refuses a wrong `wait` at once. */
export async function waitMsOf({ wait = 0 }: { wait?: unknown }): Promise<number> {
  if (typeof wait === 'number') return wait >= 0 && wait <= limits.waitSeconds ? Math.ceil(1000 * wait) : 0;
  // The schemas are slow to load, and only text such as `2m` needs them.
  const { duration } = await import('#contracts');
  return Math.round(1000 * (duration(0, limits.waitSeconds).safeParse(wait).data ?? 0));
}

/** The server ends a connection for good only by refusing its credential. A request under way may have been carried out. */
async function closedRefusal(nats: NatsConnection): Promise<Refusal> {
  const cause = await nats.closed();
  return new Refusal(
    'unavailable',
    cause && /^AUTH/.test((cause as NatsError).code)
      ? `NATS has closed the connection (${cause.message}): its credential is revoked or unknown. Connect with a new one.`
      : 'The connection is closed; connect again.',
  );
}

/** Says why the outcome is unknown, or throws if sending again cannot help. */
function causeOf({ code, message }: NatsError, nats: NatsConnection): string {
  if (code === 'MAX_PAYLOAD_EXCEEDED') {
    const maxBytes = nats.info?.max_payload;
    throw new Refusal(
      'invalid',
      `The request is over the NATS server's ${maxBytes} bytes; send less at once.`,
    );
  }
  if (code === 'PERMISSIONS_VIOLATION')
    throw new Refusal(
      'forbidden',
      `${message}. Speak as the user of this credential, with its inbox prefix. ` +
        'An auditor reads through audit.query, as "--at now" does; a node makes no calls.',
    );
  if (code === '503') return 'No service is listening. Start them with "allot up" or "allot serve all".';
  return code === 'TIMEOUT' ? 'No reply came. Check that the cluster is running.' : `${message}.`;
}

/** Sends the same bytes until the outcome is known or the deadline passes. A refusal is thrown. */
export async function request(
  nats: NatsConnection,
  subject: string,
  body: object,
  { deadlineMs, signal, patienceMs: minTimeoutMs = firstTimeoutMs }: CallOptions & { deadlineMs: number },
): Promise<Success> {
  const bytes = Buffer.from(JSON.stringify(body));
  const waitMs = await waitMsOf(body);
  const endMs = performance.now() + deadlineMs;
  for (let patienceMs = minTimeoutMs, pauseMs = firstPauseMs; ;) {
    signal?.throwIfAborted();
    const timeoutMs = waitMs + Math.ceil(Math.min(patienceMs, Math.max(endMs - performance.now(), 250)));
    let reply: Success | Failure;
    try {
      reply = (
        await requestWithRepeats(nats, subject, bytes, { timeoutMs, isPoll: waitMs > 0, signal })
      ).json();
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof NatsError)) throw error;
      if (nats.isClosed()) throw await closedRefusal(nats);
      reply = new Refusal('unavailable', causeOf(error, nats)).toReply();
      const { code } = error;
      if (code === '503') pauseMs = Math.min(pauseMs, maxNoResponderPauseMs);
      // A call that is merely slow must get the time that it needs.
      if (code === 'TIMEOUT') patienceMs = Math.max(minTimeoutMs, Math.min(2 * patienceMs, maxTimeoutMs));
    }
    if (reply.ok) return reply;
    if (reply.error.code !== 'unavailable' || performance.now() + pauseMs > endMs)
      throw Refusal.fromReply(reply);
    // The jitter keeps clients that lost a service together from returning together.
    await sleep(pauseMs * (0.5 + Math.random() / 2), undefined, { signal });
    pauseMs = Math.min(2 * pauseMs, maxPauseMs);
  }
}
