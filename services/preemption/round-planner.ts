import type { PreemptionProposed } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { PreemptionRound } from '#core/preemption/round';
import { StarvationTimer } from '#core/preemption/starvation-timer';
import { VictimIndexes } from '#core/preemption/victim-indexes';

const maxProposalsAtOnce = 2000;
/** A round's time limit. Each round repeats the first search, so the limit is raised to 1.5 times what that took. */
const roundMs = 50;
/** A round that builds an index has less, since its first search is still to come. No indexing is repeated. */
const indexingRoundMs = 20;

export interface Planned {
  proposals: PreemptionProposed[];
  /** It stopped early, and the next round goes on from there. */
  cut: boolean;
  tookMs: number;
}

/** Rounds of preemption, each short enough for a scheduler in the same process to wait. */
export class RoundPlanner {
  readonly starvation = new StarvationTimer();
  /** The tasks that `observeOnly` has logged, so that one wait is logged once. */
  private observed = new Set<string>();
  /** Kept while rounds are cut with nothing found, so that the asks behind these get their turn. */
  private fruitless = new Set<string>();
  private indexes = new VictimIndexes();

  constructor(private readonly clockMs: () => number) {}

  /** Call when no round is needed, so that what was kept for the next one is freed. */
  rest(): void {
    this.indexes = new VictimIndexes();
  }

  plan(state: Cluster, nowMs: number): Planned {
    const startMs = this.clockMs();
    const { observeOnly } = state.config.preemption;
    const [before, proposals] = [this.observed, new Array<PreemptionProposed>()];
    const { fruitless } = this;
    let cut = false;
    let maxMs: number | undefined;
    [this.observed, this.fruitless] = [new Set(), new Set()];
    const round = new PreemptionRound(state, nowMs, this.starvation, fruitless, this.indexes);
    for (const proposal of round.steps()) {
      const watched = observeOnly && proposal?.app !== undefined;
      if (watched) this.observed.add(`${proposal.app} ${proposal.task}`);
      if (proposal && !watched) proposals.push(proposal);
      else if (proposal && !before.has(`${proposal.app} ${proposal.task}`))
        proposals.push({ ...proposal, observed: true });
      const tookMs = this.clockMs() - startMs;
      maxMs ??= Math.max(this.indexes.isIndexing ? indexingRoundMs : roundMs, 1.5 * tookMs);
      // An observed proposal changes no state, so a round that stopped at one would start over, and never get further.
      const mayStop = !observeOnly || (proposal !== undefined && !watched);
      cut = proposals.length >= maxProposalsAtOnce || (mayStop && tookMs > maxMs);
      if (cut) break;
    }
    if (!cut) this.indexes.dropUnused();
    if (cut && proposals.length === 0) this.fruitless = fruitless;
    return { proposals, cut: cut && !observeOnly, tookMs: this.clockMs() - startMs };
  }
}
