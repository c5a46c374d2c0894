import type { Moment } from '#contracts';
import { Refusal } from '#contracts/wire';
import { timeOf } from '#core/views/page';
import { genesis } from '#runtime/replica/chain';
import type { Commit, Position } from '#runtime/replica/ports';
import type { Bound } from '../history/usage/period';

type End = Bound & Position & { next?: Commit };

export interface Period {
  start: End;
  end: End;
  /** The commit after the period, if there is one. */
  next: Commit | undefined;
  /** The time of the log's first commit. */
  firstMs: number;
  /** The time that was asked for, if the log does not reach it. */
  askedEndMs: number | undefined;
}

const endOf = ({ lastSeq, hash, atMs }: Commit): End => ({ seq: lastSeq, hash, atMs });

/** Finds the bounds that `audit.usage` would use, in one reading of the log. */
export class PeriodFinder {
  private firstMs: number | undefined;
  private last: End = { ...genesis, atMs: 0 };
  /** For each moment, the last commit before its time, or the one that holds its position. */
  private readonly commitAt = new Map<Moment, End>();

  constructor(
    private readonly from: Moment = { seq: 0 },
    private readonly to?: Moment,
  ) {}

  /** Passes commits on. */
  async *watch(commits: AsyncIterable<Commit> | Iterable<Commit>): AsyncIterable<Commit> {
    const moments = this.to ? [this.from, this.to] : [this.from];
    for await (const commit of commits) {
      this.firstMs ??= commit.atMs;
      this.last.next = commit;
      this.last = endOf(commit);
      for (const moment of moments) {
        const isBefore = 'atMs' in moment ? commit.atMs < moment.atMs : commit.firstSeq <= moment.seq;
        if (isBefore) this.commitAt.set(moment, this.last);
      }
      yield commit;
    }
  }

  /** Without `nowMs`, the present is the time of the last commit. */
  period(nowMs = 0): Period {
    const { from, to, last, firstMs = 0 } = this;
    const now = { ...last, atMs: Math.max(last.atMs, nowMs) };
    if ('atMs' in from && from.atMs > now.atMs)
      throw new Refusal(
        'not-found',
        `from: the log ends at ${timeOf(now.atMs)}, before ${timeOf(from.atMs)}. Use a later export.`,
      );
    const [start, end] = [this.boundAt(from, now, 'from'), to ? this.boundAt(to, now, 'to') : now];
    if (start.seq === 0 && 'seq' in from) start.atMs = Math.min(start.atMs, end.atMs);
    if (start.seq > end.seq || (start.seq === end.seq && start.atMs > end.atMs))
      throw new Refusal(
        'invalid',
        `from: ${timeOf(start.atMs)} is after to, ${timeOf(end.atMs)}; swap them.`,
      );
    return {
      start,
      end,
      next: end.next,
      firstMs,
      askedEndMs: to && 'atMs' in to && to.atMs > now.atMs ? to.atMs : undefined,
    };
  }

  private boundAt(moment: Moment, now: End, field: string): End {
    const commit = this.commitAt.get(moment) ?? { ...genesis, atMs: this.firstMs ?? now.atMs };
    if ('atMs' in moment) return moment.atMs > now.atMs ? now : { ...commit, atMs: moment.atMs };
    if (moment.seq <= now.seq) return { ...commit };
    throw new Refusal('not-found', `${field}: the log ends at position ${now.seq}, before ${moment.seq}.`);
  }
}
