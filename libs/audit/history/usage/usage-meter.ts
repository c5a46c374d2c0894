import {
  type Amounts,
  type ClockSet,
  type Event,
  type GpuTime,
  type Usage,
  type UsageRow,
  ignoreEvent,
} from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container } from '#core/cluster/entities';
import { gpuSecondsOf, measuredUntilMs } from '#core/cluster/gpu-use';
import { findContainer, liveContainersOf } from '#core/cluster/lookup';
import type { Kinds } from '#core/resources/kinds';
import { type Vector, addTo, zeroVector } from '#core/resources/vector';
import { gpuHoursOf } from './gpu-hours';
import type { SeriesMeter } from './usage-series';

const hourMs = 3_600_000;

/** Vectors are units times milliseconds. */
interface UsageTotals {
  name: string;
  used: Vector;
  lost: Vector;
  /** The same by name, from before indexes of kinds were freed. */
  usedBefore: Amounts;
  lostBefore: Amounts;
  preempted: number;
  outOfMemory: number;
  measured?: UsageRow['measured'];
  gpuSeconds?: GpuTime;
  waits: number;
  waitedMs: number;
  longestWaitMs: number;
}

/** Events that change neither what a container uses nor who is charged for it. */
// prettier-ignore
type NotMetered =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'config.applied' | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.registered' | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived'
  | 'maintenance.planned' | 'maintenance.started' | 'maintenance.ended'
  | 'node.lost' | 'node.removed' | 'app.submitted' | 'app.admitted' | 'app.ended' | 'app.erased'
  | 'container.entered'
  | 'container.idle' | 'container.cleared'
  | 'node.silent' | 'app.paused' | 'app.resumed' | 'retry.due'
  | 'task.ready'
  | 'task.added' | 'task.changed' | 'task.waiting' | 'hold.placed' | 'hold.ended'
  | 'limit.held' | 'limit.released'
  | 'container.stopping' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'rules.changed' | 'clock.stepped'
  | 'reservation.ended' | 'room.reserved' | 'room.released' | 'log.restored' | 'history.retired';

/**
 * Sums usage while a state is folded forward. It keeps totals for each row of the report, and nothing for each
 * container.
 */
export class UsageMeter {
  private readonly totalsByRow = new Map<string, UsageTotals>();
  /** Up to then, a moved app's containers have been charged to its earlier queue. */
  private movedAtMs = new WeakMap<App, number>();
  /** Up to then, a container has been charged for what it implied before its node changed. */
  private resizedAtMs = new WeakMap<Container, number>();
  private formerKinds: Kinds | undefined;

  /** `rowOf` gives undefined for an app that does not count, as it now stands. */
  constructor(
    private readonly state: Cluster,
    private fromMs: number,
    private readonly rowOf: (app: App) => string | undefined,
    private readonly series?: SeriesMeter,
  ) {
    this.formerKinds = state.kinds.former;
  }

  /** Call just before the state evolves by the event. */
  observe(event: Event, atMs: number): void {
    this.followKinds();
    switch (event.type) {
      case 'container.ended': {
        const container = findContainer(this.state, event.container)!;
        const totals = this.charge(container, atMs);
        if (!totals) return;
        if (event.gpuTime) this.countGpuTime(container, event.gpuTime, atMs);
        if (event.usage)
          this.measure(totals, container, event.usage, (atMs - container.startedAtMs) / hourMs);
        if (event.reason === 'out-of-memory') totals.outOfMemory++;
        if (event.reason !== 'preempted') return;
        totals.preempted++;
        this.series?.countPreemption(totals.name, atMs);
        addTo(totals.lost, container.shape.vector, atMs - container.startedAtMs);
        return;
      }
      case 'container.granted': {
        const app = this.state.apps.get(event.app)!;
        const totals = app.startedAtMs === undefined ? this.totalsOf(app) : undefined;
        if (!totals) return;
        totals.waits++;
        totals.waitedMs += atMs - app.submittedAtMs;
        totals.longestWaitMs = Math.max(totals.longestWaitMs, atMs - app.submittedAtMs);
        return;
      }
      case 'gpus.measured':
        for (const time of event.containers)
          this.countGpuTime(findContainer(this.state, time.container)!, time, atMs);
        return;
      case 'app.updated': {
        const app = this.state.apps.get(event.app)!;
        if (event.queue === app.queuePath) return;
        for (const container of liveContainersOf(app)) this.charge(container, atMs);
        this.movedAtMs.set(app, atMs);
        return;
      }
      case 'node.changed':
        for (const container of this.state.nodes.get(event.node)!.containers) {
          if (!container.binding) continue;
          this.charge(container, atMs);
          this.resizedAtMs.set(container, atMs);
        }
        return;
      case 'clock.set':
        return this.startAgain(event, atMs);
      default:
        return ignoreEvent<NotMetered>(event.type);
    }
  }

