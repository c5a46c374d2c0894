import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { PreemptionProposed } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { mayHaveWork } from '#core/preemption/may-have-work';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { type Planned, RoundPlanner } from './round-planner';

const soonMs = 20;
/** After a long round the planner rests, so that in a process shared with the scheduler it takes a small part. */
const restPerWork = 4;
/** Rounds that only saw the scheduler work through a backlog took 15% of the `wide` benchmark at the shorter rest. */
const restPerWorkInVain = 19;

/** Plans between commits, without the log's lock, and only ever proposes. */
@Injectable()
export class PreemptionService implements OnModuleInit {
  private rounds = this.freshRounds();
  /** The rounds' timers date from before any later setting of the log's time. */
  private clockSettings = 0;

  constructor(
    private readonly replica: Replica,
    private readonly clock: Clock,
    private readonly periodic: PeriodicTasks,
  ) {}

  onModuleInit(): void {
    this.periodic.startAsLeader('preemption', () => {
      this.rounds = this.freshRounds();
      return {
        failure: 'A round of preemption failed',
        intervalMs: (): number => this.intervalMs,
        run: (): Promise<number> => this.turn(),
      };
    });
  }

  private get intervalMs(): number {
    return this.replica.uncommittedState.config.preemption.interval * 1000;
  }

  /** Gives the time until the next round. */
  private async turn(): Promise<number> {
    const { replica } = this;
    // The scheduler's deadlines of the same moment go first, or it would be offered what it is about to do.
    await new Promise<void>((resume) => this.clock.after(0, resume));
    if (replica.uncommittedState.proposals.size > 0) return soonMs;
    if (!this.rounds.starvation.anyWaiting && !mayHaveWork(replica.uncommittedState)) {
      this.rounds.rest();
      return this.intervalMs;
    }
    const { proposals, cut, tookMs } = await replica.read((state) => this.plan(state));
    if (proposals.length > 0) await this.commit(proposals);
    if (cut && proposals.length > 0) return soonMs;
    const inVain = !cut && proposals.length === 0;
    return Math.max(cut ? soonMs : this.intervalMs, tookMs * (inVain ? restPerWorkInVain : restPerWork));
  }

  private commit(proposals: PreemptionProposed[]): Promise<void> {
    return this.replica.write('preemption', (transaction) => {
      for (const proposal of proposals) transaction.emit(proposal);
      return (): void => {};
    });
  }

  private freshRounds(): RoundPlanner {
    return new RoundPlanner(() => this.clock.now());
  }

  private plan(state: Cluster): Planned {
    if (state.proposals.size > 0) return { proposals: [], cut: false, tookMs: 0 };
    const { length } = state.clock.settings;
    if (length !== this.clockSettings) [this.rounds, this.clockSettings] = [this.freshRounds(), length];
    return this.rounds.plan(state, this.replica.nowMs);
  }
}
