import type { EndReason } from '#contracts';
import { isWarned } from './claims';
import type { Cluster } from './cluster';
import type { Container } from './entities';

// How long a process may take to end. One that runs out of time, or is stopped for idle GPUs, has as long to save its
// work as a preempted one: `preemption.grace`.

const usualSeconds = 60;

/** Half of the usual time is left after a grace, for the kill and the node's report. */
const withGrace = (seconds: number, grace: number): number => Math.max(seconds, grace + seconds / 2);

export const stopsWithGrace = (reason: EndReason | undefined): boolean =>
  reason === 'timeout' || reason === 'idle-gpu';

/** How long a node has to confirm a stop with no grace. It is within `holds.lapse`, so that a claim moves on before it stalls. */
export const secondsToStop = ({ config }: Cluster): number =>
  Math.min(usualSeconds, config.holds.lapse * 0.75);

/** The same for a stop that is ordered now. A container that is warned keeps the warning's grace. */
export function secondsToConfirm(
  state: Cluster,
  container: Container,
  reason: EndReason,
  nowMs: number,
): number {
  if (!stopsWithGrace(reason)) return secondsToStop(state);
  const grace = isWarned(container)
    ? (container.warning!.deadlineMs - nowMs) / 1000
    : state.config.preemption.grace;
  return withGrace(secondsToStop(state), grace);
}

/** For how long plans let a process keep its room past its `maxRuntime`. */
export const secondsPastRuntime = ({ config }: Cluster): number =>
  withGrace(usualSeconds, config.preemption.grace);
