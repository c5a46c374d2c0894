import type { Event } from '#contracts';
import type { Commit } from '#runtime/replica/ports';
import { type DecisionCounts, decisionAudits } from './decision-audits';

export interface Breach {
  seq: number;
  message: string;
}

/** Of all commits so far. Nothing after the first breach is judged. */
export interface Judgement {
  counts: DecisionCounts;
  breach?: Breach;
}

/** Runs the audits of decisions over a log, perhaps some commits behind its caller. */
export interface Judge {
  /** False once it knows of a breach. */
  take(commit: Commit): boolean | Promise<boolean>;
  judgement(): Judgement | Promise<Judgement>;
}

/** A forged event that lacks a field throws the same TypeError as a fault of ours, and must not pass. */
export function unreplayable({ name, message, stack }: Error): string {
  return name === 'Error' || name === 'SyntaxError'
    ? `The event cannot be replayed: ${message}.`
    : `The event cannot be replayed. Either it is malformed, or this is a fault in Allot: ${stack}`;
}

/** Judges each commit at once, on the caller's thread. */
export class DecisionJudge implements Judge {
  private readonly decisions = decisionAudits();
  private breach: Breach | undefined;

  take(commit: Commit): boolean {
    this.breach ??= this.breachIn(commit);
    return !this.breach;
  }

  judgement(): Judgement {
    return { counts: this.decisions.counts(), breach: this.breach };
  }

  private breachIn({ firstSeq, events, atMs }: Commit): Breach | undefined {
    let seq = firstSeq;
    try {
      for (const event of JSON.parse(events) as Event[]) {
        for (const audit of this.decisions.audits) {
          const message = audit.take(event, seq, atMs);
          if (message) return { seq, message };
        }
        seq++;
      }
      return undefined;
    } catch (error) {
      return { seq, message: unreplayable(error as Error) };
    }
  }
}
