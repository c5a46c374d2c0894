import type { ContainerView, IdleWarning } from '#contracts';
import type { App, Container } from '#core/cluster/entities';
import { idleStopAtMs } from '#core/cluster/gpu-use';
import { containerId } from '#core/cluster/lookup';
import { timeOf } from './page';

const maxWarnings = 50;

export function idleViewOf({ gpuUse, state }: Container): ContainerView['idle'] {
  const warning = state === 'running' ? gpuUse?.warning : undefined;
  return (
    warning && {
      since: timeOf(warning.atMs - Math.round(warning.seconds * 1000)),
      stopAt: timeOf(idleStopAtMs(warning)),
    }
  );
}

/** The first of an app's containers that are warned of idle GPUs. Undefined if there is none. */
export function idleWarningsOf({ tasks, queuePath }: App): IdleWarning[] | undefined {
  const warnings: IdleWarning[] = [];
  for (const { record, runningContainers = [] } of tasks) {
    for (const one of record.devices ? runningContainers : []) {
      const idle = idleViewOf(one);
      if (!idle) continue;
      const container = containerId(one);
      const message = `The GPUs of ${container} have been idle since ${idle.since}. Unless it uses one, it is stopped from ${idle.stopAt} and fails (the idleGpuTimeout of ${queuePath}).`;
      if (warnings.push({ container, stopAt: idle.stopAt, message }) === maxWarnings) return warnings;
    }
  }
  return warnings.length > 0 ? warnings : undefined;
}
