import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { SessionAnswer, SessionOutput, SessionRequest, Terminal } from '#contracts';
import { type Failure, Refusal, limits } from '#contracts/wire';
import type { MonitorRequest } from '../launch/launch-request';
import type { MonitorPool } from '../launch/monitor-pool';

/** What monitor/Sessions.pm says: the answer to a `ticket`, that there is `news`, or its `last` word. */
export interface SessionWord {
  name: string;
  ticket?: number;
  last?: true;
  absent?: keyof typeof absences;
  received: number;
  /** The stream, the bytes in hex, and the offset of their end. */
  pieces: [0 | 1, string, number][];
  closed?: true;
  hungUp?: true;
  exitCode?: number;
}

const absences = {
  unknown: new Refusal('not-found', 'You have no such session there: it has ended, or has been hung up.'),
  ending: new Refusal('conflict', "The container's command has ended."),
  full: new Refusal(
    'conflict',
    `A container has at most ${limits.sessions} sessions at once; end one first.`,
  ),
};
const notYet = new Refusal('unavailable', 'The container is just starting or ending; ask again.');
const oldMonitor = new Refusal(
  'conflict',
  "The container was started before its node's agent was upgraded, and takes no exec. Later ones do.",
);
const patienceMs = 2000;

export function terminalFields(terminal: Terminal | undefined): MonitorRequest {
  return { rows: terminal?.rows, columns: terminal?.columns, term: terminal?.type };
}

function monitorRequestOf({ start, input, read }: SessionRequest): MonitorRequest {
  return {
    read,
    command: start?.command,
    stdin: start?.stdin ? 1 : undefined,
    ...terminalFields(start?.terminal ?? input?.size),
    from: input?.from,
    data: input?.data && Buffer.from(input.data, 'base64').toString('hex'),
    end: input?.end ? 1 : undefined,
    hang_up: input?.hangUp ? 1 : undefined,
  };
}

function outputOf({ pieces, exitCode, hungUp }: SessionWord, from: number): SessionOutput {
  const unread = pieces.filter(([, , end]) => end > from);
  const some = unread.filter(([, , end], place) => place === 0 || end - from <= limits.outputBytes);
  return {
    output: some.map(([stream, hex]) => ({
      stream: stream === 0 ? 'stdout' : 'stderr',
      data: Buffer.from(hex, 'hex').toString('base64'),
    })),
    offset: some.at(-1)?.[2] ?? from,
    exitCode: some.length === unread.length ? exitCode : undefined,
    hungUp,
  };
}

/** Whether the caller has what it would wait for. */
function isSettled({ read, input }: SessionRequest, word: SessionWord): boolean {
  if (word.absent || word.exitCode !== undefined) return true;
  if (read !== undefined) return word.pieces.length > 0;
  return word.closed ?? word.received >= (input?.from ?? 0) + Buffer.byteLength(input?.data ?? '', 'base64');
}

/** Passes the scheduler's requests on to the monitors, which hold the sessions, and waits for their news. */
export class SessionServer {
  /** Emits a ticket with its answer, and a session's id when it has news. */
  private readonly words = new EventEmitter().setMaxListeners(0);
  /** The sessions of jobs that have ended, until their clients have had the time to read them. */
  private readonly ended = new Map<string, SessionWord>();
  private tickets = 0;

  constructor(
    private readonly pool: MonitorPool,
    private readonly timeoutMs: number,
  ) {}

  heard(key: string, word: SessionWord): void {
    const id = `${key} ${word.name}`;
    if (word.last) {
      this.ended.set(id, word);
      setTimeout(() => this.ended.delete(id), this.timeoutMs).unref();
    }
    this.words.emit(word.ticket === undefined ? id : String(word.ticket), word);
  }

  async answer(key: string, request: SessionRequest, waitMs: number): Promise<SessionAnswer | Failure> {
    const name =
      request.name === undefined ? 'main' : createHash('sha256').update(request.name).digest('hex');
    const untilMs = performance.now() + waitMs;
    for (;;) {
      const over = new AbortController();
      const timer = setTimeout(() => over.abort(), Math.max(0, untilMs - performance.now()));
      // Before the question, since the news may come in one read with its answer.
      const news = this.next(`${key} ${name}`, over.signal);
      try {
        const word = await this.ask(key, name, request);
        if (word instanceof Refusal) return word.toReply();
        if (!isSettled(request, word) && (await news)) continue;
        if (word.absent) return absences[word.absent].toReply();
        return {
          ...outputOf(request.read === undefined ? { ...word, pieces: [] } : word, request.read ?? 0),
          received: word.received,
          closed: word.closed,
        };
      } finally {
        clearTimeout(timer);
        over.abort();
      }
    }
  }

  private async ask(key: string, name: string, request: SessionRequest): Promise<SessionWord | Refusal> {
    const id = `${key} ${name}`;
    const last = this.ended.get(id);
    if (last && request.input?.hangUp) this.ended.set(id, { ...last, pieces: [], hungUp: true });
    if (last) return last;
    if (!this.pool.isConnected(key)) return notYet;
    if (!this.pool.hasSessions(key)) return oldMonitor;
    const [ticket, over] = [++this.tickets, new AbortController()];
    const timer = setTimeout(() => over.abort(), patienceMs);
    const answer = this.next(String(ticket), over.signal);
    // A monitor whose job has just ended does not answer.
    const onWord = (word: SessionWord): void => void (word.last && over.abort());
    this.words.on(id, onWord);
    this.pool.send(key, { do: 'session', session: name, ticket, ...monitorRequestOf(request) });
    const word = await answer;
    clearTimeout(timer);
    this.words.off(id, onWord);
    return word ?? this.ended.get(id) ?? notYet;
  }

  /** Undefined if the signal aborts first. */
  private next(event: string, signal: AbortSignal): Promise<SessionWord | undefined> {
    return once(this.words, event, { signal }).then(
      ([word]) => word as SessionWord,
      () => undefined,
    );
  }
}
