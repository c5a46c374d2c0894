import type { Event } from '#contracts';

/** How many events of each sort there have been. */
export interface Mark {
  upheavals: number;
  turnover: number;
}

/** What changes nothing that a forecast rests on, or follows from what it knew. */
const foreseen =
  /^(task\.waiting|history\.|credential\.|hold\.|limit\.|preemption\.|retry\.|queue\.|app\.(erased|admitted)|container\.granted)/;
const turnover = /^(app\.(submitted|ended)|task\.|container\.)/;

/** Counts the events that may outdate a forecast. One of a type that is not listed here is an upheaval. */
export class Surprises {
  private readonly count: Mark = { upheavals: 0, turnover: 0 };
  private seq = 0;

  note(events: readonly Event[], firstSeq: number): void {
    this.markAt(firstSeq - 1);
    for (const { type } of events)
      if (!foreseen.test(type)) this.count[turnover.test(type) ? 'turnover' : 'upheavals']++;
    this.seq += events.length;
  }

  /** Anything may have happened in a stretch of the log that it was not told of. */
  markAt(seq: number): Mark {
    if (seq !== this.seq) this.count.upheavals++;
    this.seq = seq;
    return { ...this.count };
  }
}
