import { parentPort, workerData } from 'node:worker_threads';
import type { Msg, NatsConnection } from 'nats';
import { subjectPrefixes } from '#contracts/wire';
import { connectNats } from '#runtime/nats/connect';
import { isInbox } from '#runtime/nats/inbox';
import { watchfulPingMs } from '#runtime/nats/nats-bus';
import { isRepeat } from '#runtime/nats/repeated-request';
import type { Confirmation, FromThread, ThreadSettings, ToThread } from './heartbeat-thread';
import { type HeldRequest, type RawHeartbeat, RepeatFilter, sizeOf } from './repeat-filter';

/** Waking costs some fifty times as much as a heartbeat, so they are left to gather in the socket for this long. */
const restMs = 80;
/** The main thread takes one batch in a turn of its loop. */
const batchLength = 250;
/** While the main thread is this far behind, nothing is read, and NATS holds the rest. */
const maxBacklogBytes = 32 * 2 ** 20;

const { natsUrl, group, backlogBytes } = workerData as ThreadSettings;
const port = parentPort!;
const neverSet = new Int32Array(new SharedArrayBuffer(4));
let batch: RawHeartbeat[] = [];
/** Those that the main thread has been asked about. */
let confirming: HeldRequest[] = [];
let isTurnEnding = false;
/** There is no rest during a round trip, so each one clears what a small socket buffer has left waiting in NATS. */
let isCatchingUp = false;
/** Whoever changes one node may change another next, and should not wait out a rest each time. */
let awakeUntilMs = 0;

const filter = new RepeatFilter((heartbeat) => {
  if (heartbeat.reply) awakeUntilMs = performance.now() + restMs;
  if (batch.push(heartbeat) === batchLength) send();
});

function send(more?: Pick<FromThread, 'repeats' | 'requests'>): void {
  const size = batch.reduce((sum, heartbeat) => sum + sizeOf(heartbeat), 0);
  Atomics.add(backlogBytes, 0, size);
  port.postMessage({ heartbeats: batch, size, ...more } satisfies FromThread);
  batch = [];
  for (let behind; (behind = Atomics.load(backlogBytes, 0)) > maxBacklogBytes;)
    Atomics.wait(backlogBytes, 0, behind);
}

function sendWhatWaits(): void {
  if (confirming.length === 0) {
    confirming = filter.takeRequests();
    if (confirming.length > 0) send({ requests: confirming.map(({ node }) => node) });
  }
  if (batch.length > 0) send();
}

function answer(nats: NatsConnection, { reply, stale }: Confirmation): void {
  const [bytes, changed] = [Buffer.from(reply), new Set(stale)];
  for (const request of confirming.splice(0))
    if (filter.settle(request, !changed.has(request.node))) nats.publish(request.reply, bytes);
  endTurnSoon();
}

function endTurnSoon(): void {
  if (!isTurnEnding) setImmediate(endTurn);
  isTurnEnding = true;
}

function endTurn(): void {
  isTurnEnding = false;
  sendWhatWaits();
  if (!isCatchingUp && performance.now() > awakeUntilMs) Atomics.wait(neverSet, 0, 0, restMs);
}

/** Any failure ends the thread, and the main thread then listens by itself. */
function fail(error: unknown): void {
  process.nextTick(() => {
    throw error;
  });
}

function take(message: Msg): void {
  const { subject, data: bytes, reply } = message;
  if (reply && !isInbox(reply)) return;
  const node = subject.slice(subjectPrefixes.heartbeat.length);
  filter.take({ node, bytes, reply, isRetry: reply ? isRepeat(message) : false });
  endTurnSoon();
}

async function sendRepeats(nats: NatsConnection): Promise<void> {
  isCatchingUp = true;
  await nats.flush();
  isCatchingUp = false;
  send({ repeats: filter.takeRepeats() });
}

async function listen(): Promise<void> {
  const nats = await connectNats(natsUrl, { reconnect: false, pingInterval: watchfulPingMs });
  void nats.closed().then((error) => fail(error ?? new Error('The connection to NATS has closed')));
  nats.subscribe(`${subjectPrefixes.heartbeat}>`, {
    queue: group,
    callback: (error, message) => {
      try {
        if (error) fail(error);
        else take(message);
      } catch (thrown) {
        fail(thrown);
      }
    },
  });
  await nats.flush();
  send();
  port.on('message', ({ passAgain, confirmation }: ToThread) => {
    if (confirmation) return answer(nats, confirmation);
    if (!passAgain) return void sendRepeats(nats).catch(fail);
    filter.passAgain(passAgain);
    send({ repeats: [] });
  });
}

listen().catch(fail);
