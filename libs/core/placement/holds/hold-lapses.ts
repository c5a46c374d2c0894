import type { HoldEnding } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Hold, Node } from '#core/cluster/entities';
import { holdSetOf } from '../gangs';
import { lapseMsOf } from '../rules/holding';
import type { SchedulingStep } from '../step';
import type { HoldBars } from './hold-bars';

/** Ends the holds on nodes that will not be met. */
export class HoldLapses {
  constructor(
    private readonly state: Cluster,
    private readonly isEligible: (node: Node) => boolean,
    private readonly bars: HoldBars,
  ) {}

  /** When the first hold lapses, if its node gains no room until then. */
  get nextStallMs(): number {
    return [...this.stalls().values()].reduce((first, atMs) => Math.min(first, atMs), Infinity);
  }

  /** The holds whose ask may no longer run, or that have gained no room for too long. */
  nextLapsed(nowMs: number): SchedulingStep | undefined {
    const endings: { hold: Hold; reason: HoldEnding }[] = [];
    for (const [first, stallsAtMs] of this.stalls()) {
      const reason = stallsAtMs <= nowMs ? 'stalled' : this.bars.isBarred(first) ? 'barred' : undefined;
      if (!reason) continue;
      for (const hold of holdSetOf(first)) endings.push({ hold, reason });
      // Ending a counted hold may bring the others back under their limit, so look again before ending more.
      if (reason === 'barred' && first.counted) break;
    }
    return endings.length > 0 ? { kind: 'end-holds', endings } : undefined;
  }

  /** When each set of holds lapses, keyed by its first hold. */
  private stalls(): Map<Hold, number> {
    const stalls = new Map<Hold, number>();
    let [first, lapseMs, lastMs]: [Hold | undefined, number, number] = [undefined, 0, 0];
    for (const hold of this.state.holds.values()) {
      if (!this.isEligible(hold.node)) continue;
      if (!hold.task.record.gang || hold.task !== first?.task) {
        first = holdSetOf(hold)[0]!;
        lapseMs = lapseMsOf(this.state, hold.claim ? 0 : hold.stalls);
        lastMs = stalls.get(first) ?? -Infinity;
      }
      const atMs = Math.max(hold.gainedAtMs, hold.claim?.deadlineMs ?? 0) + lapseMs;
      if (atMs > lastMs) stalls.set(first, (lastMs = atMs));
    }
    return stalls;
  }
}
