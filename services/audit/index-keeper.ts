import { limits } from '#contracts/wire';
import type { PeriodicTask } from '#runtime/replica/periodic-tasks';
import type { Clock } from '#runtime/replica/ports';
import type { LogPace } from './log-pace';

export const indexEveryMs = 5000;
const waitingLookMs = 1000;
/** Work is put off only below this. It leaves room under what a question will index before it answers. */
const largestBacklog = 0.8 * limits.eventsIndexedPerQuestion;
/** Loading a large state takes seconds, so a thread that has been ended is not started for every few events. */
const longestAbsenceMs = 5 * 60_000;

export interface Indexed {
  seq: number;
  /** False if there is more to index. */
  isLevel: boolean;
}

/** The thread that indexes, which holds a second copy of the state. */
export interface IndexThread {
  index(): Promise<Indexed>;
  /** Whether its memory is worth more than a quick answer to the next question. */
  isBurden(): boolean;
  /** The next task starts another. */
  end(): Promise<void>;
}

/** Decides when the log is indexed. A question first indexes what is left, so this only keeps that wait short. */
export class IndexKeeper implements PeriodicTask {
  readonly failure = 'Could not index the log';
  private indexedSeq = 0;
  private endedAtMs: number | undefined;

  constructor(
    private readonly thread: IndexThread,
    private readonly pace: Pick<LogPace, 'look'>,
    private readonly clock: Pick<Clock, 'now'>,
  ) {}

  intervalMs(): number {
    return indexEveryMs;
  }

  async run(): Promise<number> {
    const { thread, clock } = this;
    const { seq, isBurst, yields } = this.pace.look();
    if (seq - this.indexedSeq < largestBacklog && (yields || this.staysEnded(seq))) return waitingLookMs;
    this.endedAtMs = undefined;
    const indexed = await thread.index();
    this.indexedSeq = indexed.seq;
    if (!indexed.isLevel) return 0;
    if (!isBurst && thread.isBurden()) {
      await thread.end();
      this.endedAtMs = clock.now();
    }
    return indexEveryMs;
  }

  private staysEnded(seq: number): boolean {
    if (this.endedAtMs === undefined || !this.thread.isBurden()) return false;
    return seq === this.indexedSeq || this.clock.now() - this.endedAtMs < longestAbsenceMs;
  }
}
