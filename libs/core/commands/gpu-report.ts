import type { GpuReport, Report } from '#contracts';
import type { Draft } from '#core/cluster/draft';
import type { Container } from '#core/cluster/entities';
import { findContainer } from '#core/cluster/lookup';
import { isStranded } from '#core/cluster/nodes';
import { logGpuTime } from './gpu-time';
import type { IdleGpus } from './idle-gpus';

/** Takes what a node says of the GPUs of its running containers. It can say nothing of any other's. */
export function takeGpuReport(draft: Draft, nodeId: string, { gpuUse }: Report, idleGpus: IdleGpus): void {
  const node = draft.state.nodes.get(nodeId);
  if (!node || (!gpuUse && node.description.capacity['gpu[0]'] === undefined)) return;
  const reports = new Map<Container, GpuReport>();
  for (const report of gpuUse ?? []) {
    const container = findContainer(draft.state, report.id);
    if (container?.node === node && container.binding?.gpu && !isStranded(container))
      reports.set(container, report);
  }
  logGpuTime(draft, node, reports);
  idleGpus.review(draft, node, reports);
}
