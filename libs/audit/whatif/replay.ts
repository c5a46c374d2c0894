import type { Event, Heartbeat, QueueMetrics, RanOut, ReplayTotals } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { lastRenewalMs } from '#core/cluster/budgets';
import { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import { evolve } from '#core/cluster/evolve/evolve';
import { SnapshotReader } from '#core/cluster/restore';
import type { Translated } from '#core/commands/apply-configuration';
import { SchedulingCycle } from '#core/commands/cycle';
import { Drains } from '#core/commands/drain';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { retirementThrough } from '#core/commands/retention';
import { submit } from '#core/commands/submit';
import { Actors } from './actors';
import { ArchivedResults } from './archived-results';
import { reconfigure } from './reconfigure';
import { Refusals } from './refusals';
import { TrailKeeper, hasBudgets, ranOutOf } from './replay-budgets';
import { ReplayMetrics } from './replay-metrics';
import type { Input, ReplayScenario, Script } from './scenario';
import { Timetable } from './timetable';
import { VirtualPreemption } from './virtual-preemption';

export interface Variant {
  /** In force throughout. Absent: the scenario's own, each from its time. */
  configuration?: Translated;
  addedNodes?: Heartbeat[];
}

export interface ReplayResult extends ReplayTotals {
  queues: Record<string, QueueMetrics>;
}

/** With no end set: what still waits this long after all else is over will wait for ever. */
const maxIdleMs = 86_400_000;

function startOf({ snapshot }: Script): Cluster {
  if (!snapshot) return new Cluster();
  const restoration = new SnapshotReader();
  for (const part of snapshot) restoration.add(part);
  return restoration.finish();
}

/** The real core, in a time that jumps from one deadline to the next. */
export class Replay implements Draft {
  readonly state: Cluster;
  nowMs: number;
  private readonly refusals = new Refusals();
  private readonly timetable = new Timetable();
  private readonly rounds = new VirtualPreemption();
  private readonly cycle: SchedulingCycle;
  private readonly drains: Drains;
  private readonly actors: Actors;
  private readonly metrics: ReplayMetrics;
  private readonly archived: ArchivedResults;
  private readonly usage: TrailKeeper | undefined;
  private readonly ranOut: RanOut[] = [];
  private inputsTaken = 0;

  constructor(
    private readonly scenario: Script,
    private readonly variant: Variant,
  ) {
    const state = (this.state = startOf(scenario));
    this.nowMs = scenario.fromMs;
    this.cycle = new SchedulingCycle(state, { explains: false });
    this.archived = new ArchivedResults(scenario);
    this.drains = new Drains(state);
    this.actors = new Actors(state, scenario, this.timetable, this.refusals);
    this.metrics = new ReplayMetrics(state, scenario.fromMs);
    state.watchers = [...this.cycle.watchers, this.drains, this.actors, this.metrics];
    const later = scenario.inputs.flatMap((input) =>
      'configuration' in input ? input.configuration.config : [],
    );
    if ((variant.configuration ? [variant.configuration.config] : [state.config, ...later]).some(hasBudgets))
      state.watchers.push((this.usage = new TrailKeeper(state, scenario.fromMs, scenario.earlierUsage)));
  }

  emit(event: Event): number {
    evolve(this.state, event, this.nowMs);
    if (event.type === 'budget.reached' && event.percent === 100)
      this.ranOut.push(ranOutOf(event, this.nowMs));
    // A real cluster has the balance a moment later. Here it comes before the marks and the grants.
    if (event.type === 'budget.opened') {
      const { seq } = this.state;
      this.usage?.carryBalances(this);
      return seq;
    }
    return this.state.seq;
  }

  run(progress: (part: number) => void): ReplayResult {
    const { scenario, timetable, rounds, refusals } = this;
    this.setUp();
    let [busyAtMs, renewalMs] = [this.nowMs, 0];
    for (;;) {
      const workAtMs = Math.min(timetable.nextAtMs, this.cycle.dueAtMs(), this.drains.nextAtMs);
      const nextAtMs = Math.min(workAtMs, rounds.nextAtMs);
      const isOver = scenario.toMs === Infinity && timetable.nextAtMs === Infinity;
      if (nextAtMs > (isOver ? Math.max(busyAtMs + maxIdleMs, renewalMs) : scenario.toMs)) break;
      this.nowMs = Math.max(this.nowMs, nextAtMs);
      if (!isOver) busyAtMs = this.nowMs;
      if (workAtMs <= this.nowMs || rounds.propose(this)) this.commit();
      if (!isOver) renewalMs = lastRenewalMs(this.state);
      progress(this.inputsTaken / Math.max(1, scenario.inputs.length));
    }
    const toMs = scenario.toMs === Infinity ? busyAtMs : scenario.toMs;
    return {
      queues: this.metrics.close(toMs),
      seconds: (toMs - scenario.fromMs) / 1000,
      refused: { apps: refusals.counts.app, changes: refusals.counts.change, examples: refusals.examples },
      ...(this.usage && { ranOut: this.ranOut }),
    };
  }

  private setUp(): void {
    const { configuration, addedNodes = [] } = this.variant;
    if (this.scenario.earlierUsage) this.usage?.carryBalances(this);
    if (configuration) reconfigure(this, configuration, this.refusals);
    for (const [place, heartbeat] of addedNodes.entries()) {
      // No real node's id has a space.
      const id = `added ${place + 1}`;
      try {
        takeHeartbeat(this, id, { ...heartbeat, agent: true, features: this.scenario.features });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        throw new Refusal('invalid', `Cannot add the node ${quote(id)}: ${error.message}`);
      }
    }
    this.planInput();
    this.rounds.wake(this);
  }

  private commit(): void {
    this.timetable.runBatch(this);
    this.actors.endApps(this);
    while (this.drains.takeStep(this));
    this.cycle.work(this, () => false);
    const through = retirementThrough(this.state, this.nowMs);
    if (through !== undefined) this.archived.keep(this.state, through);
    if (through !== undefined) this.emit({ type: 'history.retired', cause: through });
    this.rounds.wake(this);
  }

  private planInput(): void {
    const input = this.scenario.inputs[this.inputsTaken];
    if (!input) return;
    const keep = (): void => {
      this.inputsTaken++;
      this.take(input);
      this.planInput();
    };
    this.timetable.add({ atMs: input.atMs, batch: input.batch, run: keep });
  }

  private take(input: Input): void {
    const { refusals } = this;
    if ('spec' in input) {
      const { spec, user } = input;
      refusals.attempt('app', `app ${spec.id}`, () =>
        this.actors.adopt(submit(this, spec, user, this.archived.stateOf).app),
      );
    } else if ('apply' in input) refusals.attempt('change', input.what, () => input.apply(this));
    else if (!this.variant.configuration) reconfigure(this, input.configuration, refusals);
  }
}

/** `progress` is told, very often, which part of the inputs is done. */
export function replay(
  scenario: ReplayScenario,
  variant: Variant = {},
  progress = (_part: number): void => {},
): ReplayResult {
  return new Replay(scenario, variant).run(progress);
}
