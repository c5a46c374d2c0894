import {
  type ContainerEnded,
  type Event,
  type QueueMetrics,
  ignoreEvent,
  upcastConfiguration,
} from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import type { App, Container, Task } from '#core/cluster/entities';
import { evolve } from '#core/cluster/evolve/evolve';
import { findContainer } from '#core/cluster/lookup';
import { snapshotOf } from '#core/cluster/snapshot';
import type { Watcher } from '#core/cluster/watcher';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf } from '#runtime/replica/follower';
import type { Commit } from '#runtime/replica/ports';
import { trailMs } from '../verify/arithmetic/usage-trail';
import { earlierResultsOf } from './archived-results';
import { type AppEvent, actOf, appAsAsked, changeOf, lossOf } from './as-asked';
import { RecordedJob } from './recorded-job';
import { RecordedReactionTimes } from './recorded-reaction-times';
import { TrailKeeper } from './replay-budgets';
import { ReplayMetrics } from './replay-metrics';
import type { Input, ReplayScenario, Timed } from './scenario';

export interface ReplayPeriod {
  fromMs?: number;
  toMs?: number;
}

export interface Recording extends ReplayScenario {
  /** What really happened. */
  real: Record<string, QueueMetrics>;
}

const isoOf = (atMs: number): string => new Date(atMs).toISOString();

/** Decisions, which a replay makes afresh, and events that have no bearing on scheduling. */
// prettier-ignore
type NotReplayed =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed' | 'node.drained'
  | 'maintenance.started'
  | 'app.admitted' | 'app.erased' | 'task.waiting' | 'app.paused' | 'app.resumed' | 'retry.due' | 'hold.placed' | 'hold.ended'
  | 'container.entered'
  | 'container.idle' | 'container.cleared' | 'gpus.measured'
  | 'task.ready'
  | 'limit.held' | 'limit.released'
  | 'container.granted' | 'container.stopping' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'rules.changed' | 'clock.stepped' | 'clock.set'
  | 'reservation.started' | 'reservation.recurred' | 'room.reserved' | 'room.released' | 'log.restored'
  | 'history.retired';

/** Folds the real history, and keeps of it only what came from outside. */
class Recorder implements Watcher {
  private readonly state = new Cluster();
  private readonly reactionTimes = new RecordedReactionTimes(this.state);
  private readonly inputs: Input[] = [];
  private readonly jobs = new Map<string, RecordedJob>();
  /** The apps of the period that have not closed. */
  private readonly live = new Set<App>();
  private readonly stopping = new WeakSet<Container>();
  private readonly features = new Set<string>();
  private start: { fromMs: number; snapshot: string[]; metrics: ReplayMetrics } | undefined;
  private real: Recording['real'] | undefined;
  private earlier: TrailKeeper | undefined;
  private batch = 0;
  private runTimes = 0;
  private cutOff = 0;
  private idleEnds = 0;
  /** How far the log's time has been set since the period began. A replay runs on without those jumps. */
  private setMs = 0;
  private endMs: number | undefined;

  constructor(private readonly period: ReplayPeriod) {
    this.state.watchers = [this.reactionTimes, this];
  }

  /** The log after the period is read only for the run times of the period's apps. */
  get done(): boolean {
    return this.real !== undefined && this.live.size === 0;
  }

  take({ atMs: loggedMs, firstSeq, events }: Commit): void {
    const { fromMs = loggedMs, toMs = Infinity } = this.period;
    if (firstSeq !== this.state.seq + 1)
      throw new Refusal(
        'invalid',
        `The log breaks after position ${this.state.seq}; run "allot audit verify".`,
      );
    if (!this.earlier && loggedMs >= fromMs - trailMs) this.followUsage();
    if (!this.start && loggedMs >= fromMs) this.begin(this.state.seq === 0 ? loggedMs : fromMs);
    if (loggedMs > toMs) this.real ??= this.start?.metrics.close(toMs - this.setMs);
    this.batch = firstSeq;
    for (const event of JSON.parse(events) as Event[]) {
      if (this.start && event.type === 'clock.set') [this.setMs, event.byMs] = [this.setMs + event.byMs, 0];
      const atMs = loggedMs - this.setMs;
      if (!this.start && event.type === 'clock.set') this.earlier?.trail.restart(atMs);
      if (this.start && !this.real) this.endMs = toMs - this.setMs;
      if (this.start && !this.real) this.keep(event, { atMs, batch: firstSeq });
      evolve(this.state, event, atMs);
    }
    if (Math.max(this.inputs.length, this.runTimes) <= limits.replayItems) return;
    const message = `The period has more than ${limits.replayItems} arrivals or containers; choose a shorter one with --from and --to.`;
    throw new Refusal('invalid', message);
  }

  appChanged(app: App): void {
    if (app.closedAtMs !== undefined) this.live.delete(app);
    else if (this.jobs.has(app.id)) this.live.add(app);
  }

  taskChanged({ record }: Task): void {
    for (const feature of record.features ?? []) this.features.add(feature);
  }

  containerChanged(container: Container): void {
    const job = this.jobs.get(container.task.app.id);
    if (!job || container.state === 'running' || this.stopping.has(container)) return;
    if (container.state === 'stopping') this.stopping.add(container);
    job.noteEnd(container, this.state.atMs, this.batch);
    this.runTimes++;
    const { reason, task } = container;
    if (reason === 'idle-gpu') this.idleEnds++;
    if (reason === 'timeout' || (reason === 'killed' && !task.round?.broken)) this.cutOff++;
  }

