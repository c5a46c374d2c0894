import type { ContainerCleared, ContainerIdle, GpusMeasured } from '#contracts';
import type { Cluster } from '../cluster';
import type { Container } from '../entities';
import type { GpuUse } from '../gpu-use';
import { liveContainer, touchContainer } from './changes';
import { impossible } from './impossible';

/** The fields keep one order, so that a restored state has the same digest. */
function change(container: Container, changes: Partial<GpuUse>): void {
  const { counted, warning, cleared } = { ...container.gpuUse, ...changes };
  container.gpuUse = { counted, warning, cleared };
}

/** No view shows these figures, so nobody who follows the app is woken. */
export function gpusMeasured(state: Cluster, { containers }: GpusMeasured): void {
  for (const { container: id, meter, measured, used } of containers) {
    const container = liveContainer(state, id);
    const last = container.gpuUse?.counted;
    const before = last?.meter === meter ? last : { measured: 0, used: 0 };
    change(container, {
      counted: { meter, measured: before.measured + measured, used: before.used + used, atMs: state.atMs },
    });
  }
}

export function containerIdle(state: Cluster, { container: id, seconds, timeout }: ContainerIdle): void {
  const container = liveContainer(state, id);
  change(container, { warning: { seq: state.seq, atMs: state.atMs, seconds, timeout } });
  touchContainer(state, container);
}

export function containerCleared(state: Cluster, { container: id, reason }: ContainerCleared): void {
  const container = liveContainer(state, id);
  const { warning, cleared } = container.gpuUse ?? {};
  if (!warning) impossible(state, `container ${id} is not warned of idle GPUs`);
  change(container, { warning: undefined, cleared: reason === 'setting' ? cleared : { atMs: state.atMs } });
  touchContainer(state, container);
}
