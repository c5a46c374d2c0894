import type { QueueMetrics } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container } from '#core/cluster/entities';
import { hasEnded } from '#core/cluster/tasks';
import type { Watcher } from '#core/cluster/watcher';

interface Sums {
  waitsMs: number[];
  unstarted: number;
  hours: Map<string, number>;
  preempted: number;
}

const hourMs = 3_600_000;

/** Measures a state as it evolves. The real history and the replays are measured by this same code. */
export class ReplayMetrics implements Watcher {
  private readonly sums = new Map<string, Sums>();
  private readonly waiting = new Set<App>();

  constructor(
    private readonly state: Cluster,
    private readonly fromMs: number,
  ) {
    for (const app of state.apps.values()) if (!hasEnded(app)) this.appChanged(app);
  }

  appChanged(app: App): void {
    if (hasEnded(app)) this.endWait(app, this.state.atMs);
    else if (app.startedAtMs === undefined) this.waiting.add(app);
  }

  containerChanged(container: Container): void {
    const { app } = container.task;
    this.endWait(app, this.state.atMs);
    if (container.state !== 'ended') return;
    this.addUse(container, this.state.atMs);
    if (container.reason === 'preempted') this.sumsOf(app).preempted++;
  }

  /** By queue. Call it once, at the end of the period. */
  close(toMs: number): Record<string, QueueMetrics> {
    for (const app of this.waiting) this.endWait(app, toMs);
    for (const node of this.state.nodes.values())
      for (const container of node.containers) this.addUse(container, toMs);
    return Object.fromEntries([...this.sums].map(([path, sums]) => [path, figuresOf(sums)]));
  }

  private endWait(app: App, atMs: number): void {
    if (!this.waiting.delete(app)) return;
    const sums = this.sumsOf(app);
    sums.waitsMs.push(atMs - app.submittedAtMs);
    if (app.startedAtMs === undefined) sums.unstarted++;
  }

  private addUse({ task, shape, startedAtMs }: Container, untilMs: number): void {
    const { hours } = this.sumsOf(task.app);
    const held = (untilMs - Math.max(startedAtMs, this.fromMs)) / hourMs;
    for (const [name, amount] of Object.entries(this.state.kinds.toAmounts(shape.vector)))
      hours.set(name, (hours.get(name) ?? 0) + amount * held);
  }

  private sumsOf({ queuePath }: App): Sums {
    if (!this.sums.has(queuePath))
      this.sums.set(queuePath, { waitsMs: [], unstarted: 0, hours: new Map(), preempted: 0 });
    return this.sums.get(queuePath)!;
  }
}

function figuresOf({ waitsMs, unstarted, hours, preempted }: Sums): QueueMetrics {
  const apps = waitsMs.length;
  return {
    apps,
    unstarted,
    meanWaitMs: Math.round(waitsMs.reduce((sum, waitMs) => sum + waitMs, 0) / Math.max(1, apps)),
    p95WaitMs: Float64Array.from(waitsMs).sort()[Math.ceil(apps * 0.95) - 1] ?? 0,
    hours: Object.fromEntries(hours),
    preempted,
  };
}
