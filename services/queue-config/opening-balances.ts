import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { UsedHours } from '#contracts';
import { completeSpending } from '#core/cluster/budgets';
import type { Cluster } from '#core/cluster/cluster';
import { type UncountedSpan, carryBalance, uncountedSpans } from '#core/commands/opening-balance';
import { Faults } from '#runtime/replica/faults';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';

const retryMs = 1000;
const longestRetryMs = 60_000;
/** An apply waits this long for the balances, which is well within a caller's patience. */
const waitMs = 3000;

/** Adds up usage from the log, where that cannot hold up the commit loop. */
export abstract class UsageHistory {
  abstract usageIn(span: UncountedSpan): Promise<UsedHours[]>;
}

const areKnown = (state: Cluster): boolean =>
  state.budgets.wanted.every((per) => completeSpending(state, per));

/** Gives budgets that begin to count in the middle of a period what that period had used before. */
@Injectable()
export class OpeningBalances implements OnModuleInit, OnModuleDestroy {
  private isBusy = false;
  private isStopped = false;
  private pause = { untilMs: 0, nextMs: retryMs };

  constructor(
    private readonly replica: Replica,
    private readonly history: UsageHistory,
    private readonly clock: Clock,
    private readonly faults: Faults,
  ) {}

  onModuleInit(): void {
    this.replica.runAsLeader('queue-config', (state) => ({
      watchers: [],
      dueAtMs: (): number => Infinity,
      work: (): void => {},
      betweenCommits: (): void => this.startIfDue(state),
    }));
  }

  onModuleDestroy(): void {
    this.isStopped = true;
  }

  /** Waits a little for the balances, so that a new budget holds when its apply is answered. Warns if they are late. */
  async warningsOnceKnown(): Promise<string[]> {
    if (areKnown(this.replica.uncommittedState)) return [];
    const known = await this.replica.read(areKnown, { until: areKnown, waitMs }).catch(() => false);
    if (known) return [];
    return [
      'The usage so far in this period is still being added up; "allot queues" shows when budgets have it.',
    ];
  }

  private startIfDue(state: Cluster): void {
    if (state.budgets.periods.size === 0 || this.isBusy || this.clock.now() < this.pause.untilMs) return;
    // One that is over is renewed, and needs no balance.
    const span = uncountedSpans(state).find(
      ({ per }) => this.replica.nowMs < state.budgets.periods.get(per)!.untilMs,
    );
    if (span) void this.carry(span, state.apps.size > 0 || state.retiredThrough > 0);
  }

  private async carry(span: UncountedSpan, hasHistory: boolean): Promise<void> {
    this.isBusy = true;
    try {
      const used = hasHistory ? await this.history.usageIn(span) : [];
      await this.replica.write('queue-config', (transaction) => {
        carryBalance(transaction, span, used);
        return (): void => {};
      });
      this.pause = { untilMs: 0, nextMs: retryMs };
    } catch (error) {
      const { nextMs } = this.pause;
      this.pause = { untilMs: this.clock.now() + nextMs, nextMs: Math.min(2 * nextMs, longestRetryMs) };
      // Stopping ends the thread that it may be waiting for.
      if (!this.isStopped) this.faults.inBackground(error, "Could not add up a budget's opening balance");
    } finally {
      this.isBusy = false;
    }
  }
}
