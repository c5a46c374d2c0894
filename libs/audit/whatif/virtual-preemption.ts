import type { Draft } from '#core/cluster/draft';
import { nextChangeMsOf, roomWantedBy } from '#core/cluster/reservations';
import { mayHaveWork } from '#core/preemption/may-have-work';
import { PreemptionRound } from '#core/preemption/round';
import { StarvationTimer } from '#core/preemption/starvation-timer';

/**
 * While only a timeout can change the answer, rounds get rarer. Each is late by at most this fraction of the
 * time since anything happened.
 */
const lateness = 0.02;

/** The preemption service in virtual time. It keeps to its interval, but skips the rounds that can find nothing. */
export class VirtualPreemption {
  nextAtMs = Infinity;
  private readonly starvation = new StarvationTimer();
  private changedAtMs = 0;

  /** Call after anything else has happened. */
  wake(draft: Draft): void {
    this.changedAtMs = draft.nowMs;
    if (this.starvation.anyWaiting || mayHaveWork(draft.state))
      this.nextAtMs = Math.min(this.nextAtMs, turnAfter(draft, draft.nowMs));
  }

  /** False if it proposed nothing. */
  propose(draft: Draft): boolean {
    const { state, nowMs } = draft;
    const { observeOnly, minRuntime, queuePriorityWait } = state.config.preemption;
    const proposals = [...new PreemptionRound(state, nowMs, this.starvation).proposals()].filter(
      ({ app }) => !observeOnly || app === undefined,
    );
    for (const proposal of proposals) draft.emit(proposal);
    const soonMs = nowMs + (nowMs - this.changedAtMs) * lateness;
    if (this.starvation.anyWaiting) this.nextAtMs = turnAfter(draft, soonMs);
    else if (minRuntime > 0 || queuePriorityWait > 0 || wantsReservedRoom(draft))
      this.nextAtMs = mayHaveWork(state) ? turnAfter(draft, soonMs) : Infinity;
    else this.nextAtMs = turnAfter(draft, Math.max(nowMs, nextReservedChangeMs(draft) - 1));
    return proposals.length > 0;
  }
}

function turnAfter({ state }: Draft, atMs: number): number {
  const intervalMs = Math.round(state.config.preemption.interval * 1000);
  return (Math.floor(atMs / intervalMs) + 1) * intervalMs;
}

function wantsReservedRoom({ state, nowMs }: Draft): boolean {
  return [...state.reservations.values()].some((one) => roomWantedBy(state, one, nowMs).counts.size > 0);
}

/** Until then, reservations that want no room give a round nothing to do. */
function nextReservedChangeMs({ state, nowMs }: Draft): number {
  return [...state.reservations.values()].reduce(
    (first, one) => Math.min(first, Math.ceil(nextChangeMsOf(state, one, nowMs))),
    Infinity,
  );
}
