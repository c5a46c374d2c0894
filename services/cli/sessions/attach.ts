import { once } from 'node:events';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import type { Client, Reply, Request } from '#client';
import { Refusal, limits } from '#contracts/wire';
import { escapeDetector, takeKeyboard, windowSize } from './local-terminal';

export interface InteractiveOptions {
  interactive?: boolean;
  tty?: boolean;
}

export interface AttachOptions extends InteractiveOptions {
  signal: AbortSignal;
  stdout: Writable;
  /** The user has typed the keys that leave. */
  onEscape(): void;
}

type Address = Pick<Request<'session.read'>, 'id' | 'session'>;
type Send = (body: Omit<Request<'session.write'>, 'id'>) => Promise<Reply<'session.write'>>;

const outageMs = 120_000;
const pollSeconds = 5;
/** Well within the shortest `--session-timeout`. */
const keepAliveMs = 1000;

/** Each piece says where it belongs, so one that is sent twice is taken once. */
async function sendInput(input: Readable, send: Send): Promise<void> {
  let from = 0;
  for await (const chunk of input as AsyncIterable<Buffer>) {
    for (const start = from; from < start + chunk.length;) {
      const data = chunk.subarray(from - start, from - start + limits.inputBytes).toString('base64');
      const { received, closed } = await send({ from, data, wait: pollSeconds });
      if (closed) return;
      if (received > from + Buffer.byteLength(data, 'base64'))
        throw new Refusal('conflict', 'Another client is writing to this session.');
      from = received;
    }
  }
  await send({ from, end: true });
}

/** Tells the node of each new size, and that the client is still there even while nothing reads its output. */
async function keepInTouch(send: Send, tty: boolean | undefined, signal: AbortSignal): Promise<void> {
  for (;;) {
    const pause = AbortSignal.timeout(keepAliveMs);
    const resized = once(process, 'SIGWINCH', { signal: pause }).catch(() => {});
    await send({ size: tty ? windowSize() : undefined });
    await resized;
    signal.throwIfAborted();
  }
}

/** Joins this process's streams to a session until its command has ended. Gives the last reply. */
export async function attach(
  client: Client,
  address: Address,
  options: AttachOptions,
): Promise<Reply<'session.read'>> {
  const { interactive, tty } = options;
  const left = new AbortController();
  const signal = AbortSignal.any([options.signal, left.signal]);
  const patiently = { signal, deadlineMs: outageMs };
  const send: Send = (body) => client.call('session.write', { ...address, ...body }, patiently);
  // The reader learns of a session's end too, and has its last output to fetch.
  const fail = (error: unknown): void => {
    if (!(error instanceof Refusal && error.code === 'not-found')) left.abort(error);
  };
  // Until the command runs, Ctrl-C is for this process, and the input is left unread.
  await send({});
  const [input, isEscape] = [new PassThrough(), escapeDetector()];
  const watchKeys = (typed: Buffer): void => void (isEscape(typed) && options.onEscape());
  const restore = interactive && tty && process.stdin.isTTY ? takeKeyboard() : undefined;
  try {
    if (restore) process.stdin.on('data', watchKeys);
    if (interactive) sendInput(process.stdin.on('error', fail).pipe(input), send).catch(fail);
    keepInTouch(send, tty, signal).catch(fail);
    for (let from = 0; ;) {
      const reply = await client.call('session.read', { ...address, from, wait: pollSeconds }, patiently);
      for (const { stream, data } of reply.output) {
        const target = stream === 'stdout' ? options.stdout : process.stderr;
        if (!target.write(Buffer.from(data, 'base64'))) await once(target, 'drain', { signal });
      }
      if (reply.exitCode !== undefined) return reply;
      from = reply.offset;
    }
  } finally {
    left.abort();
    restore?.();
    if (interactive) process.stdin.off('data', watchKeys).off('error', fail).unpipe(input).pause();
  }
}

/** A paused pipe that its writer keeps open would keep this process alive. */
export function releaseInput({ interactive }: InteractiveOptions): void {
  if (interactive) process.stdin.destroy();
}

export const hungUpNote = 'allot: the session was hung up: its node did not hear from this client in time.';
