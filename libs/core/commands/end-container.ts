import type { EndReason, GpuCount, IndexOutcome, Origin, Report, Usage } from '#contracts';
import { isWarned } from '#core/cluster/claims';
import type { Draft } from '#core/cluster/draft';
import type { Container } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import { secondsToConfirm } from '#core/cluster/stop-times';
import { hasEnded } from '#core/cluster/tasks';
import { lastGpuTimeOf } from './gpu-time';

export interface ContainerEnding {
  reason: EndReason;
  exitCode?: number;
  error?: string;
  usage?: Usage;
  gpuTime?: GpuCount;
  /** The reason is the node's own account, and the node knows whether the process had been signalled. */
  witnessed?: boolean;
  outlived?: Report['finished'][number]['outlived'];
  /** The machine went down under it. */
  nodeDied?: boolean;
}

/** A job that takes down every machine that it runs on must be given up in the end. */
export const maxNodeDeaths = 10;
const longestRetryDelaySeconds = 300;
const killedExitCode = 128 + 9;

/** The first retry is immediate. The later ones wait 1, 2, 4, ... seconds. */
function retryDelayOf({ failures }: Container): number | undefined {
  return failures > 0 ? Math.min(2 ** (failures - 1), longestRetryDelaySeconds) : undefined;
}

function outcomeOf(
  { task, failures, setbacks }: Container,
  { reason, exitCode, error, nodeDied }: ContainerEnding,
): IndexOutcome {
  if (hasEnded(task.app)) return 'dropped';
  if (task.record.gang && task.failed > 0) return 'dropped';
  if (task.round?.broken) return 'again';
  if (nodeDied && (setbacks?.deaths ?? 0) + 1 >= maxNodeDeaths) return 'failed';
  if (reason === 'node-lost' || reason === 'preempted') return 'again';
  const succeeded = exitCode === undefined ? error === undefined : exitCode === 0;
  if (succeeded && reason !== 'timeout' && reason !== 'out-of-memory' && reason !== 'idle-gpu') return 'done';
  return failures < (task.record.retries ?? 0) ? 'retry' : 'failed';
}

/**
 * For a node that does not say why a process ended. A warning is a signal, so any end before its deadline answers
 * it, even an exit with 0 after the warning was withdrawn. Such a node may also kill at that deadline regardless.
 */
function answersWarning(
  container: Container,
  { reason, exitCode, error }: ContainerEnding,
  nowMs: number,
): boolean {
  if (isWarned(container)) return true;
  if (reason !== 'exited' || !container.warning) return false;
  return nowMs <= container.warning.deadlineMs || (exitCode === killedExitCode && error === undefined);
}

/** A slow process may answer a warning after its deadline. Only one that had been spared by then ends by itself. */
function wasStillWarned(
  { warning }: Container,
  { deadline, by }: NonNullable<ContainerEnding['outlived']>,
): boolean {
  return (
    warning?.deadlineMs === Date.parse(deadline) &&
    (warning.sparedAtMs ?? Infinity) >= warning.deadlineMs + by * 1000
  );
}

/** A container that was warned or told to stop ends for that reason, unless its node saw it end before the signal. */
function signalledReasonOf(container: Container, seen: ContainerEnding, nowMs: number): EndReason {
  const ordered = container.reason;
  if (ordered === 'idle-gpu' && !(seen.witnessed && seen.reason === 'exited')) return ordered;
  if (!seen.witnessed || seen.reason === 'node-lost')
    return answersWarning(container, seen, nowMs) ? 'preempted' : (ordered ?? seen.reason);
  if (ordered === 'killed' || ordered === 'released') return ordered;
  if (seen.outlived && wasStillWarned(container, seen.outlived)) return 'preempted';
  // After a restore, the log may lack a warning that the node acted on.
  return seen.reason === 'preempted' && !container.warning ? 'node-lost' : seen.reason;
}

/** Whether its time was up before its end. A node's report may come long after an end that answered a warning. */
function ranOutOfTime(
  { reason: ordered, maxRuntime }: Container,
  { reason, witnessed, usage }: ContainerEnding,
): boolean {
  if (ordered === 'killed' || ordered === 'released') return false;
  if (reason === 'timeout') return true;
  if (maxRuntime === undefined) return false;
  const isTimed = witnessed && reason !== 'node-lost' && usage?.runSeconds !== undefined;
  if (!isTimed) return ordered === 'timeout';
  return ordered !== 'preempted' && usage.runSeconds! >= maxRuntime;
}

/** A container that has had all its time never runs again for free, whatever else was taking it. */
function reasonOf(container: Container, seen: ContainerEnding, nowMs: number): EndReason {
  const reason = signalledReasonOf(container, seen, nowMs);
  return (reason === 'preempted' || reason === 'node-lost') && ranOutOfTime(container, seen)
    ? 'timeout'
    : reason;
}

/** Ends a container and frees its room. The caller must then call `endAppIfDone`. */
export function endContainer(
  draft: Draft,
  container: Container,
  seen: ContainerEnding,
  origin: Origin,
): number {
  const reason = reasonOf(container, seen, draft.nowMs);
  const { exitCode, error } =
    reason === 'released' && container.reason ? { exitCode: container.exitCode, error: undefined } : seen;
  const nodeDied = (seen.nodeDied && reason === 'node-lost' && container.task.record.command) || undefined;
  const outcome = outcomeOf(container, { reason, exitCode, error, nodeDied });
  // Only a drain orders a stop for this reason, which by itself reads as if the node had gone.
  const isDrained = reason === 'node-lost' && container.reason === 'node-lost' && 'by' in origin;
  return draft.emit({
    type: 'container.ended',
    ...(reason === 'preempted' && container.warning ? { cause: container.warning.seq } : origin),
    container: containerId(container),
    app: container.task.app.id,
    reason,
    outcome,
    exitCode,
    error: error ?? (isDrained ? 'The drain of its node timed out.' : undefined),
    usage: seen.usage,
    gpuTime: container.binding?.gpu && lastGpuTimeOf(draft, container, seen),
    nodeDied,
    endedBy: reason === 'preempted' ? origin.by : undefined,
    delay: outcome === 'retry' ? retryDelayOf(container) : undefined,
  });
}

/** A lease ends at once. A process keeps its room until its node confirms the stop, or is lost. */
export function stopContainer(
  draft: Draft,
  container: Container,
  ending: ContainerEnding,
  origin: Origin,
): void {
  if (container.state !== 'running') return;
  if (!container.task.record.command) {
    endContainer(draft, container, ending, origin);
    return;
  }
  const { reason, exitCode } = ending;
  const [id, app] = [containerId(container), container.task.app.id];
  const within = secondsToConfirm(draft.state, container, reason, draft.nowMs);
  draft.emit({ type: 'container.stopping', ...origin, container: id, app, reason, exitCode, within });
}
