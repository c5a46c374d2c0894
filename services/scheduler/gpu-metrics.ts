import type { Event, GpuTime } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Container, Queue } from '#core/cluster/entities';
import { gpuSecondsOf, gpusHeldBy } from '#core/cluster/gpu-use';
import { findContainer } from '#core/cluster/lookup';
import type { LeafCounts } from '#runtime/metrics/report';

type Counts = Pick<LeafCounts, 'gpuHeld' | 'gpuMeasured' | 'gpuUsed'>;

/** Counts the GPU-seconds that each leaf has held, and those measured and used, from `sinceMs` on. */
export class GpuMetrics {
  /** What runs has been counted as held up to then. */
  private heldUntilMs: number;

  constructor(
    private sinceMs: number,
    private readonly countsOf: (queue: Queue) => Counts,
  ) {
    this.heldUntilMs = sinceMs;
  }

  /** `state` has evolved by the event. */
  count(event: Event, state: Cluster, atMs: number): void {
    if (event.type === 'container.ended') {
      const container = findContainer(state, event.container);
      if (!container?.binding) return;
      this.countHeld(state, container, atMs);
      if (event.gpuTime) this.countUse(state, container, event.gpuTime, atMs);
    } else if (event.type === 'gpus.measured') {
      for (const time of event.containers) {
        const container = findContainer(state, time.container);
        if (container) this.countUse(state, container, time, atMs);
      }
    } else if (event.type === 'clock.set') this.sinceMs = this.heldUntilMs = atMs;
  }

  countRunning(state: Cluster, nowMs: number): void {
    for (const { containers } of state.nodes.values())
      for (const container of containers) if (container.binding) this.countHeld(state, container, nowMs);
    this.heldUntilMs = Math.max(this.heldUntilMs, nowMs);
  }

  private countHeld(state: Cluster, container: Container, untilMs: number): void {
    const seconds = Math.max(0, untilMs - Math.max(container.startedAtMs, this.heldUntilMs)) / 1000;
    this.add(state, container, 'gpuHeld', seconds * gpusHeldBy(state, container));
  }

  /** The first figures after a takeover reach back before it, and count only in part. */
  private countUse(state: Cluster, container: Container, time: GpuTime, atMs: number): void {
    const part = Math.min(1, Math.max(0, atMs - this.sinceMs) / 1000 / time.measured);
    const { measured, used } = gpuSecondsOf(state, container, time);
    this.add(state, container, 'gpuMeasured', measured * part);
    this.add(state, container, 'gpuUsed', used * part);
  }

  private add({ queues }: Cluster, { task }: Container, name: keyof Counts, seconds: number): void {
    const queue = queues.get(task.app.queuePath);
    if (!queue || !(seconds > 0)) return;
    const counts = this.countsOf(queue);
    counts[name] = (counts[name] ?? 0) + seconds;
  }
}
