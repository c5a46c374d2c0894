import { Injectable } from '@nestjs/common';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';

/** Above 5,000 events a second, scheduling has a use for all the CPU of a small machine. */
const burstEventsPerMs = 5;
/** A shorter stretch says little about a rate. */
const shortestStretchMs = 500;
const longestYieldMs = 30_000;

export interface Pace {
  /** Where the log ends. */
  seq: number;
  isBurst: boolean;
  /** Whether background work should wait, which it does only for the first part of a long burst. */
  yields: boolean;
}

/**
 * Tells whether the log grows in a burst. A low priority alone does not keep background work out of scheduling's
 * way, since its garbage collection and its queries run at the usual one.
 */
@Injectable()
export class LogPace {
  private last: { seq: number; atMs: number } | undefined;
  private burstSinceMs: number | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly clock: Clock,
  ) {}

  /** By the stretch since an earlier call. */
  look(): Pace {
    const [{ seq }, atMs, { last }] = [this.replica, this.clock.now(), this];
    if (!last || atMs - last.atMs >= shortestStretchMs) {
      const isFast = last && seq - last.seq > burstEventsPerMs * (atMs - last.atMs);
      this.burstSinceMs = isFast ? (this.burstSinceMs ?? last.atMs) : undefined;
      this.last = { seq, atMs };
    }
    const sinceMs = this.burstSinceMs;
    return { seq, isBurst: sinceMs !== undefined, yields: atMs - (sinceMs ?? -Infinity) < longestYieldMs };
  }
}
