import { Replay } from '#audit/whatif/replay';
import type { JobBehavior, Run, Script } from '#audit/whatif/scenario';
import { limits } from '#contracts/wire';
import { lastRenewalMs } from '#core/cluster/budgets';
import type { App, Container } from '#core/cluster/entities';
import { countDelayed, hasEnded } from '#core/cluster/tasks';
import type { Watcher } from '#core/cluster/watcher';
import { type HashedApp, submit } from '#core/commands/submit';
import { asksAhead } from '#core/views/ahead';
import { type LikeJobs, likenessIn } from './like-jobs';

/** An app that is submitted in the copy alone. */
export interface Newcomer {
  spec: HashedApp;
  user: string;
}

export interface Setting {
  snapshot: string[];
  nowMs: number;
  likeJobs: LikeJobs;
  newcomer?: Newcomer;
  /** A steady clock, for the limit on a trial's time. */
  elapsedMs: () => number;
}

/** What a trial assumes where no run time is stated. */
export interface Guess {
  /** Of like jobs' lengths. */
  quantile: number;
  /** How much longer work of unknown length runs. Undefined: for ever. */
  unknownMs?: number;
}

const waits = (app: App): boolean =>
  !hasEnded(app) && (app.startedAtMs === undefined || app.tasks.some((t) => t.pending + countDelayed(t) > 0));

class TrialOver extends Error {}

/** One run of the real core from a copy of the state, with no new arrivals, until all that waits has started. */
export class Trial implements Watcher {
  /** By app: when it gets its next container, and whether anything, or anything judged by history, had ended by then. */
  readonly starts = new Map<string, { atMs: number; afterEnd: boolean; afterHistory: boolean }>();
  /** Why some work had no length. */
  readonly gaps = new Set<'little-history' | 'unknown-length'>();
  readonly byHistory = new Set<Container>();
  ranOut = false;
  newcomerAhead: number | undefined;
  private readonly replay: Replay;
  private readonly waiting = new Set<App>();
  private readonly firstSeq: number;
  private readonly untilMs: number;
  private afterEnd = false;
  private afterHistory = false;

  constructor(
    private readonly setting: Setting,
    private readonly guess: Guess,
  ) {
    const { snapshot, nowMs, newcomer } = setting;
    const job: JobBehavior = { acts: [], runOf: (container) => this.runOf(container) };
    const script: Script = {
      fromMs: nowMs,
      toMs: nowMs + limits.forecastSeconds * 1000,
      snapshot,
      inputs: [],
      jobs: { get: (): JobBehavior => job },
      reactionTimes: { yieldMs: (): number => Infinity, stopMs: (): number => 0 },
      assumptions: [],
    };
    this.replay = new Replay(script, {});
    const { state } = this.replay;
    // A month may be longer than a forecast looks ahead.
    script.toMs = Math.max(script.toMs, lastRenewalMs(state));
    if (newcomer) {
      const { app } = submit(this.replay, newcomer.spec, newcomer.user);
      this.newcomerAhead = asksAhead(state, app, nowMs);
      if (waits(app)) this.waiting.add(app);
    } else for (const app of state.apps.values()) if (waits(app)) this.waiting.add(app);
    this.firstSeq = state.seq;
    this.untilMs = setting.elapsedMs() + limits.forecastMs;
    state.watchers.push(this);
  }

  run(): this {
    try {
      this.replay.run(() => this.stopIfOver());
    } catch (error) {
      if (!(error instanceof TrialOver)) throw error;
    }
    return this;
  }

  appChanged(app: App): void {
    if (hasEnded(app)) this.waiting.delete(app);
  }

  /** A start after a renewal is no start for which there is room now. */
  budgetChanged(): void {
    this.afterEnd = true;
  }

  containerChanged(container: Container): void {
    const { app } = container.task;
    if (container.state === 'ended') {
      this.afterEnd = true;
      if (this.byHistory.has(container)) this.afterHistory = true;
    } else if (container.seq > this.firstSeq && this.waiting.delete(app)) {
      const { afterEnd, afterHistory } = this;
      this.starts.set(app.id, { atMs: container.startedAtMs, afterEnd, afterHistory });
    }
    this.stopIfOver();
  }

  /** It may throw in the middle of an event, since the copy is then dropped. */
  private stopIfOver(): void {
    if (this.waiting.size === 0) throw new TrialOver();
    this.ranOut =
      this.replay.state.seq - this.firstSeq > limits.forecastEvents ||
      this.setting.elapsedMs() > this.untilMs;
    if (this.ranOut) throw new TrialOver();
  }

  private runOf(container: Container): Run | undefined {
    const ms = this.lengthOf(container);
    return ms === undefined ? undefined : { ms, ending: { reason: 'exited', exitCode: 0 }, batch: 0 };
  }

  private lengthOf(container: Container): number | undefined {
    if (container.maxRuntime !== undefined) return container.maxRuntime * 1000;
    const { quantile, unknownMs } = this.guess;
    const state = container.account!.leaf.partition.cluster;
    const ageMs = Math.max(this.setting.nowMs, state.atMs) - container.startedAtMs;
    const length = this.setting.likeJobs.lengthMs(likenessIn(state, container), ageMs, quantile);
    if (typeof length === 'number') {
      this.byHistory.add(container);
      return length;
    }
    this.gaps.add(length);
    return unknownMs === undefined ? undefined : ageMs + unknownMs;
  }
}
