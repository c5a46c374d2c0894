import type { GpuCount, GpuReport, GpuTime, GpusMeasured, Usage } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Container, Node } from '#core/cluster/entities';
import { gpusHeldBy, measuredUntilMs } from '#core/cluster/gpu-use';

/** Every time zone's days and hours begin on a quarter of an hour. */
const quarterMs = 900_000;
/** Figures are logged just before a quarter ends, so that a period that ends with it has them. */
const leadMs = 10_000;

const quarterOf = (atMs: number): number => Math.floor((atMs + leadMs) / quarterMs);
const within = (seconds: number, most: number): number =>
  Math.round(Math.max(0, Math.min(seconds, most)) * 1000) / 1000;

/**
 * What a node's count has beyond what is logged of it. Whatever the node says, no more is measured than the time that
 * has passed, and no more is used than that.
 */
function gainOf(container: Container, count: GpuCount, nowMs: number): GpuTime | undefined {
  const last = container.gpuUse?.counted;
  if (last && count.meter < last.meter) return undefined;
  const before = last?.meter === count.meter ? last : { measured: 0, used: 0 };
  const measured = within(count.measured - before.measured, (nowMs - measuredUntilMs(container)) / 1000);
  return measured > 0 ? { measured, used: within(count.used - before.used, measured) } : undefined;
}

/** Logs the figures of the containers that have none in this quarter of an hour. */
export function logGpuTime(draft: Draft, node: Node, reports: ReadonlyMap<Container, GpuReport>): void {
  const containers: GpusMeasured['containers'] = [];
  for (const [container, report] of reports) {
    const isDue = quarterOf(draft.nowMs) > quarterOf(measuredUntilMs(container));
    const gain = isDue && gainOf(container, report, draft.nowMs);
    if (gain) containers.push({ container: report.id, meter: report.meter, ...gain });
  }
  if (containers.length > 0) draft.emit({ type: 'gpus.measured', by: node.id, node: node.id, containers });
}

/** The figures for a container's end. A node may give only the mean of the whole run, which says nothing of a share. */
export function lastGpuTimeOf(
  { state, nowMs }: { state: Cluster; nowMs: number },
  container: Container,
  { gpuTime, usage }: { gpuTime?: GpuCount; usage?: Usage },
): GpuTime | undefined {
  if (gpuTime) return gainOf(container, gpuTime, nowMs);
  if (usage?.gpuUtilization === undefined || container.gpuUse?.counted) return undefined;
  if (gpusHeldBy(state, container) < container.binding!.gpu!.length) return undefined;
  const measured = Math.min(usage.runSeconds ?? Infinity, (nowMs - container.startedAtMs) / 1000);
  return gainOf(container, { meter: 0, measured, used: (measured * usage.gpuUtilization) / 100 }, nowMs);
}
