import type { Event } from '#contracts';
import type { DecisionAudit } from '../decision-audit';

/** A step is measured to within this. */
const slackMs = 1000;

/** Checks that the log's time goes back only by a `clock.set`, which follows a recorded step. */
export class ClockAudit implements DecisionAudit {
  private lastMs = -Infinity;
  private stepSeq: number | undefined;

  take(event: Event, seq: number, atMs: number): string | undefined {
    const backMs = this.lastMs - atMs;
    this.lastMs = atMs;
    if (event.type === 'clock.stepped') this.stepSeq = event.offsetMs === 0 ? undefined : seq;
    if (event.type !== 'clock.set')
      return backMs > 0 ? `The log's time goes back by ${backMs} ms without a clock.set.` : undefined;
    const { stepSeq } = this;
    this.stepSeq = undefined;
    if (event.cause !== stepSeq) return "The log's time is set, but no step of the clock was recorded.";
    return backMs > slackMs - event.byMs
      ? `The log's time is set by ${event.byMs} ms, but moves by ${-backMs} ms.`
      : undefined;
  }
}
