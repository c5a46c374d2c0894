import type { Cluster } from '#lib/cluster';
import type { PreemptionProposed } from '#lib/contracts';
import { Patience, Round, mayHaveWork } from '#lib/preemption';
import type { Replica } from '#lib/replica';

const mostProposalsAtOnce = 2000;
/**
 * A round goes on for this long after its first find, or as long again as that took, since the next must make
 * the same first search. The next begins as soon as this one is answered.
 */
const roundMs = 50;
const soonMs = 20;
const clockCheckMs = 60_000;
/** After a long round the planner rests, so that in a process shared with the scheduler it takes a small part. */
const restPerWork = 4;

/** The preemption service: it plans between commits, without the log's lock, and only ever proposes. */
export class Preempting {
  private patience = new Patience();
  /** The tasks that `observeOnly` has logged, so that one wait is logged once. */
  private observed = new Set<string>();

  /** The database's clock is read with the log's lock, which a planner with nothing to propose never takes. */
  private committedAtMs = -Infinity;

  constructor(private readonly replica: Replica) {
    replica.seating.whileSeated('preemption', () => this.keepPlanning());
  }

  private keepPlanning(): () => void {
    const { clock } = this.replica.ports;
    let stopped = false;
    let cancel = (): void => {};
    const next = (afterMs: number): void => {
      // A failure needs no handling: the next round finds the same asks.
      if (!stopped)
        cancel = clock.after(
          afterMs,
          () =>
            void this.turn()
              .catch(() => this.intervalMs)
              .then(next),
        );
    };
    this.patience = new Patience();
    next(this.intervalMs);
    return () => {
      stopped = true;
      cancel();
    };
  }

  private get intervalMs(): number {
    return this.replica.uncommittedState.config.preemption.interval * 1000;
  }

  /** Gives the time until the next. */
  private async turn(): Promise<number> {
    const { replica } = this;
    // The scheduler's deadlines of the same moment go first, or it would be offered what it is about to do.
    await new Promise<void>((resume) => replica.ports.clock.after(0, resume));
    if (replica.uncommittedState.proposals.size > 0) return soonMs;
    if (!this.patience.anyWaiting && !mayHaveWork(replica.uncommittedState)) return this.intervalMs;
    if (replica.ports.clock.now() - this.committedAtMs > clockCheckMs) await this.commit([]);
    const { proposals, cut, tookMs } = await replica.read((state) => this.plan(state));
    if (proposals.length > 0) await this.commit(proposals);
    return cut ? soonMs : Math.max(this.intervalMs, tookMs * restPerWork);
  }

  private commit(proposals: PreemptionProposed[]): Promise<void> {
    return this.replica.write('preemption', (transaction) => {
      this.committedAtMs = this.replica.ports.clock.now();
      for (const proposal of proposals) transaction.emit(proposal);
      return (): void => {};
    });
  }

  private plan(state: Cluster): { proposals: PreemptionProposed[]; cut: boolean; tookMs: number } {
    const { clock, logger } = this.replica.ports;
    const startMs = clock.now();
    const { observeOnly } = state.config.preemption;
    const [before, proposals] = [this.observed, new Array<PreemptionProposed>()];
    let cut = false;
    let untilMs: number | undefined;
    this.observed = new Set();
    try {
      for (const proposal of state.proposals.size > 0
        ? []
        : new Round(state, this.replica.nowMs, this.patience).proposals()) {
        const watched = observeOnly && proposal.app !== undefined;
        if (watched) this.observed.add(`${proposal.app} ${proposal.task}`);
        if (!watched) proposals.push(proposal);
        else if (!before.has(`${proposal.app} ${proposal.task}`))
          proposals.push({ ...proposal, observed: true });
        untilMs ??= clock.now() + Math.max(roundMs, clock.now() - startMs);
        cut = proposals.length >= mostProposalsAtOnce || (!watched && clock.now() > untilMs);
        if (cut) break;
      }
    } catch (error) {
      logger.error({ err: error }, 'A round of preemption failed');
    }
    return { proposals, cut: cut && !observeOnly, tookMs: clock.now() - startMs };
  }
}