  finish(): Recording {
    const { start, state, period, inputs, jobs, reactionTimes } = this;
    const toMs = Math.min(this.endMs ?? period.toMs ?? Infinity, state.atMs);
    if (!start || toMs < start.fromMs || jobs.size === 0) {
      const seen = state.seq > 0 ? `the log was read up to ${isoOf(state.atMs)}` : 'the log is empty';
      const from = period.fromMs === undefined ? "the log's start" : isoOf(period.fromMs);
      const to = period.toMs === undefined ? "the log's end" : isoOf(period.toMs);
      throw new Refusal('invalid', `There is no app to replay from ${from} to ${to}; ${seen}.`);
    }
    for (const node of state.nodes.values())
      for (const container of node.containers)
        if (container.state === 'running') jobs.get(container.task.app.id)?.noteEndless(container);
    const real = this.real ?? start.metrics.close(toMs);
    const { fromMs, snapshot } = start;
    const features = [...this.features];
    return {
      fromMs,
      toMs,
      snapshot,
      earlierUsage: this.earlier?.trail,
      inputs,
      jobs,
      reactionTimes,
      features,
      real,
      assumptions: this.assumptions(),
    };
  }

  private followUsage(): void {
    this.earlier = new TrailKeeper(this.state, this.state.atMs);
    this.state.watchers.push(this.earlier);
  }

  private begin(fromMs: number): void {
    const { state } = this;
    const metrics = new ReplayMetrics(state, fromMs);
    this.start = { fromMs, snapshot: [...snapshotOf(state)], metrics };
    state.watchers = [...state.watchers.filter((watcher) => watcher !== this.earlier), metrics];
    for (const app of state.apps.values()) {
      if (app.closedAtMs === undefined) this.jobs.set(app.id, new RecordedJob());
      this.appChanged(app);
    }
  }

  private keep(event: Event, when: Timed): void {
    switch (event.type) {
      case 'config.applied':
        return void this.inputs.push({
          ...when,
          configuration: { ...event, config: upcastConfiguration(event.config) },
        });
      case 'app.submitted':
        this.jobs.set(event.app, new RecordedJob());
        return void this.inputs.push({
          ...when,
          user: event.by,
          spec: appAsAsked(event),
          earlierResults: earlierResultsOf(event, this.jobs),
        });
      case 'node.registered':
      case 'node.changed':
      case 'node.silent':
      case 'node.lost':
      case 'node.removed':
      case 'node.assigned':
      case 'node.draining':
      case 'node.revived':
      case 'maintenance.planned':
      case 'maintenance.ended':
      case 'reservation.created':
      case 'reservation.updated':
      case 'reservation.ended': {
        const apply = changeOf(event);
        if (apply) this.inputs.push({ ...when, what: `${event.type} at ${isoOf(when.atMs)}`, apply });
        return;
      }
      case 'task.added':
      case 'task.changed':
      case 'app.updated':
      case 'app.ended':
        return this.keepAct(event, when);
      case 'container.ended':
        return this.keepLoss(event, when);
      default:
        return ignoreEvent<NotReplayed>(event.type);
    }
  }

  /** The other ends follow from run times, or from what was done to the node or the app. */
  private keepLoss(event: ContainerEnded, when: Timed): void {
    if (event.reason !== 'node-lost' || event.by === undefined) return;
    const container = findContainer(this.state, event.container)!;
    if (container.state === 'running')
      this.inputs.push({ ...when, what: `the loss of ${event.container}`, apply: lossOf(container, event) });
  }

  private keepAct(event: AppEvent, when: Timed): void {
    const act = actOf(event);
    if (!act) return;
    const { startedAtMs, master, submission } = this.state.apps.get(act.app)!;
    const follows = act.own && (master ?? submission.open) && startedAtMs !== undefined;
    const afterStartMs = follows ? when.atMs - startedAtMs : undefined;
    this.jobs.get(act.app)!.acts.push({ ...when, afterStartMs, apply: act.apply });
  }

  private assumptions(): string[] {
    const driven = [...this.jobs.values()].filter(({ acts }) =>
      acts.some(({ afterStartMs }) => afterStartMs !== undefined),
    );
    const counted: [number, string][] = [
      [
        this.live.size,
        'app(s) had not finished when the log ended. What they ran then runs on; what had not started takes the mean time of its task, or runs on if none is known.',
      ],
      [
        this.cutOff,
        'container(s) were killed or timed out, so their length is unknown. They run until they are ended again.',
      ],
      [
        this.idleEnds,
        'container(s) were stopped for idle GPUs. They fail after the same time whatever idleGpuTimeout is, since the log does not tell what they would have done.',
      ],
      [driven.length, 'app(s) steered themselves. They do the same, at the same times after their start.'],
    ];
    return [
      ...counted.filter(([count]) => count > 0).map(([count, words]) => `${count} ${words}`),
      'Refused submissions are not in the log, and people submit the same however long they wait.',
    ];
  }
}

export async function record(
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  period: ReplayPeriod = {},
  progress?: (seq: number) => void,
): Promise<Recording> {
  if ((period.fromMs ?? -Infinity) >= (period.toMs ?? Infinity))
    throw new Refusal('invalid', '--from must be before --to.');
  const recorder = new Recorder(period);
  let position = genesis;
  for await (const commit of commits) {
    try {
      recorder.take(commit);
    } catch (error) {
      // Checking every hash is the job of `audit verify`. This one tells a damaged log from a fault of ours.
      const flaw = flawOf(position, commit);
      throw flaw ? new Refusal('invalid', `The log has been changed: ${flaw}.`) : error;
    }
    position = endOf(commit);
    progress?.(commit.lastSeq);
    if (recorder.done) break;
  }
  return recorder.finish();
}
