import type { GpuCount, GpuTime } from '#contracts';
import type { Cluster } from './cluster';
import type { Container } from './entities';

/** What the log has said of a live container's GPUs. */
export interface GpuUse {
  /** The sums of what was logged of its node's present count, and when that last was. */
  counted: (GpuCount & { atMs: number }) | undefined;
  /** Its `container.idle`, while that holds. */
  warning: { seq: number; atMs: number; seconds: number; timeout: number } | undefined;
  /** When a warning was last cleared for what its node said. It has not been idle for longer than since then. */
  cleared: { atMs: number } | undefined;
}

/** Where the time begins that its next figures are about. */
export function measuredUntilMs({ gpuUse, startedAtMs }: Container): number {
  return gpuUse?.counted?.atMs ?? startedAtMs;
}

/** The earliest that a warned container is stopped. */
export function idleStopAtMs({ atMs, timeout }: NonNullable<GpuUse['warning']>): number {
  return atMs + Math.ceil(timeout * 500);
}

/** How many GPUs it holds, which may be a part of one. */
export function gpusHeldBy({ kinds }: Cluster, { shape, binding }: Container): number {
  return binding?.gpu ? (kinds.toAmounts(shape.vector).gpu ?? 0) : 0;
}

/** The same figures in GPU-seconds. A share of a GPU counts as used up to its size, though the job can take more. */
export function gpuSecondsOf(state: Cluster, container: Container, time: GpuTime): GpuTime {
  const measured = time.measured * gpusHeldBy(state, container);
  return { measured, used: Math.min(measured, time.used * (container.binding?.gpu?.length ?? 0)) };
}