  /** Charges what still runs, and gives the rows by name. Call once. */
  close(toMs: number): UsageRow[] {
    this.followKinds();
    for (const node of this.state.nodes.values())
      for (const container of node.containers) this.charge(container, toMs);
    return [...this.totalsByRow.keys()].sort().map((name) => {
      const {
        used,
        lost,
        usedBefore,
        lostBefore,
        preempted,
        outOfMemory,
        measured,
        gpuSeconds,
        waits,
        waitedMs,
        longestWaitMs,
      } = this.totalsByRow.get(name)!;
      const hours = this.hoursOf(used, usedBefore);
      return {
        name,
        hours,
        gpuHours: gpuHoursOf(hours.gpu, gpuSeconds),
        waits: { count: waits, mean: waits && waitedMs / waits / 1000, max: longestWaitMs / 1000 },
        preempted: { containers: preempted, hours: this.hoursOf(lost, lostBefore) },
        outOfMemory: outOfMemory || undefined,
        measured,
      };
    });
  }

  /** Charges what runs up to a setting of the log's time, and counts from the new time on. */
  private startAgain({ byMs, after }: ClockSet, atMs: number): void {
    for (const node of this.state.nodes.values()) {
      for (const container of node.containers) {
        const isRight = this.chargedUntilMs(container) <= (after?.atMs ?? -Infinity);
        this.charge(container, isRight ? atMs : atMs - byMs);
      }
    }
    [this.fromMs, this.movedAtMs, this.resizedAtMs] = [atMs, new WeakMap(), new WeakMap()];
  }

  private chargedUntilMs(container: Container): number {
    return Math.max(
      this.fromMs,
      container.startedAtMs,
      this.movedAtMs.get(container.task.app) ?? 0,
      this.resizedAtMs.get(container) ?? 0,
    );
  }

  private measure(totals: UsageTotals, { shape }: Container, usage: Usage, runHours: number): void {
    const measured = (totals.measured ??= { containers: 0, hours: {}, used: {} });
    const { memory = 0, vcores = 0, gpu } = this.state.kinds.toAmounts(shape.vector);
    const add = (kind: string, granted: number, usedHours: number): void => {
      measured.hours[kind] = (measured.hours[kind] ?? 0) + granted * runHours;
      measured.used[kind] = (measured.used[kind] ?? 0) + usedHours;
    };
    const processHours = Math.min(runHours, (usage.runSeconds ?? Infinity) / 3600);
    measured.containers++;
    add('memory', memory, usage.peakMemory * processHours);
    add('vcores', vcores, usage.cpuSeconds / 3600);
    if (gpu && usage.gpuUtilization !== undefined)
      add('gpu', gpu, (gpu * processHours * Math.min(usage.gpuUtilization, 100)) / 100);
  }

  /** The figures are spread evenly over their time, of which only that in the period and in the present queue counts. */
  private countGpuTime(container: Container, time: GpuTime, atMs: number): void {
    const { app } = container.task;
    const sinceMs = measuredUntilMs(container);
    const countedMs = atMs - Math.max(sinceMs, this.fromMs, this.movedAtMs.get(app) ?? 0);
    const totals = countedMs > 0 ? this.totalsOf(app) : undefined;
    if (!totals) return;
    const { measured, used } = gpuSecondsOf(this.state, container, time);
    const sums = (totals.gpuSeconds ??= { measured: 0, used: 0 });
    sums.measured += (measured * countedMs) / (atMs - sinceMs);
    sums.used += (used * countedMs) / (atMs - sinceMs);
  }

  /** An index that the last event freed may stand for another kind from now on. */
  private followKinds(): void {
    const { former } = this.state.kinds;
    if (former === this.formerKinds) return;
    this.formerKinds = former;
    for (const totals of this.totalsByRow.values()) {
      totals.usedBefore = this.hoursOf(totals.used, totals.usedBefore, former);
      totals.lostBefore = this.hoursOf(totals.lost, totals.lostBefore, former);
      [totals.used, totals.lost] = [zeroVector(), zeroVector()];
    }
  }

  private hoursOf(vector: Vector, before: Amounts, kinds = this.state.kinds): Amounts {
    const hours = new Map(Object.entries(before));
    for (const [kind, amount] of Object.entries(kinds.toAmounts(vector)))
      hours.set(kind, (hours.get(kind) ?? 0) + amount / hourMs);
    return Object.fromEntries(hours);
  }

  private charge(container: Container, untilMs: number): UsageTotals | undefined {
    const { task, shape } = container;
    const totals = this.totalsOf(task.app);
    const sinceMs = this.chargedUntilMs(container);
    if (!totals || untilMs <= sinceMs) return totals;
    addTo(totals.used, shape.vector, untilMs - sinceMs);
    this.series?.charge(totals.name, this.state.kinds.toAmounts(shape.vector), sinceMs, untilMs);
    return totals;
  }

  private totalsOf(app: App): UsageTotals | undefined {
    const name = this.rowOf(app);
    if (name === undefined) return undefined;
    let totals = this.totalsByRow.get(name);
    if (!totals) {
      totals = {
        name,
        used: zeroVector(),
        lost: zeroVector(),
        usedBefore: {},
        lostBefore: {},
        preempted: 0,
        outOfMemory: 0,
        waits: 0,
        waitedMs: 0,
        longestWaitMs: 0,
      };
      this.totalsByRow.set(name, totals);
    }
    return totals;
  }
}
